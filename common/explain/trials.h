/* Runs the trials that an explanation asks for, and remembers their results. Which trial comes next
 * depends only on those results. So after a crash a new worker starts the explanation again, is
 * given the remembered results, and goes on from there. The supervisor does the same at the end. */
#ifndef TWINBENCH_EXPLAIN_TRIALS_H
#define TWINBENCH_EXPLAIN_TRIALS_H

#include "run/case_run.h"

typedef struct {
    DeviceSet *devices; /* NULL to run nothing new */
    CaseOptions options;
    Result *done;                                          /* a case for each trial so far */
    size_t next;                                           /* which of those is asked for next */
    void (*on_trial)(Result *part, bool may_have_damaged); /* trial_end; or NULL */
} Trials;

typedef struct {
    Side *sides;
    size_t side_count;
    bool verify_only;
    /* Finishes making the sides, with the devices at hand; or NULL. */
    Status (*adapt)(DeviceSet *devices, Side *sides, Result *part, Error *error);
} Trial;

/* The result lasts as long as `done`. It has no sides if the trial could not be run. */
CaseResult trial_run(Trials *trials, Trial trial);

/* The comparison of that side with the first; or NULL. */
const Comparison *trial_comparison(const CaseResult *trial, size_t second);

/* The first line of why the trial has no comparison. */
const char *trial_failure(const CaseResult *trial, Arena *arena);

#endif
