/* What `replay` found beyond the outcome of its ProgramResult. It lives in its result's arena. The
 * times are the result's cases: one for each part of the recording, with a step for each kernel. */
#ifndef TWINBENCH_RESULT_REPLAYED_H
#define TWINBENCH_RESULT_REPLAYED_H

#include "result/result.h"

/* What a device gave when it ran the recording by itself, from the best to the worst. */
typedef enum {
    DOWNLOADS_EXACT,
    DOWNLOADS_WITHIN_SPREAD,
    DOWNLOADS_UNCHECKED,
    DOWNLOADS_UNEQUAL,
    DOWNLOADS_COUNT
} Reproduction;

/* One device, over all the parts of the recording that it ran. */
typedef struct {
    const char *target;
    const char *against; /* the target that it was compared with; or NULL */
    Reproduction downloads;
    double pass_ns; /* the first replay on the host's clock, with its transfers */
} ReplayedDevice;

/* A kernel that gave different results on equal inputs: the widest gap that was seen. */
typedef struct {
    const char *kernel, *target, *buffer;
    unsigned launch;
    size_t changed, values; /* in that buffer; they are bytes where the type is unknown */
    double gap;             /* relative; 0 unless the values are reals */
    bool is_untyped;
} VaryingKernel;

typedef struct Replayed {
    const char *recorded_on; /* the name of the device; or NULL */
    size_t parts;
    size_t downloads;
    double downloaded_bytes; /* those that were checked */
    size_t repeated;         /* launches that ran again on equal inputs */
    ReplayedDevice *devices;
    VaryingKernel *varying;
    size_t device_count, varying_count;
} Replayed;

#endif
