/* What follows from the steps of a sequence: pure functions of a result. */
#ifndef TWINBENCH_RESULT_STEPS_H
#define TWINBENCH_RESULT_STEPS_H

#include "result/result.h"

size_t side_launch_count(const SideResult *side); /* 1 unless it is a sequence */

const StepResult *step_named(const SideResult *side,
                             const char *name); /* in any letter case; or NULL */

/* Whether the host takes clearly longer to enqueue a sequence than the device does to run it.
 * It is unknown for a side that lacks steps or either clock. */
typedef enum { HOST_UNKNOWN, HOST_KEEPS_UP, HOST_BOUND } HostRate;
HostRate side_host_rate(const SideResult *side);

typedef struct {
    const char *name;
    Estimate ns;  /* the second side's time in it, less the first's */
    double share; /* of the sum of them all; or NAN where the sides are not known to differ */
} StepGap;

typedef struct {
    StepGap *items;
    size_t count;
} StepGaps;

/* Those that add the most to the gap come first. A step that one side lacks takes no time there.
 * None unless both sides are sequences whose steps were all timed. */
StepGaps step_gaps(const CaseResult *entry, const Comparison *comparison, Arena *arena);

#endif
