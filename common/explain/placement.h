/* How much a side's time depends on where its buffers lie. On a GPU, a kernel that is bound by the
 * cache differs from itself on other buffers, and each side of a trial has its own. */
#ifndef TWINBENCH_EXPLAIN_PLACEMENT_H
#define TWINBENCH_EXPLAIN_PLACEMENT_H

#include "explain/trials.h"

/* The caller sets the first two. */
typedef struct {
    Trials *trials; /* NULL where the side is not on a GPU */
    const Side *side;
    bool measured;
    double spread;
} Placed;

/* The slowest copy of the side over the fastest, less 1; or 0 if none differs from the first.
 * It is measured once, when it is first asked for. */
double placement_spread(Placed *placed);

/* The margin for a trial of a change to the side: its own, or what placement alone may do. */
double placement_margin(Placed *placed, const Comparison *found);

#endif
