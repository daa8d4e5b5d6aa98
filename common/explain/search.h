/* Finds the causes of the gap between two sides. Each change is first tried alone, against the
 * unchanged side. One that moves the time is tried again on top of those already named, beside the
 * other side, and is named if it moves the time again. Every trial verifies its outputs. */
#ifndef TWINBENCH_EXPLAIN_SEARCH_H
#define TWINBENCH_EXPLAIN_SEARCH_H

#include "explain/side_code.h"
#include "explain/trials.h"

/* The caller sets the first five. */
typedef struct {
    Trials *trials;
    Arena *arena;
    SideCode sides[2];            /* as the case has them; the first may be absent */
    const Comparison *comparison; /* NULL if it is */
    Estimate times_ns[2];

    Causes causes;
    SideCode changed[2]; /* with the change of every named cause */
    Estimate changed_ns[2];
    bool closed; /* they are the same then */
} Search;

/* Adds each difference that the code shows, the named ones in the order of their shares. */
void search_causes(Search *search);

/* Adds what the named causes leave of the gap, the suspects for that, and what was not tried. */
void search_remainder(Search *search, const CaseResult *entry);

static inline const Estimate *estimate_kept(Estimate value, Arena *arena)
{
    return arena_copy(arena, &value, sizeof value);
}

#endif
