/* From a ratio's interval to a verdict. */
#ifndef TWINBENCH_MEASURE_VERDICT_H
#define TWINBENCH_MEASURE_VERDICT_H

#include "timing/statistics.h"

#include <stdbool.h>

typedef enum {
    VERDICT_INCONCLUSIVE,
    VERDICT_SAME,
    VERDICT_FASTER, /* the second side is */
    VERDICT_SLOWER,
    VERDICT_COUNT
} Verdict;

/* How far two runs of the same work drift apart, as a fraction of `first_ns`: the larger of 1%
 * and 0.2 us on a GPU, and 8% where either side is a CPU. */
double margin_for(double first_ns, bool on_cpu);

/* `same` within 1 +- margin, `faster` or `slower` wholly outside it. */
Verdict verdict_for(Estimate ratio, double margin);

#endif
