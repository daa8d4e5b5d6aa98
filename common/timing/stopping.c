#include "timing/stopping.h"

#include <math.h>

enum { FEWEST_FOR_ONE_SIDE = 16, FEWEST_BLOCKS = 8 };

/* With an interval this narrow, only a ratio near the margin's edge is inconclusive. */
static const double SHARE_OF_MARGIN = 0.4;

/* Such a ratio is sampled for this long, in case a narrower interval decides it. */
static const double PATIENCE_NS = 70e6;

/* Drift cancels in a ratio and not in a time, which may therefore never become known. */
static const double PATIENCE_FOR_TIMES_NS = 400e6;

StopRule stop_rule_default(void)
{
    return (StopRule){.relative = 0.005, .absolute_ns = 50, .budget_ns = 2e9};
}

static bool time_is_known(const StopRule *rule, Estimate ns)
{
    return estimate_doubt(ns) <= fmax(rule->relative * ns.median, rule->absolute_ns);
}

static bool is_precise(const StopRule *rule, const Progress *progress)
{
    if (progress->sides == 1)
        return progress->samples >= FEWEST_FOR_ONE_SIDE &&
               time_is_known(rule, progress->times_ns[0]);
    bool on_cpu = progress->placement == ON_CPU;
    bool known =
        time_is_known(rule, progress->times_ns[0]) && time_is_known(rule, progress->times_ns[1]);
    bool narrow =
        estimate_doubt(progress->ratio) <=
        hypot(SHARE_OF_MARGIN * progress->margin * progress->ratio.median, progress->allowance);
    bool decided = verdict_for(progress->ratio, progress->margin) != VERDICT_INCONCLUSIVE;
    if (progress->blocks < FEWEST_BLOCKS || (!known && rule->of_both_sides))
        return false;
    if (on_cpu)
        return narrow;
    if (!known)
        return (narrow || decided) && progress->spent_ns >= PATIENCE_FOR_TIMES_NS;
    return decided || (narrow && progress->spent_ns >= PATIENCE_NS);
}

Stop stop_decide(const StopRule *rule, const Progress *progress)
{
    if (progress->samples < FEWEST_SAMPLES)
        return STOP_NOT_YET;
    if (rule->samples ? progress->samples >= rule->samples : is_precise(rule, progress))
        return rule->samples ? STOP_SAMPLES : STOP_PRECISE;
    bool out_of_time = rule->budget_ns > 0 && progress->spent_ns >= rule->budget_ns;
    return out_of_time || progress->samples >= MOST_SAMPLES ? STOP_BUDGET : STOP_NOT_YET;
}
