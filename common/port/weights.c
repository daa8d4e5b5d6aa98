/* A launch that is timed by itself may have less of a gap than its kernel has in the programs, and
 * may stand for only some of the kernel's launches. Its causes then count for that much less. */
#include "port/kernel_gap.h"

#include <math.h>

/* Sets with this share of a kernel's time stand for the other launches too. */
static const double ENOUGH_TIME = 0.85;

/* The set's share of its kernel's time in the first program, but for a common factor. */
static double time_in_first(const KernelGap *gap)
{
    return gap->time_share / fmin(gap->explanation->ratio.median, 1);
}

/* The gap that the set's case predicts, over the kernel's time in the first program. */
static Estimate predicted_gap(const KernelGap *gap, double all_time)
{
    Estimate excess = estimate_difference(gap->explanation->ratio, estimate_exact(1));
    return estimate_scale(excess, time_in_first(gap) / all_time);
}

static double named_share(const KernelExplanation *explanation)
{
    double ns = 0;
    for (size_t i = 0; i < explanation->causes.count; i++) {
        const Cause *cause = &explanation->causes.items[i];
        ns += cause->standing == STANDING_NAMED && cause->ns ? cause->ns->median : 0;
    }
    return ns != 0 ? ns / (explanation->ns[1] - explanation->ns[0]) : 0;
}

/* The cases stand for the whole gap if together they predict as much, within both intervals. */
static void weigh_kernel(KernelGap *first, const KernelGap *end)
{
    Estimate seen = estimate_difference(first->row->ratio, estimate_exact(1));
    Estimate predicted = estimate_exact(0);
    double timed = 0, all_time = 0, named = 0;
    for (const KernelGap *gap = first; gap < end; gap++) {
        timed += gap->explanation->launch ? gap->time_share : 0;
        all_time += gap->explanation->launch ? time_in_first(gap) : 0;
    }
    all_time += timed < ENOUGH_TIME ? (1 - timed) / fmin(first->row->ratio.median, 1) : 0;
    for (const KernelGap *gap = first; gap < end; gap++)
        if (gap->explanation->launch)
            predicted = estimate_sum(predicted, predicted_gap(gap, all_time));
    double kept = predicted.median / seen.median;
    bool overlap = predicted.low <= seen.high && seen.low <= predicted.high;
    double whole =
        kept >= 1 || (kept > 0 && overlap && timed >= ENOUGH_TIME) ? predicted.median : seen.median;
    for (KernelGap *gap = first; gap < end; gap++) {
        KernelExplanation *own = gap->explanation;
        own->weight = own->launch ? fmax(predicted_gap(gap, all_time).median / whole, 0) : 0;
        named += own->named = own->weight * named_share(own);
    }
    first->row->explanation->named = named;
}

/* A fix is made in all the launches of its kernel, so those of one set are enough. */
static void keep_best_fixes(KernelGap *first, const KernelGap *end)
{
    const KernelGap *best = NULL;
    for (const KernelGap *gap = first; gap < end; gap++)
        if (gap->fixes.count && (!best || gap->explanation->weight > best->explanation->weight))
            best = gap;
    for (KernelGap *gap = first; gap < end; gap++) {
        for (size_t i = 0; i < gap->explanation->causes.count; i++)
            gap->explanation->causes.items[i].is_fix &= gap == best;
        gap->fixes.count = gap == best ? gap->fixes.count : 0;
    }
}

void kernel_gaps_weigh(KernelGaps gaps)
{
    for (KernelGap *first = gaps.items, *end = first; first < gaps.items + gaps.count;
         first = end) {
        while (end < gaps.items + gaps.count && end->row == first->row)
            end++;
        weigh_kernel(first, end);
        keep_best_fixes(first, end);
    }
}
