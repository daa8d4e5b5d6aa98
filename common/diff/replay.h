/* Runs a pair of recorded launches again as a case, so that it is verified like any other. */
#ifndef TWINBENCH_DIFF_REPLAY_H
#define TWINBENCH_DIFF_REPLAY_H

#include "diff/divergence.h"
#include "run/scheduler.h"

typedef struct {
    Diff *diff;
    /* With no cases. Its targets are the first's and, in another API, the second's. */
    Schedule schedule;
    Result *result;        /* whose arena holds the devices' names */
    const char *no_device; /* why nothing can be replayed, once that is known */
} Replayer;

/* For DiffSearch.replay, with a Replayer. Ctrl-C becomes the Diff's status. */
Agreement replay_agreement(void *replayer, const LaunchPair *pair);

#endif
