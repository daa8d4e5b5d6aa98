#include "timing/verdict.h"

#include <math.h>

static const double GPU_MARGIN = 0.01, GPU_MARGIN_NS = 200, CPU_MARGIN = 0.08;

double margin_for(double first_ns, bool on_cpu)
{
    return on_cpu ? CPU_MARGIN : fmax(GPU_MARGIN, GPU_MARGIN_NS / first_ns);
}

Verdict verdict_for(Estimate ratio, double margin)
{
    if (ratio.low >= 1 - margin && ratio.high <= 1 + margin)
        return VERDICT_SAME;
    if (ratio.high < 1 - margin)
        return VERDICT_FASTER;
    return ratio.low > 1 + margin ? VERDICT_SLOWER : VERDICT_INCONCLUSIVE;
}
