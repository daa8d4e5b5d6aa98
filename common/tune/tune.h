/* Finds each side's best values, and sets the bests against each other. */
#ifndef TWINBENCH_TUNE_TUNE_H
#define TWINBENCH_TUNE_TUNE_H

#include "run/scheduler.h"
#include "tune/request.h"

/* Stands in for schedule_run. The schedule's plan is the starting point, and its `context` is the
 * TuneRequest. The result gets a Tuning and a final for each side, and then the case of the bests;
 * or only the starting case, if that is not ok. */
Status tune_run(const Schedule *schedule, Result *result, Error *error);

#endif
