/* Confirms on the device that a launch runs the groups and items that it is meant to. */
#ifndef TWINBENCH_VERIFY_WITNESS_H
#define TWINBENCH_VERIFY_WITNESS_H

#include "timing/open_device.h"

/* Runs the witness kernel with the launch that a back end `passed`. STATUS_CHECK if what it counts
 * is not what was `meant`. */
Status witness_launch(OpenDevice *device, const Launch *passed, const Launch *meant, Label *seen,
                      Error *error);

#endif
