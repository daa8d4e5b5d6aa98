/* One stand-alone chart of every case's headline times. It paints its own background, so it reads
 * on any page, and it follows the reader's light or dark setting. */
#include "report/report.h"

#include "base/terminal.h"
#include "report/charts.h"
#include "result/comparison.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 760, EDGE = 20, NAME_RIGHT = 136, BAR_LEFT = 144, BAR_RIGHT = 590 };
enum { LINE = 17, BAR_ROW = 20, NAME_COLUMNS = 18 };

/* Writes folded lines from `top` down, and gives the top of what follows. */
static int draw_lines(const char *string, const char *style, int top, Text *out)
{
    Text folded = {0};
    text_add_wrapped(&folded, "", string);
    for (char *line = folded.bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        top += LINE;
        chart_text(out, EDGE, top - 4, style, line);
    }
    text_release(&folded);
    return top;
}

/* Bars beside each other are always of one clock. */
static Clock shared_headline(const CaseResult *entry)
{
    for (size_t i = 0; i < entry->side_count; i++)
        if (entry->sides[i].status == SIDE_OK && side_headline(&entry->sides[i]) != CLOCK_DEVICE)
            return CLOCK_WALL;
    return CLOCK_DEVICE;
}

static int draw_bars(const Result *result, const CaseResult *entry, Unit unit, int top,
                     Arena *arena, Text *out)
{
    Clock clock = shared_headline(entry);
    Scale scale = {0, 1, BAR_LEFT, BAR_RIGHT};
    for (size_t i = 0; i < entry->side_count; i++)
        if (entry->sides[i].status == SIDE_OK && entry->sides[i].clocks[clock].present)
            scale.high = fmax(scale.high, entry->sides[i].clocks[clock].ns.high);
    for (size_t i = 0; i < entry->side_count; i++, top += BAR_ROW) {
        const SideResult *side = &entry->sides[i];
        const Series *series = &side->clocks[clock];
        chart_text(out, NAME_RIGHT, top + 14, "end",
                   shortened(side_name(result, entry, i, arena), NAME_COLUMNS, arena));
        if (side->status != SIDE_OK || !series->present || below_resolution(side, clock)) {
            const char *why = series->present ? "below resolution" : "no time";
            chart_text(out, BAR_LEFT, top + 14, "soft",
                       side->status == SIDE_OK ? why : failure_name(side));
            continue;
        }
        chart_bar(out, scale, top + BAR_ROW / 2, 14, i, series->ns);
        chart_text(out, scale_place(scale, series->ns.high) + 8, top + 14, "",
                   label_printf("%s %s%s", clock_cell(side, clock, unit).text, UNIT_NAMES[unit],
                                clock == CLOCK_WALL ? " (wall)" : "")
                       .text);
    }
    return top;
}

static int draw_case(const Result *result, const CaseResult *entry, Unit unit, int top, Text *out)
{
    Arena arena = {0};
    text_printf(out, "\n<path class=\"rule\" d=\"M%d %dH%d\"/>", EDGE, top + 8, WIDTH - EDGE);
    top = draw_lines(case_title(entry, &arena), "bold", top + 14, out);
    for (size_t i = 0; i < entry->side_count; i++) {
        const char *own =
            params_phrase(entry->workload, &entry->sides[i].params, &entry->params, &arena);
        if (*own)
            top =
                draw_lines(arena_printf(&arena, "%s: %s", side_name(result, entry, i, &arena), own),
                           "soft", top, out);
    }
    top = draw_bars(result, entry, unit, top + 2, &arena, out) + 2;
    for (size_t i = 0; i < entry->comparison_count; i++) {
        const Comparison *comparison = &entry->comparisons[i];
        top = draw_lines(verdict_sentence(result, entry, comparison, &arena), "soft", top, out);
        top = draw_lines(subject_sentence(result, entry, comparison, &arena), "soft", top, out);
    }
    if (outputs_warning(entry))
        top = draw_lines(outputs_warning(entry), "bold", top, out);
    arena_release(&arena);
    return top;
}

void report_svg(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Text body = {0};
    int top = draw_lines("Device time per launch: medians and 95% intervals. Each case has its own "
                         "scale, from zero.",
                         "bold", 14, &body);
    for (size_t i = 0; i < result->run_count && style->recorded; i++)
        top = draw_lines(source_line(result, i, &arena), "soft", top, &body);
    for (size_t i = 0; i < result->case_count; i++)
        top = draw_case(result, &result->cases[i], style->unit, top, &body);
    int height = top + 16;
    text_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" role=\"img\">\n<title>twinbench results</title>\n"
                "<style>\n%ssvg{font-size:12px}.paper{fill:var(--paper);stroke:var(--rule)}\n"
                "</style>\n<rect class=\"paper\" x=\".5\" y=\".5\" width=\"%d\" height=\"%d\" "
                "rx=\"6\"/>\n",
                WIDTH, height, WIDTH, height, CHART_STYLE, WIDTH - 1, height - 1);
    text_append(out, body.bytes, body.length);
    text_add(out, "\n</svg>\n");
    text_release(&body);
    arena_release(&arena);
}
