/* From a command line's workloads and --set options to the list of cases. */
#ifndef TWINBENCH_RUN_PLAN_H
#define TWINBENCH_RUN_PLAN_H

#include "backend/platform.h"
#include "workload/builtin.h"

enum { MOST_CASES = 100000, MOST_TARGETS = 64 };

/* Ready when the first two are set and the rest is zero. Lives in an arena. */
typedef struct {
    TargetNames targets; /* a --set for a side that has no target repeats the last */
    bool as_graphs;      /* unless a --set says otherwise */
    Case *cases;
    size_t count;
    Strings inputs; /* the case files, and the files that they name */
    Notes notes;    /* combinations that were left out */
} Plan;

/* One --set. */
typedef struct {
    const char *name;
    size_t side; /* which of the targets; or NO_SIDE for all */
    Strings values;
} SetOption;

Status set_option_parse(const char *text, Arena *arena, SetOption *set, Error *error);

enum { LAUNCH_STREAM, LAUNCH_GRAPH, LAUNCH_WAYS };
extern const char *const LAUNCH_NAMES[LAUNCH_WAYS];

/* Appends every combination of the values, for each operand that has their names. Any bad input
 * is refused here, before anything runs. */
Status plan_add(Plan *plan, const Strings *operands, const Strings *sets, Arena *arena,
                Error *error);

#endif
