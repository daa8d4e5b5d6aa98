/* A sweep as curves on logarithmic axes. */
#include "report/charts.h"

#include "report/sweeps.h"

#include <math.h>
#include <string.h>

enum { PLOT_LEFT = 52, PLOT_RIGHT = 336, PLOT_TOP = 8, PLOT_BOTTOM = 188, LEGEND_TOP = 236 };
enum { LEGEND_ROW = 16, LEGEND_COLUMNS = 52 };

/* Each series has its own shape, drawn around the pen, and its own dashes. */
static const struct {
    const char *shape, *dashes;
} STYLES[CHART_SERIES] = {
    {"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "none"},
    {"m-3-3h6v6h-6z", "6 3"},
    {"m0-4l4 7h-8z", "2 2"},
    {"m0-4l4 4l-4 4l-4-4z", "8 2 2 2"},
    {"m0 4l4-7h-8z", "4 4"},
    {"m-4-1h3v-3h2v3h3v2h-3v3h-2v-3h-3z", "10 4"},
};

/* Both scales are in logarithms. Times are in the report's unit. */
typedef struct {
    Scale x, y;
    double unit_ns;
} Plot;

static Plot plot_over(const Curve *curves, size_t count, Unit unit)
{
    Plot plot = {{INFINITY, -INFINITY, PLOT_LEFT, PLOT_RIGHT},
                 {INFINITY, -INFINITY, PLOT_BOTTOM, PLOT_TOP},
                 unit_in_ns(unit)};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < curves[i].count; j++) {
            const Point *point = &curves[i].points[j];
            plot.x.low = fmin(plot.x.low, log10(point->x));
            plot.x.high = fmax(plot.x.high, log10(point->x));
            plot.y.low = fmin(plot.y.low, log10(point->ns.median) - log10(plot.unit_ns));
            plot.y.high = fmax(plot.y.high, log10(point->ns.median) - log10(plot.unit_ns));
        }
    /* Whole decades, so that a flat curve looks flat. */
    plot.y.low = floor(plot.y.low - 0.02);
    plot.y.high = ceil(plot.y.high + 0.02);
    return plot;
}

static int height_at(const Plot *plot, double ns)
{
    return ns > 0 ? scale_place(plot->y, log10(ns / plot->unit_ns)) : PLOT_BOTTOM;
}

static void draw_time_axis(const Plot *plot, Text *out)
{
    enum { MOST_RULES = 8 };
    int decades = (int)(plot->y.high - plot->y.low), stride = decades / MOST_RULES + 1;
    static const double STEPS[] = {1, 2, 5};
    for (int decade = 0; decade <= decades; decade += stride)
        for (size_t i = 0; i < (decades <= 2 && decade < decades ? COUNT_OF(STEPS) : 1); i++) {
            double time = STEPS[i] * pow(10, plot->y.low + decade);
            int y = scale_place(plot->y, log10(time));
            text_printf(out, "<path class=\"rule\" d=\"M%d %dH%d\"/>", PLOT_LEFT, y, PLOT_RIGHT);
            chart_text(out, PLOT_LEFT - 8, y + 4, "soft end", label_printf("%g", time).text);
        }
}

/* The values that were measured are the ticks, as far as their labels have room. */
static void draw_size_axis(const Plot *plot, const Sweep *sweep, const Curve *longest, Arena *arena,
                           Text *out)
{
    enum { WIDEST_LABEL = 12 };
    int free_from = 0;
    for (size_t i = 0; i < longest->count; i++) {
        Param param = {.name = sweep->param, .number = longest->points[i].x};
        const char *label =
            shortened(param_value(sweep->first->workload, &param, arena), WIDEST_LABEL, arena);
        int x = scale_place(plot->x, log10(param.number));
        int half = (int)strlen(label) * LETTER_WIDTH / 2;
        int middle = x + half > CHART_WIDTH ? CHART_WIDTH - half : x;
        if (middle - half < free_from)
            continue;
        text_printf(out, "<path class=\"rule\" d=\"M%d %dV%d\"/>", x, PLOT_TOP, PLOT_BOTTOM + 4);
        chart_text(out, middle, PLOT_BOTTOM + 16, "soft mid", label);
        free_from = middle + half + LETTER_WIDTH;
    }
    chart_text(out, (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_BOTTOM + 32, "mid",
               shortened(sweep->param, LEGEND_COLUMNS, arena));
}

static void draw_curve(const Plot *plot, const Curve *curve, size_t series, Arena *arena, Text *out)
{
    int key = LEGEND_TOP + (int)series * LEGEND_ROW;
    Text line = {0}, marks = {0}, whiskers = {0};
    for (size_t i = 0; i < curve->count; i++) {
        const Point *point = &curve->points[i];
        int x = scale_place(plot->x, log10(point->x)), y = height_at(plot, point->ns.median);
        text_printf(&line, "%c%d %d", i ? 'L' : 'M', x, y);
        text_printf(&marks, "M%d %d%s", x, y, STYLES[series].shape);
        text_printf(&whiskers, "M%d %dV%d", x, height_at(plot, point->ns.low),
                    height_at(plot, point->ns.high));
    }
    text_printf(out, "<path class=\"line s%zu\" stroke-dasharray=\"%s\" d=\"%sM4 %dh36\"/>", series,
                STYLES[series].dashes, text_finish(&line, arena), key);
    text_printf(out, "<path class=\"mark s%zu\" d=\"%sM22 %d%s\"/>", series,
                text_finish(&marks, arena), key, STYLES[series].shape);
    text_printf(out, "<path class=\"whisker\" d=\"%s\"/>", text_finish(&whiskers, arena));
    chart_text(out, 48, key + 4, "", shortened(curve->name, LEGEND_COLUMNS, arena));
}

static const char *caption_of(const Sweep *sweep, Unit unit, Arena *arena)
{
    CaseResult rest = *sweep->first;
    rest.params = (Params){0};
    for (size_t i = 0; i < sweep->first->params.count; i++)
        if (!same_string(sweep->first->params.items[i].name, sweep->param))
            *ARENA_PUSH(arena, rest.params.items, rest.params.count) =
                sweep->first->params.items[i];
    return arena_printf(arena, "%s. Time in %s against %s, log-log", case_title(&rest, arena),
                        UNIT_NAMES[unit], sweep->param);
}

static void draw_sweep(const Sweep *sweep, const Curve *curves, size_t count, Unit unit, Text *out)
{
    Arena arena = {0};
    Plot plot = plot_over(curves, count, unit);
    const Curve *longest = curves;
    for (size_t i = 1; i < count; i++)
        longest = curves[i].count > longest->count ? &curves[i] : longest;
    chart_open(out, LEGEND_TOP + (int)count * LEGEND_ROW, caption_of(sweep, unit, &arena));
    draw_time_axis(&plot, out);
    draw_size_axis(&plot, sweep, longest, &arena, out);
    for (size_t i = 0; i < count; i++)
        draw_curve(&plot, &curves[i], i, &arena, out);
    chart_close(out);
    arena_release(&arena);
}

void chart_sweeps(const Result *result, Unit unit, Text *out)
{
    Arena arena = {0};
    Sweeps sweeps = sweeps_find(result, &arena);
    for (size_t i = 0; i < sweeps.count; i++) {
        const Sweep *sweep = &sweeps.items[i];
        /* Curves past the last style go to another chart, so that no two in one look alike. */
        for (size_t from = 0; from < sweep->curve_count; from += CHART_SERIES) {
            size_t left = sweep->curve_count - from;
            draw_sweep(sweep, sweep->curves + from, left < CHART_SERIES ? left : CHART_SERIES, unit,
                       out);
        }
    }
    arena_release(&arena);
}
