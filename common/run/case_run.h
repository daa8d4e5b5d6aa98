/* Runs one case in this process: choose its sides, verify them, and only then time them. */
#ifndef TWINBENCH_RUN_CASE_RUN_H
#define TWINBENCH_RUN_CASE_RUN_H

#include "run/case_options.h"
#include "run/device_set.h"

/* Adds the case to the result. Whatever goes wrong is recorded in its side. `failures` is NULL, or
 * has for each side how it failed in an earlier process, if it did: that side is not run again.
 * Gives NULL, with the watch left at a side and the case unfinished, if that side of an isolated
 * case went wrong while others remain. The process must then exit: its memory may be corrupt. */
CaseResult *case_run(DeviceSet *devices, const Case *model, const CaseOptions *options,
                     const SideResult *const *failures, Result *result);

#endif
