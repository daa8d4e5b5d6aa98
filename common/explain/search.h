/* Finds the causes of the gap between two sides. Each change is first tried alone, against the
 * unchanged side. One that moves the time is tried again on top of those already named, beside the
 * other side, and is named if it moves the time again. Every trial verifies its outputs. */
#ifndef TWINBENCH_EXPLAIN_SEARCH_H
#define TWINBENCH_EXPLAIN_SEARCH_H

#include "explain/fix.h"
#include "explain/side_code.h"
#include "run/case_run.h"

/* explain.c runs the trials that an explanation asks for, and remembers their results. Which trial
 * comes next depends only on those results. So after a crash a new worker starts the explanation
 * again, is given the remembered results, and goes on. The supervisor does the same at the end. */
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

/* Why the trial has no comparison, with only the first line of any compiler's log. */
const char *trial_failure(const CaseResult *trial, Arena *arena);

/* If the case cannot be explained, adds a note that says why. */
bool is_explainable(CaseResult *entry, const Case *model, Arena *arena);

/* Gives the result's last case, which is `model`, its causes and its figures. */
void find_causes(Trials *trials, const Case *model, Result *result, Fixes *fixes);

/* For one pair of sides. The caller sets the fields down to `times_ns`. */
typedef struct {
    Trials *trials;
    Arena *arena;
    SideCode sides[2];            /* as the case has them; the first may be absent */
    const Comparison *comparison; /* NULL if the first side is absent */
    Estimate times_ns[2];

    Causes causes;
    Fixes fixes; /* whose `side` is one of these two */
    SideCode changed[2]; /* with the change of every named cause */
    Estimate changed_ns[2];
    bool closed; /* with those changes, the sides take the same time */
} GapSearch;

/* Adds a cause for each difference in the code. The named ones come first, in the order found. */
void search_causes(GapSearch *search);

/* Adds the part of the gap that the named causes leave, its suspects, and what was not tried. */
void search_remainder(GapSearch *search, const CaseResult *entry);

static inline const Estimate *estimate_kept(Estimate value, Arena *arena)
{
    return arena_copy(arena, &value, sizeof value);
}

#endif
