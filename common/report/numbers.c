/* Times, ratios and parameters as text, with only the digits that they support. */
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this share of the median, "± the longer arm" would round the median away. */
static const double WIDEST_ARM = 0.25;

/* `bound`, rounded as format_supported rounds at `doubt`, but away from the interval's middle. */
static Label format_bound(double bound, double doubt, double outwards)
{
    Label label = format_supported(bound, doubt);
    /* Nudge by less than a step, until the rounded bound no longer cuts into the interval. */
    for (int nudge = 1; nudge <= 32; nudge++) {
        if ((strtod(label.text, NULL) - bound) * outwards >= -doubt * 1e-6)
            break;
        label = format_supported(bound + outwards * nudge * doubt / 32, doubt);
    }
    return label;
}

static Label format_range(Estimate estimate)
{
    /* In a wide interval each number keeps two digits of its own. */
    double doubt = estimate_doubt(estimate);
    double values[] = {estimate.median, estimate.low, estimate.high}, doubts[3];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        doubts[i] = values[i] == 0 ? doubt : fmin(doubt, 0.3 * fabs(values[i]));
    return label_printf("%s (%s to %s)", format_supported(estimate.median, doubts[0]).text,
                        format_bound(estimate.low, doubts[1], -1).text,
                        format_bound(estimate.high, doubts[2], +1).text);
}

Label format_estimate(Estimate estimate)
{
    double doubt = estimate_doubt(estimate);
    if (!(doubt > 0))
        return format_supported(estimate.median, 0);
    if (doubt > WIDEST_ARM * fabs(estimate.median))
        return format_range(estimate);
    return label_printf("%s \u00b1 %s", format_supported(estimate.median, doubt).text,
                        format_doubt(doubt).text);
}

Label estimate_cell(Estimate ns, Unit unit)
{
    return format_estimate(estimate_scale(ns, 1 / unit_in_ns(unit)));
}

Label estimate_phrase(Estimate ns, Unit unit)
{
    return label_printf("%s %s", estimate_cell(ns, unit).text, UNIT_NAMES[unit]);
}

bool below_resolution(const SideResult *side, Clock clock)
{
    const Series *device = &side->clocks[CLOCK_DEVICE];
    bool drowned = device->present && device->ns.low < 0 && device->ns.median > 0;
    Estimate ns = side->clocks[clock].ns;
    return ns.median <= 0 || (clock == CLOCK_NET && ns.low <= 0 && !drowned);
}

Label time_cell(const Estimate *ns, Unit unit)
{
    if (!ns || ns->median <= 0)
        return label_printf("%s", ns ? "below resolution" : "-");
    /* Student's interval over two or three samples can reach below zero, where no time is. */
    return estimate_cell((Estimate){ns->median, fmax(ns->low, 0), ns->high}, unit);
}

Label clock_cell(const SideResult *side, Clock clock, Unit unit)
{
    const Series *series = &side->clocks[clock];
    if (side->status != SIDE_OK || !series->present)
        return label_printf("-");
    if (below_resolution(side, clock))
        return label_printf("below resolution");
    const char *cached = clock == CLOCK_PREPARE && side->cached ? " (cached)" : "";
    /* A long single reading would be two digits and a row of zeros, so it is given in seconds. */
    if (clock <= CLOCK_FIRST && series->ns.median >= 1e6 * unit_in_ns(unit) &&
        series->ns.median >= unit_in_ns(UNIT_S))
        return label_printf(
            "%s s%s", format_significant(series->ns.median / unit_in_ns(UNIT_S), 2).text, cached);
    if (*cached)
        return label_printf("%s%s", estimate_cell(series->ns, unit).text, cached);
    /* Equal samples come from a coarse timer, and support a digit more than a single reading. */
    if (series->count > 1 && series->ns.low == series->ns.high)
        return format_significant(series->ns.median / unit_in_ns(unit), 3);
    return time_cell(&series->ns, unit);
}

Label format_ratio(Estimate ratio)
{
    if (estimate_doubt(ratio) > 0)
        return format_range(ratio);
    return format_significant(ratio.median, 3);
}

Label format_percent(double fraction)
{
    return label_printf("%g%%", strtod(format_significant(100 * fraction, 2).text, NULL));
}

Label format_factor(double ratio)
{
    static const double LARGEST_AS_PERCENT = 1.25;
    double factor = fmax(ratio, 1 / ratio);
    return factor < LARGEST_AS_PERCENT
               ? format_percent(factor - 1)
               : label_printf("%s\u00d7", format_significant(factor, 2).text);
}

Label signed_time(double ns)
{
    return ns == 0 ? (Label){"0"}
                   : label_printf("%c%s", ns < 0 ? '-' : '+', format_time(fabs(ns)).text);
}

Label time_heading(Unit unit)
{
    return label_printf("time in %s", UNIT_NAMES[unit]);
}

Unit unit_for(double ns, double least)
{
    Unit unit = UNIT_NS;
    while (unit < UNIT_S && ns >= least * unit_in_ns(unit + 1))
        unit++;
    return unit;
}

Label exact_duration(double ns)
{
    Unit unit = unit_for(ns, 1);
    return label_printf("%.15g %s", ns / unit_in_ns(unit), UNIT_NAMES[unit]);
}

static Label exact_size(double bytes)
{
    static const char *const NAMES[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t name = 0;
    for (; name + 1 < COUNT_OF(NAMES) && bytes > 0 && fmod(bytes, 1024) == 0; name++)
        bytes /= 1024;
    return label_printf("%s %s", format_exact(bytes).text, NAMES[name]);
}

const char *param_value(const char *workload, const Param *param, Arena *arena)
{
    if (param->text)
        return param->text;
    if (strcmp(workload, "spin") == 0 && strcmp(param->name, "duration") == 0)
        return arena_string(arena, exact_duration(param->number).text);
    if (strcmp(workload, "copy") == 0 && strcmp(param->name, "bytes") == 0)
        return arena_string(arena, exact_size(param->number).text);
    return arena_string(arena, format_exact(param->number).text);
}
