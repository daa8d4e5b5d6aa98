/* Runs the cases that an explanation asks for, and remembers them. Which it asks for depends only
 * on how the earlier ones came out. So after a crash a new process asks for the same ones again,
 * is given what they found, and goes on from there. */
#ifndef TWINBENCH_EXPLAIN_TRIALS_H
#define TWINBENCH_EXPLAIN_TRIALS_H

#include "run/case_run.h"

typedef struct {
    DeviceSet *devices; /* NULL to run nothing new */
    CaseOptions options;
    Result *done; /* a case for each trial so far */
    size_t next;  /* which of those is asked for next */
    /* Takes over each new one, and is told whether this process can run another; or NULL. */
    void (*on_trial)(Result *part, bool fit);
} Trials;

typedef struct {
    Side *sides;
    size_t side_count;
    bool verify_only;
    /* Finishes making the sides, with the devices at hand; or NULL. */
    Status (*adapt)(DeviceSet *devices, Side *sides, Result *part, Error *error);
} Trial;

/* It lasts as long as `done`. One that could not be run has no sides. */
CaseResult trial_run(Trials *trials, Trial trial);

/* Adds a trial that has no sides, for that reason. */
void trial_add_failure(Result *done, const char *reason);

/* Of a later side with the first; or NULL. */
const Comparison *trial_comparison(const CaseResult *trial, size_t second);

/* The first line of why it has none. */
const char *trial_failure(const CaseResult *trial, Arena *arena);

#endif
