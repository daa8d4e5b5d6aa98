/* Finds the causes of the gap between two sides. Each change is first tried alone, against the
 * unchanged side. One that moves the time is tried again on top of those already named, beside the
 * other side, and is named if it moves the time again. Every trial verifies its outputs. */
#ifndef TWINBENCH_EXPLAIN_SEARCH_H
#define TWINBENCH_EXPLAIN_SEARCH_H

#include "explain/side_code.h"
#include "explain/trials.h"

/* Why the case cannot be explained; or NULL. */
const Note *why_unexplainable(const CaseResult *entry, const Case *model);

/* Gives the result's last case, which is `model`, its causes and its figures. */
void find_causes(Trials *trials, const Case *model, Result *result);

/* For one pair of sides. The caller sets the fields down to `times_ns`. */
typedef struct {
    Trials *trials;
    Arena *arena;
    SideCode sides[2];            /* as the case has them; the first may be absent */
    const Comparison *comparison; /* NULL if the first side is absent */
    Estimate times_ns[2];

    Causes causes;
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
