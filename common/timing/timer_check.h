/* Checks a device's own timers against the host's clock, over a delay of some milliseconds. Stamps
 * that are constant, scaled, or taken when a command is enqueued can each look sound in a short
 * span. */
#ifndef TWINBENCH_TIMING_TIMER_CHECK_H
#define TWINBENCH_TIMING_TIMER_CHECK_H

#include "timing/open_device.h"

/* Each sets the device's state for that timer, the first time that it is called. */
Status check_marks(OpenDevice *device, Error *error);
Status check_records(OpenDevice *device, Error *error); /* while profiling is on */

#endif
