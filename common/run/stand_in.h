/* Where a vendor's FFT library is broken, a default run still gets an FFT: VkFFT's. */
#ifndef TWINBENCH_RUN_STAND_IN_H
#define TWINBENCH_RUN_STAND_IN_H

#include "run/scheduler.h"

/* For a result that has all of the schedule's cases. Each FFT whose library nobody chose, and which
 * was wrong or failed, is run again with VkFFT on every side, as a further case. */
Status run_stand_ins(const Schedule *schedule, Result *result, Error *error);

#endif
