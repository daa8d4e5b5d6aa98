/* The regression check: each side of a new result against its own baseline. */
#ifndef TWINBENCH_RESULT_REGRESSION_H
#define TWINBENCH_RESULT_REGRESSION_H

#include "result/matching.h"

/* The worst first. */
typedef enum {
    OUTCOME_REGRESSED,   /* slower than allowed, by more than every doubt can explain */
    OUTCOME_MISSING,     /* timed in the baseline, and absent now */
    OUTCOME_BROKEN,      /* wrong or failed now; or timed in the baseline, and unsupported now */
    OUTCOME_UNDECIDED,   /* it may be slower than allowed, and may not be */
    OUTCOME_PASSED,      /* within what is allowed, whatever a doubt may hide */
    OUTCOME_NO_BASELINE, /* in the baseline, but not timed there */
    OUTCOME_NEW,         /* not in the baseline */
    OUTCOME_COUNT
} Outcome;

typedef enum { OLD_RUN, NEW_RUN, BOTH_RUNS } WhichRun;

/* Why a run's time may not be the true one. Each has a remedy of its own. */
typedef enum {
    DOUBT_DISTURBED,
    DOUBT_THROTTLED,
    DOUBT_WORK_ELSEWHERE,
    DOUBT_HOST_TIME,
    DOUBT_SINGLE_READING,
    DOUBT_NO_TIME,    /* none above zero, on the clock that is compared */
    DOUBT_NOISE,      /* its interval is too wide */
    DOUBT_NEAR_LIMIT, /* the ratio's interval is too wide, though neither run's own is */
    /* The rest are about a whole file. */
    DOUBT_PARTIAL, /* it lacks cases or shards, or has a side that was wrong or failed */
    DOUBT_NOTHING_TIMED,
    DOUBT_STALE,
    DOUBT_COUNT
} Doubt;

typedef struct {
    bool of[BOTH_RUNS][DOUBT_COUNT];
} Doubts;

/* One side of one case. */
typedef struct {
    const CaseResult *entry; /* NULL where the file has no such side */
    const SideResult *side;
    const char *identity; /* of its case, as the baseline has it */
} CaseSide;

typedef struct {
    CaseSide old, new;
    Outcome outcome;
    bool other_cache; /* it is missing, but the new result has it with another cache setting */
    /* Where both were timed: */
    SeparateRatio change;
    double allowed;     /* the larger of the threshold and the margin */
    double least_ratio; /* the low end of the ratio, less all that the doubts can explain */
    Doubts doubts;      /* what leaves it undecided, or was allowed for in failing it */
} SideCheck;

typedef struct {
    const Result *old, *new; /* NULL if it is stale */
    double max_slowdown;
    const char *stale; /* why the new file is not the latest run's, so that nothing was compared */
    SideCheck *checks; /* the baseline's sides in order, and then the new ones */
    size_t check_count;
    size_t counts[OUTCOME_COUNT];
    Doubts doubts; /* of the files, and of every undecided check: all that forbids a pass */
} Regression;

/* The regression points into both results, and its checks live in `arena`. */
Regression regression_check(const Result *old, const Result *new, double max_slowdown,
                            Arena *arena);
Regression regression_of_stale(const char *why, double max_slowdown);

/* STATUS_CHECK if any side failed; else STATUS_UNDECIDED if there is any doubt. */
Status regression_status(const Regression *regression);

/* Judges two ok sides, and fills in the rest of their check (slowdown.c). */
Outcome judge_slowdown(const Regression *regression, SideCheck *check);

#endif
