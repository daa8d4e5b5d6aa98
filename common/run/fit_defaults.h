/* A built-in workload's default block may be more than a device allows. */
#ifndef TWINBENCH_RUN_FIT_DEFAULTS_H
#define TWINBENCH_RUN_FIT_DEFAULTS_H

#include "run/phases.h"

/* Once the devices are found: where nobody chose a block, gives the run a copy of its case with one
 * that every side can launch, and says so. A grid that nobody chose grows to keep the total. */
void fit_defaults(CaseRun *run);

#endif
