/* A case's two charts. Both have a group of rows for each clock, and a named row for each side. */
#include "report/charts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_RIGHT = 150, PLOT_LEFT = 156, PLOT_RIGHT = 344, NAME_COLUMNS = 18, ROW = 15 };
enum { BINS = 47, BIN_WIDTH = (PLOT_RIGHT - PLOT_LEFT) / BINS };

/* The side's series if it has at least so many samples. Single readings would dwarf the rest. */
static const Series *series_of(const CaseResult *entry, size_t index, Clock clock, size_t fewest)
{
    const SideResult *side = &entry->sides[index];
    const Series *series = &side->clocks[clock];
    bool shown = side->status == SIDE_OK && clock > CLOCK_FIRST && series->present;
    return shown && series->count >= fewest && (!fewest || series->ns.median > 0) ? series : NULL;
}

static int rows_of(const CaseResult *entry, Clock clock, size_t fewest)
{
    int rows = 0;
    for (size_t i = 0; i < entry->side_count; i++)
        rows += series_of(entry, i, clock, fewest) != NULL;
    return rows;
}

static const char **names_of(const Result *result, const CaseResult *entry, Arena *arena)
{
    const char **names = arena_allocate(arena, entry->side_count, sizeof *names);
    for (size_t i = 0; i < entry->side_count; i++)
        names[i] = shortened(side_name(result, entry, i, arena), NAME_COLUMNS, arena);
    return names;
}

/* The least of 1, 2 or 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), digits = least / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

/* Draws a ruled axis from zero past the longest interval, and gives its scale in nanoseconds. */
static Scale draw_axis(const CaseResult *entry, Unit unit, int height, Text *out)
{
    double longest_ns = 1;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        for (size_t i = 0; i < entry->side_count; i++) {
            const Series *series = series_of(entry, i, clock, 0);
            longest_ns = series ? fmax(longest_ns, series->ns.high) : longest_ns;
        }
    double step_ns = round_step(longest_ns / 4);
    int steps = (int)ceil(longest_ns / step_ns);
    Scale scale = {0, steps * step_ns, PLOT_LEFT, PLOT_RIGHT};
    for (int i = 0; i <= steps; i++) {
        int x = scale_place(scale, i * step_ns);
        text_printf(out, "<path class=\"rule\" d=\"M%d 0V%d\"/>", x, height);
        Label tick = label_printf("%g", i * step_ns / unit_in_ns(unit));
        chart_text(out, x, height + 12,
                   strlen(tick.text) > 4 && i == steps ? "soft end" : "soft mid",
                   strlen(tick.text) > 4 && i % steps ? "" : tick.text);
    }
    return scale;
}

void chart_clocks(const Result *result, const CaseResult *entry, Unit unit, Text *out)
{
    enum { GAP = 8, AXIS = 16 };
    int height = 0, top = GAP / 2;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        height += rows_of(entry, clock, 0) ? rows_of(entry, clock, 0) * ROW + GAP : 0;
    if (height == 0)
        return;
    Arena arena = {0};
    const char **names = names_of(result, entry, &arena);
    chart_open(out, height + AXIS,
               label_printf("Medians and 95%% intervals, in %s", UNIT_NAMES[unit]).text);
    Scale scale = draw_axis(entry, unit, height, out);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        if (rows_of(entry, clock, 0) == 0)
            continue;
        chart_text(out, 0, top + 11, "bold", CLOCK_NAMES[clock]);
        for (size_t i = 0; i < entry->side_count; i++) {
            const Series *series = series_of(entry, i, clock, 0);
            if (!series)
                continue;
            chart_text(out, NAME_RIGHT, top + 11, "soft end", names[i]);
            if (below_resolution(&entry->sides[i], clock))
                chart_text(out, PLOT_LEFT + 4, top + 11, "soft", "below resolution");
            else
                chart_bar(out, scale, top + ROW / 2, 10, i, series->ns);
            top += ROW;
        }
        top += GAP;
    }
    chart_close(out);
    arena_release(&arena);
}

/* A scale over the series, short of far outliers, which would leave the rest in one bin. */
static Scale scale_over(const Series *series)
{
    enum { FAR = 6 }; /* in interquartile ranges */
    size_t count = series->count;
    double *sorted = sorted_copy(series->samples_ns, count);
    if (!sorted)
        return (Scale){0, 0, PLOT_LEFT, PLOT_RIGHT};
    size_t first = 0, last = count - 1;
    double lower = sorted[count / 4], upper = sorted[last - count / 4];
    while (first < last && sorted[first] <= 0) /* noise, and no time */
        first++;
    while (upper > lower && sorted[first] < lower - FAR * (upper - lower))
        first++;
    while (upper > lower && last > first && sorted[last] > upper + FAR * (upper - lower))
        last--;
    Scale scale = {sorted[first], sorted[last], PLOT_LEFT, PLOT_RIGHT};
    free(sorted);
    return scale;
}

/* Gives the number of samples that lie off the scale. */
static size_t draw_histogram(const Series *series, Scale scale, int base, size_t side, Text *out)
{
    size_t counts[BINS] = {0}, fullest = 1, outside = 0;
    Scale bins = {scale.low, scale.high, 0, BINS - 1};
    for (size_t i = 0; i < series->count; i++) {
        double ns = series->samples_ns[i];
        if (ns < scale.low || ns > scale.high) {
            outside++;
            continue;
        }
        size_t count = ++counts[scale_place(bins, ns)];
        fullest = count > fullest ? count : fullest;
    }
    text_printf(out, "<path class=\"rule\" d=\"M%d %dH%d\"/><path class=\"bins s%zu\" d=\"",
                PLOT_LEFT, base, PLOT_RIGHT, side % CHART_SERIES);
    for (int bin = 0; bin < BINS; bin++)
        if (counts[bin])
            text_printf(out, "M%d %dv-%zu", PLOT_LEFT + bin * BIN_WIDTH + BIN_WIDTH / 2, base,
                        1 + counts[bin] * (ROW - 4) / fullest);
    text_add(out, "\"/>");
    return outside;
}

static void label_scale(Scale scale, size_t outside, Unit unit, int y, Text *out)
{
    double per_unit = unit_in_ns(unit), doubt = (scale.high - scale.low) / 10 / per_unit;
    int middle = (PLOT_LEFT + PLOT_RIGHT) / 2;
    if (doubt > 0) {
        chart_text(out, PLOT_LEFT, y, "soft", format_supported(scale.low / per_unit, doubt).text);
        chart_text(out, PLOT_RIGHT, y, "soft end",
                   format_supported(scale.high / per_unit, doubt).text);
    } else {
        chart_text(out, middle, y, "soft mid", format_significant(scale.low / per_unit, 3).text);
    }
    if (outside)
        chart_text(out, middle, y, "soft mid", label_printf("%zu off scale", outside).text);
}

/* The sides share a scale, unless they lie so far apart that each would shrink to a line. Gives
 * the top of the next group. */
static int draw_group(const CaseResult *entry, Clock clock, const char **names, Unit unit, int top,
                      Text *out)
{
    enum { FAR_APART = 5, LABELS = 14, GAP = 6 };
    Scale *own = reallocate(NULL, entry->side_count, sizeof *own);
    Scale shared = {INFINITY, -INFINITY, PLOT_LEFT, PLOT_RIGHT};
    double widest = 0;
    for (size_t i = 0; i < entry->side_count; i++) {
        own[i] =
            series_of(entry, i, clock, 2) ? scale_over(&entry->sides[i].clocks[clock]) : shared;
        shared.low = fmin(shared.low, own[i].low);
        shared.high = fmax(shared.high, own[i].high);
        widest = series_of(entry, i, clock, 2) ? fmax(widest, own[i].high - own[i].low) : widest;
    }
    bool apart = shared.high - shared.low > FAR_APART * widest;
    chart_text(out, 0, top + 12, "bold", CLOCK_NAMES[clock]);
    if (apart)
        chart_text(out, 0, top + 12 + LABELS, "soft", "own scales");
    size_t outside = 0;
    int rows_left = rows_of(entry, clock, 2);
    for (size_t i = 0; i < entry->side_count; i++) {
        if (!series_of(entry, i, clock, 2))
            continue;
        Scale scale = apart ? own[i] : shared;
        chart_text(out, NAME_RIGHT, top + 12, "soft end", names[i]);
        top += ROW;
        outside += draw_histogram(&entry->sides[i].clocks[clock], scale, top - 1, i, out);
        if (--rows_left == 0 || apart) {
            label_scale(scale, outside, unit, top + 11, out);
            top += LABELS;
            outside = 0;
        }
    }
    free(own);
    return top + GAP;
}

void chart_samples(const Result *result, const CaseResult *entry, Unit unit, Text *out)
{
    Arena arena = {0};
    const char **names = names_of(result, entry, &arena);
    Text body = {0};
    int height = 0;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        if (rows_of(entry, clock, 2))
            height = draw_group(entry, clock, names, unit, height, &body);
    if (height) {
        chart_open(out, height,
                   label_printf("Distribution of samples, in %s", UNIT_NAMES[unit]).text);
        text_append(out, body.bytes, body.length);
        chart_close(out);
    }
    text_release(&body);
    arena_release(&arena);
}
