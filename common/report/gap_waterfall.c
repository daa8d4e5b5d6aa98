/* A gap as a waterfall: each part begins where the one above it ended. */
#include "report/gap.h"

#include "base/terminal.h"
#include "report/charts.h"

#include <math.h>

enum { ROW = 34, BAR = 12, EDGE = 4, NAME_COLUMNS = 32 };
enum { SERIES_NAMED = 0, SERIES_WHOLE = 2, SERIES_REST = 5 };

typedef struct {
    const char *name;
    double from_ns;
    Estimate ns;
    int series;
} Row;

static void draw_row(const Row *row, Scale scale, int top, Unit unit, Arena *arena, Text *out)
{
    int from = scale_place(scale, row->from_ns),
        to = scale_place(scale, row->from_ns + row->ns.median);
    int bar_top = top + ROW - BAR - EDGE;
    chart_text(out, EDGE, top + BAR + 1, row->series == SERIES_REST ? "soft" : "bold",
               shortened(row->name, NAME_COLUMNS, arena));
    chart_text(out, CHART_WIDTH - EDGE, top + BAR + 1, "end",
               label_printf("%s %s", estimate_cell(row->ns, unit).text, UNIT_NAMES[unit]).text);
    text_printf(out, "<path class=\"bar s%d\" d=\"M%d %dH%dv%dH%dz\"/>", row->series, from, bar_top,
                to, BAR, from);
    if (row->ns.low < row->ns.high)
        text_printf(out, "<path class=\"whisker\" d=\"M%d %dv6m0-3H%dm0-3v6\"/>",
                    scale_place(scale, row->from_ns + row->ns.low), bar_top + BAR / 2 - 3,
                    scale_place(scale, row->from_ns + row->ns.high));
}

static void draw(const Causes *causes, Estimate gap_ns, const char *caption, Unit unit,
                 Arena *arena, Text *out)
{
    Row *rows = NULL;
    size_t count = 0;
    double reached_ns = 0;
    for (const Cause *cause = causes->items; cause < causes->items + causes->count; cause++) {
        if (!cause->ns)
            continue;
        *ARENA_PUSH(arena, rows, count) =
            (Row){cause->name, reached_ns, *cause->ns,
                  cause->standing == STANDING_NAMED ? SERIES_NAMED : SERIES_REST};
        reached_ns += cause->ns->median;
    }
    *ARENA_PUSH(arena, rows, count) = (Row){"the whole gap", 0, gap_ns, SERIES_WHOLE};
    Scale scale = {0, 0, EDGE, CHART_WIDTH - EDGE};
    for (size_t i = 0; i < count; i++) {
        scale.low = fmin(scale.low, rows[i].from_ns + rows[i].ns.low);
        scale.high = fmax(scale.high, rows[i].from_ns + rows[i].ns.high);
    }
    chart_open(out, (int)count * ROW, caption);
    text_printf(out, "<path class=\"rule\" d=\"M%d 0V%d\"/>", scale_place(scale, 0),
                (int)count * ROW);
    for (size_t i = 0; i < count; i++)
        draw_row(&rows[i], scale, (int)i * ROW, unit, arena, out);
    chart_close(out);
}

void chart_gaps(const Result *result, const CaseResult *entry, Unit unit, Text *out)
{
    Arena arena = {0};
    for (size_t i = 0; i < entry->side_count; i++) {
        const Comparison *comparison = explained_comparison(entry, i);
        if (entry->sides[i].causes.count && gap_is_clear(comparison))
            draw(&entry->sides[i].causes, gap_of(entry, comparison),
                 arena_printf(&arena, "The gap, part by part: %s less %s, with 95%% intervals",
                              side_name(result, entry, i, &arena),
                              side_name(result, entry, comparison->first, &arena)),
                 unit, &arena, out);
    }
    arena_release(&arena);
}
