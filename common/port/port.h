/* diff --explain: why two programs' kernels take different times, and what would close the gap. */
#ifndef TWINBENCH_PORT_PORT_H
#define TWINBENCH_PORT_PORT_H

#include "port/cuda_source.h"
#include "profile/profile.h"

/* By default. With the replays that follow them, --explain then adds less than half a minute. */
#define EXPERIMENTS_BUDGET_NS 20e9

/* For timing the programs, by default. Every share rests on those times. */
#define EXPLAINED_TIMING_BUDGET_NS 3e9

typedef struct {
    Diff *diff;
    Recording *recordings; /* its two, whose chosen launches get snapshots */
    TimeOptions timing;    /* as the programs were timed */
    StopRule rule;         /* of each experiment; with no budget, one is chosen for each kernel */
    double timeout_ns;     /* for a launch in an experiment */
    double budget_ns;      /* no experiment starts later than this */
    Strings sources;       /* the paths of --source */
    CudaSources *cuda_sources; /* with those paths */
    const char *patch;         /* the file to write; or NULL */
} PortRequest;

/* For a result whose program has been timed and ranked. It runs workers, so the caller must not
 * have started either API. What cannot be explained is said in the result, so this fails only if
 * it is interrupted, or if the patch cannot be written. */
Status port_explain(const PortRequest *request, Result *result, Error *error);

#endif
