/* Builds that run beside a worker's trials, so that each trial finds its code in the cache. Only a
 * compiler that is a process of its own is run so, and only where no CPU device is being timed. */
#ifndef TWINBENCH_EXPLAIN_BUILDS_H
#define TWINBENCH_EXPLAIN_BUILDS_H

#include "model/case.h"
#include "run/device_set.h"

/* Both last as long as the process, and so must the sources that are given to them. */
typedef struct Builds Builds;
typedef struct Build Build;

Builds *builds_new(DeviceSet *devices);

/* Starts the side's builds, unless that has been done. Those of a lower `rank` run first. Returns
 * one that has not ended; or NULL. One that fails is left for the trial to report. */
const Build *builds_start(Builds *builds, const Side *side, size_t rank);

bool build_has_ended(const Build *build);

#endif
