/* The numbers and names of wording.h. The sentences about a verdict are in sentences.c. */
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

bool below_resolution(const SideResult *side, Clock clock)
{
    const Series *device = &side->clocks[CLOCK_DEVICE];
    bool drowned = device->present && device->ns.low < 0 && device->ns.median > 0;
    Estimate ns = side->clocks[clock].ns;
    return ns.median <= 0 || (clock == CLOCK_NET && ns.low <= 0 && !drowned);
}

Label clock_cell(const SideResult *side, Clock clock, Unit unit)
{
    const Series *series = &side->clocks[clock];
    if (side->status != SIDE_OK || !series->present)
        return label_printf("-");
    if (below_resolution(side, clock))
        return label_printf("below resolution");
    const char *cached = clock == CLOCK_PREPARE && side->cached ? " (cached)" : "";
    /* Two digits and a row of zeros cannot be read, so such a reading takes a unit of its own. */
    if (clock <= CLOCK_FIRST && series->ns.median >= 1e6 * unit_in_ns(unit) &&
        series->ns.median >= unit_in_ns(UNIT_S))
        return label_printf(
            "%s s%s", format_significant(series->ns.median / unit_in_ns(UNIT_S), 2).text, cached);
    if (*cached)
        return label_printf("%s%s", estimate_cell(series->ns, unit).text, cached);
    /* Samples that all agree show a coarse timer, and are worth more than a single reading. */
    if (series->count > 1 && series->ns.low == series->ns.high)
        return format_significant(series->ns.median / unit_in_ns(unit), 3);
    /* Student's interval over two or three samples can reach below zero, where no time is. */
    Estimate ns = series->ns;
    ns.low = ns.median > 0 ? fmax(ns.low, 0) : ns.low;
    return estimate_cell(ns, unit);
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

/* A parameter names its case, so it is never rounded: it takes the largest unit that is exact. */
static Label exact_duration(double ns)
{
    Unit unit = UNIT_NS;
    while (unit < UNIT_S && ns >= 1000 * unit_in_ns(unit))
        unit++;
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

const char *params_phrase(const char *workload, const Params *params, const Params *others,
                          Arena *arena)
{
    Text phrase = {0};
    for (size_t i = 0; i < params->count; i++) {
        const Param *param = &params->items[i];
        if (!others || !param_equal(param, params_find(others, param->name)))
            text_printf(&phrase, "%s%s %s", phrase.length ? ", " : "", param->name,
                        param_value(workload, param, arena));
    }
    return text_finish(&phrase, arena);
}

const char *case_title(const CaseResult *entry, Arena *arena)
{
    Text title = {0};
    text_add(&title, entry->workload);
    if (entry->label)
        text_printf(&title, " (%s)", entry->label);
    if (entry->params.count)
        text_printf(&title, ": %s", params_phrase(entry->workload, &entry->params, NULL, arena));
    if (entry->cache && strcmp(entry->cache, "warm") != 0)
        text_printf(&title, "%s %s cache", entry->params.count ? "," : ":", entry->cache);
    return text_finish(&title, arena);
}

const char *side_name(const Result *result, const CaseResult *entry, size_t side, Arena *arena)
{
    size_t target = entry->sides[side].target, run = result->targets[target].run;
    size_t first = side, uses = 0; /* the sides of one run are neighbours */
    while (first > 0 && result->targets[entry->sides[first - 1].target].run == run)
        first--;
    for (size_t i = first;
         i < entry->side_count && result->targets[entry->sides[i].target].run == run; i++)
        uses += entry->sides[i].target == target &&
                same_string(entry->sides[i].variant, entry->sides[side].variant);

    Text name = {0};
    text_add(&name, result->targets[target].name);
    if (entry->sides[side].variant)
        text_printf(&name, " %s", entry->sides[side].variant);
    if (uses > 1)
        text_printf(&name, " #%zu", side - first + 1);
    if (result->run_count > 1)
        text_printf(&name, " (run %zu)", run + 1);
    return text_finish(&name, arena);
}

const char *target_line(const Target *target, Arena *arena)
{
    Text line = {0};
    text_add(&line, target->device);
    if (target_is_cpu(target) || same_string(target->kind, "gpu"))
        text_add(&line, target_is_cpu(target) ? " (CPU)" : " (GPU)");
    if (target->driver)
        text_printf(&line, ", driver %s", target->driver);
    if (target->toolkit)
        text_printf(&line, ", %s", target->toolkit);
    return text_finish(&line, arena);
}

const char *recorded_line(const Result *result, size_t run, Arena *arena)
{
    Strings devices = {0};
    for (size_t i = first_target_of(result, run);
         i < result->target_count && result->targets[i].run == run; i++) {
        const char *device = result->targets[i].device;
        if (strcmp(device, TARGET_UNAVAILABLE) != 0 && !strings_contain(&devices, device))
            strings_add(&devices, arena, device);
    }
    const char *date = result->runs[run].date;
    return arena_printf(arena, "recorded on %s, %s",
                        devices.count ? strings_join(&devices, " and ", arena) : "no device",
                        date ? date : "date unknown");
}

const char *source_line(const Result *result, size_t run, Arena *arena)
{
    const char *line = recorded_line(result, run, arena), *host = result->runs[run].host;
    if (result->run_count == 1)
        return line;
    return arena_printf(arena, "run %zu%s%s: %s", run + 1, host ? ", on " : "", host ? host : "",
                        line);
}

size_t first_target_of(const Result *result, size_t run)
{
    size_t low = 0, high = result->target_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (result->targets[middle].run < run)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *clock_meaning(Clock clock)
{
    static const char *const MEANINGS[CLOCK_COUNT] = {
        [CLOCK_PREPARE] = "host clock around building the kernel or the plan; one reading",
        [CLOCK_FIRST] = "host clock around the first launch and its wait; one reading",
        [CLOCK_ENQUEUE] = "host clock around the launch call, with no wait",
        [CLOCK_WALL] = "host clock around one launch and its wait",
        [CLOCK_EVENTS] = "one launch between two device marks, with each API's own cost for them",
        [CLOCK_PROFILE] = "the vendor's own record of the kernel, with each API's own timer cost",
        [CLOCK_DEVICE] = "the headline: device time per launch, back to back, host out of the way",
        [CLOCK_NET] =
            "device, less that of a one-thread empty kernel: the kernel without its launch",
    };
    return MEANINGS[clock];
}
