#include "explain/placement.h"

#include <math.h>

enum { COPIES = 4 };
static const double UNSEEN = 1.5; /* so few copies show only a part of the range */

static double measure_spread(const Placed *placed)
{
    Side copies[COPIES];
    for (size_t i = 0; i < COPIES; i++)
        copies[i] = *placed->side;
    CaseResult trial = trial_run(placed->trials, (Trial){copies, .side_count = COPIES});
    double least = 1, most = 1;
    bool differs = false;
    for (size_t i = 1; i < COPIES; i++) {
        const Comparison *found = trial_comparison(&trial, i);
        if (!found)
            continue;
        differs |= verdict_is_gap(found->verdict);
        least = fmin(least, found->ratio.median);
        most = fmax(most, found->ratio.median);
    }
    return differs ? most / least - 1 : 0;
}

double placement_spread(Placed *placed)
{
    if (placed->trials && !placed->measured)
        placed->spread = measure_spread(placed);
    placed->measured = true;
    return placed->spread;
}

double placement_margin(Placed *placed, const Comparison *found)
{
    if (found->verdict == VERDICT_SAME || !placement_may_explain(found->ratio))
        return found->margin;
    return fmax(found->margin, UNSEEN * placement_spread(placed));
}
