/* What a worker process does: cases in turn, for as long as it is fit for another. */
#ifndef TWINBENCH_RUN_WORKER_H
#define TWINBENCH_RUN_WORKER_H

#include "run/case_run.h"

typedef struct {
    DeviceSet *devices;
    const Case *cases;
    size_t count;
    CaseOptions options;
    const SideResult **failures; /* of the first case's sides, as for case_run */
    bool announce;               /* which devices were chosen */
} Assignment;

void worker_run(const Assignment *assignment);

#endif
