/* What is refused before any library sees it, and before anything is allocated. */
#ifndef TWINBENCH_VERIFY_LIMITS_H
#define TWINBENCH_VERIFY_LIMITS_H

#include "backend/platform.h"
#include "model/case.h"

/* As launch_compare, for launches in either order. */
Status launch_fits_twin(const Launch *launch, const Launch *twin, bool strict, Error *error);

/* A step's launch, as written or as a back end will pass it. One that is illegal within `limits`,
 * or unequal to its twin, is STATUS_CHECK. */
Status check_launch(const Side *side, const Step *step, const Launch *launch,
                    const LaunchLimits *limits, Error *error);

/* Bytes that a case holds at once. */
typedef struct {
    uint64_t device, host;
    uint64_t copies; /* of outputs and of what they are compared with, which may be on either */
} Footprint;

Footprint footprint_with(const Side *side, Footprint needs);

/* Whether the case leaves too little of the device for those copies, and for its buffers to move.
 */
bool device_is_crowded(const Case *model, const DeviceInfo *device);

/* STATUS_UNAVAILABLE where the device cannot run the side of the case called `name`, or there is no
 * room for it beside what is `taken`. */
Status check_limits(const char *name, const Side *side, const DeviceInfo *device, bool is_crowded,
                    uint64_t host_free_bytes, Footprint taken, Error *error);

#endif
