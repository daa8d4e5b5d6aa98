/* A change that an experiment verified, and that made its side faster. A patch is made from these,
 * and so is the replay of a whole program with the changes in place. */
#ifndef TWINBENCH_EXPLAIN_FIX_H
#define TWINBENCH_EXPLAIN_FIX_H

#include "explain/change_terms.h"
#include "model/case.h"
#include "result/gap.h"

typedef struct {
    Cause cause;
    size_t side;          /* of the case */
    Side before, after;   /* each with the fixes of that side that come earlier in the list */
    const char *trade;    /* a sentence on the accuracy or range that it gives up; or NULL */
    const char *in_words; /* what the host code or the flags must do differently; or NULL */
    ChangeTerms terms;
} Fix;

typedef struct {
    Fix *items;
    size_t count;
} Fixes;

/* The cause that the fix has a copy of, if it is among these; or NULL. */
static inline Cause *cause_of_fix(const Causes *causes, const Fix *fix)
{
    for (size_t i = 0; i < causes->count; i++)
        if (causes->items[i].own_ratio == fix->cause.own_ratio)
            return &causes->items[i];
    return NULL;
}

#endif
