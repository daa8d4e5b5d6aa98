/* Decides what a worker died of: a side, or the starting of its device. */
#ifndef TWINBENCH_RUN_BLAME_H
#define TWINBENCH_RUN_BLAME_H

#include "model/case.h"
#include "run/device_set.h"
#include "run/supervisor.h"

/* Records the cause in `failures` or in `devices`, so that the next worker does not meet it again.
 * False if there is nothing left to blame. */
bool blame(const Ending *ending, const Case *model, DeviceSet *devices, const SideResult **failures,
           Arena *arena);

#endif
