#include "timing/verdict.h"

#include <math.h>

static const double GPU_MARGIN = 0.01, GPU_MARGIN_NS = 200, ONE_CARD_NS = 80, CPU_MARGIN = 0.08;

/* On an H100 and an H200 a context takes one of two levels, 6 to 8% apart. */
static const double FLOOR_VARIATION = 0.1;

double margin_for(double first_ns, Placement placement)
{
    if (placement == ON_CPU)
        return CPU_MARGIN;
    return fmax(GPU_MARGIN, (placement == ON_ONE_CARD ? ONE_CARD_NS : GPU_MARGIN_NS) / first_ns);
}

double floor_variation_ns(double floor_ns)
{
    return FLOOR_VARIATION * fmax(floor_ns, 0);
}

/* On an H200 `net` has a deviation of about 10 ns from one process to the next, and by more where a
 * reading is one launch. */
double residual_variation_ns(double variation_ns, bool one_launch)
{
    return variation_ns / (one_launch ? 5 : 7.5);
}

bool floors_are_alike(double first_ns, double second_ns)
{
    return first_ns > 0 &&
           fabs(second_ns - first_ns) <= 2 * floor_variation_ns(fmax(first_ns, second_ns));
}

Verdict verdict_for(Estimate ratio, double margin)
{
    if (ratio.low >= 1 - margin && ratio.high <= 1 + margin)
        return VERDICT_SAME;
    if (ratio.high < 1 - margin)
        return VERDICT_FASTER;
    return ratio.low > 1 + margin ? VERDICT_SLOWER : VERDICT_INCONCLUSIVE;
}

Verdict verdict_of_change(Estimate ratio, double margin)
{
    Verdict estimated = verdict_for(estimate_exact(ratio.median), margin);
    return verdict_is_gap(estimated) && ratio_excludes_one(ratio) ? estimated
                                                                  : verdict_for(ratio, margin);
}
