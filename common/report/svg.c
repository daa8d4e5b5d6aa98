/* One stand-alone chart: of every case's headline times, or of a single case as each timer reads
 * it. It paints its own background, so it reads on any page, and it follows the reader's light or
 * dark setting. */
#include "report/report.h"

#include "base/terminal.h"
#include "report/charts.h"
#include "result/comparison.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 760, EDGE = 20, BAR_LEFT = 200, BAR_RIGHT = 610, LINE = 17 };

/* Writes folded lines from `top` down, and gives the top of what follows. */
static int draw_lines(const char *string, const char *style, int top, Text *out)
{
    Text folded = {0};
    text_add_wrapped(&folded, "", string);
    for (char *line = folded.bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        top += LINE;
        draw_text(out, EDGE, top - 4, style, line);
    }
    text_release(&folded);
    return top;
}

static Bars bars_up_to(const Subject *subject, double longest_ns)
{
    return (Bars){*subject, {0, fmax(longest_ns, 1), BAR_LEFT, BAR_RIGHT}, WIDTH, EDGE, true};
}

static int draw_title(const Subject *subject, int top, Text *out)
{
    const CaseResult *entry = subject->entry;
    Arena *arena = subject->arena;
    top = draw_lines(case_title(entry, arena), "bold", top + 8, out);
    for (size_t i = 0; i < entry->side_count; i++) {
        const char *own =
            params_phrase(entry->workload, &entry->sides[i].params, &entry->params, arena);
        if (*own)
            top = draw_lines(arena_printf(arena, "%s: %s", side_name(subject, i), own), "soft", top,
                             out);
    }
    return top + 2;
}

static int draw_verdicts(const Subject *subject, int top, Text *out)
{
    const CaseResult *entry = subject->entry;
    for (size_t i = 0; i < entry->comparison_count; i++) {
        const char *verdict = verdict_sentence(subject, &entry->comparisons[i]);
        const char *compared = compared_sentence(subject, &entry->comparisons[i]);
        top =
            draw_lines(arena_printf(subject->arena, "%s %s", verdict, compared), "soft", top, out);
    }
    return outputs_warning(entry) ? draw_lines(outputs_warning(entry), "bold", top, out) : top;
}

/* `spin` lasts a known time, which is drawn as a line through the bars. */
static int draw_timers(const Subject *subject, int top, Text *out)
{
    const CaseResult *entry = subject->entry;
    double true_ns =
        same_string(entry->workload, "spin") ? params_number(&entry->params, "duration") : 0;
    Bars bars = bars_up_to(subject, fmax(longest_bar_ns(entry, EVERY_CLOCK), true_ns));
    top = draw_title(subject, top, out);
    int bottom = draw_clocks(&bars, top, out), x = scale_place(bars.scale, true_ns);
    if (true_ns > 0) {
        text_printf(out, "<path class=\"whisker\" stroke-dasharray=\"3 3\" d=\"M%d %dV%d\"/>", x,
                    top, bottom - LINE);
        draw_text(out, x, top - 6, "mid", "its true length");
    }
    return draw_verdicts(subject, bottom + 2, out);
}

/* The cases of one workload, from `first` on, which share a scale. Marks them as drawn. */
static int draw_workload(const Subject *whole, size_t first, bool *drawn, int top, Text *out)
{
    const Result *result = whole->result;
    const char *workload = result->cases[first].workload;
    const CaseResult *end = result->cases + result->case_count;
    double longest_ns = 0;
    for (const CaseResult *entry = &result->cases[first]; entry < end; entry++)
        if (same_string(entry->workload, workload))
            longest_ns = fmax(longest_ns, longest_bar_ns(entry, case_headline(entry)));
    Bars bars = bars_up_to(whole, longest_ns);
    text_printf(out, "\n<path class=\"rule\" d=\"M%d %dH%d\"/>", EDGE, top += 8, WIDTH - EDGE);
    for (const CaseResult *entry = &result->cases[first]; entry < end; entry++) {
        if (!same_string(entry->workload, workload))
            continue;
        bars.subject.entry = entry;
        top = draw_title(&bars.subject, top, out);
        if (case_headline(entry) == CLOCK_WALL)
            top = draw_lines("On wall, since there is no device time.", "soft", top, out);
        top = draw_sides(&bars, case_headline(entry), top, out);
        top = draw_verdicts(&bars.subject, top + 2, out);
        drawn[entry - result->cases] = true;
    }
    return draw_axis_from_zero(&bars, top + 6, out);
}

void report_svg(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Subject whole = {result, result->cases, style->unit, style->recorded, .arena = &arena};
    Text body = {0};
    bool single = result->case_count == 1 && longest_bar_ns(result->cases, EVERY_CLOCK) > 0;
    bool *drawn = arena_allocate(&arena, result->case_count, sizeof *drawn);
    int top = draw_lines(
        single
            ? "The same work, as each timer reads it: medians and 95% intervals"
            : "Device time per launch: medians and 95% intervals, on one scale for each workload",
        "bold", 14, &body);
    for (size_t i = 0; i < result->run_count && style->recorded; i++)
        top = draw_lines(source_line(&whole, i), "soft", top, &body);
    if (single)
        top = draw_timers(&whole, top, &body);
    for (size_t i = 0; i < result->case_count && !single; i++)
        if (!drawn[i])
            top = draw_workload(&whole, i, drawn, top, &body);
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
