/* When to stop sampling: a pure function of what has been seen. */
#ifndef TWINBENCH_TIMING_STOPPING_H
#define TWINBENCH_TIMING_STOPPING_H

#include "timing/clocks.h"
#include "timing/verdict.h"

enum { FEWEST_SAMPLES = 2, MOST_SAMPLES = 100000 };

typedef struct {
    double relative, absolute_ns; /* a time is known when its doubt is within either */
    bool of_both_sides;           /* a pair must know each time so well, and not only the ratio */
    double budget_ns;             /* for a pair of sides, or one alone; 0 for none */
    size_t samples;               /* a fixed count for each side; 0 to follow the precision */
    double patience_ns; /* for a verdict near the margin, if that is to be longer than usual */
    double ratio_doubt; /* on a GPU, a ratio must also be known to this share of it; or 0 */
    double haste_ns;    /* on a GPU, a side that has had this long waits only for a verdict; or 0 */
} StopRule;

typedef struct {
    size_t sides;
    size_t samples; /* of each side */
    double spent_ns;
    Estimate times_ns[2]; /* on a GPU, without the launch floor */
    Estimate ratio;       /* for a side alone, to another run with the same interval */
    double allowance;     /* the part of its doubt that no number of samples takes away */
    size_t blocks;
    double margin;
    Placement placement;
    bool equal_floors; /* the ratio is that of each side's `net` plus the first's floor */
} Progress;

StopRule stop_rule_default(void);
Stop stop_decide(const StopRule *rule, const Progress *progress);

#endif
