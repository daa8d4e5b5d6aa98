/* The regression check: each side of a new result against its own baseline. */
#ifndef TWINBENCH_RESULT_REGRESSION_H
#define TWINBENCH_RESULT_REGRESSION_H

#include "result/matching.h"

typedef enum {
    OUTCOME_PASSED,
    OUTCOME_REGRESSED,   /* the whole interval is beyond what is allowed */
    OUTCOME_UNDECIDED,   /* the interval straddles it, there is none, or a run was disturbed */
    OUTCOME_MISSING,     /* timed in the baseline, and absent now */
    OUTCOME_BROKEN,      /* wrong or failed now; or timed in the baseline, and unsupported now */
    OUTCOME_NO_BASELINE, /* in the baseline, but not timed there */
    OUTCOME_NEW,         /* not in the baseline */
    OUTCOME_COUNT
} Outcome;

/* One side of one case. */
typedef struct {
    const CaseResult *entry; /* NULL where the file has no such side */
    const SideResult *side;
    const char *identity; /* of its case, as the baseline has it */
} CaseSide;

typedef struct {
    CaseSide old, new;
    Outcome outcome;
    SeparateRatio change; /* where both were timed */
    double allowed;       /* the larger of the threshold and the margin */
    bool other_cache;     /* it is missing, but the new result has it with another cache setting */
} SideCheck;

typedef struct {
    const Result *old, *new;
    double max_slowdown;
    SideCheck *checks; /* the baseline's sides in order, and then the new ones */
    size_t check_count;
    size_t counts[OUTCOME_COUNT];
    bool partial; /* the baseline lacks cases or shards, or has a side that was wrong or failed */
} Regression;

/* The regression points into both results, and its checks live in `arena`. */
Regression regression_check(const Result *old, const Result *new, double max_slowdown,
                            Arena *arena);

/* STATUS_CHECK if anything failed; else STATUS_UNDECIDED if anything, or everything, is unknown,
 * as it is with a partial baseline. */
Status regression_status(const Regression *regression);

#endif
