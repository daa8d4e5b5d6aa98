/* The report for a terminal. */
#include "report/report.h"

#include "base/terminal.h"
#include "report/sections.h"

enum { INDENT = 2, NAME_COLUMNS = 11 };

#define BOLD "\033[1m"
static const char *const TONE_COLOURS[TONE_COUNT] = {NULL, "\033[32m", "\033[36m", "\033[33m",
                                                     "\033[31m"};

/* `colour` may be NULL. It ends before the last newline, so that no empty line is painted. */
static void add_painted(Text *out, const char *colour, const char *lead, const char *string)
{
    text_add(out, colour ? colour : "");
    text_add_wrapped(out, lead, string);
    if (colour) {
        out->length--;
        text_add(out, "\033[0m\n");
    }
}

void facts_print(const Facts *facts, size_t indent, bool colour, Text *out)
{
    enum { WIDEST_NAME = 24 };
    for (size_t i = 0; i < facts->count; i++) {
        const Fact *fact = &facts->items[i];
        const char *name = shortened(fact->name, WIDEST_NAME, facts->arena);
        size_t width = terminal_width(name);
        int gap = width < NAME_COLUMNS ? (int)(NAME_COLUMNS - width) + 1 : 1;
        add_painted(out, colour ? TONE_COLOURS[fact->tone] : NULL,
                    label_printf("%*s%s%*s", (int)indent, "", name, gap, "").text, fact->text);
    }
}

void title_print(const char *title, bool colour, Text *out)
{
    Text clean = {0};
    text_add_printable(&clean, title);
    add_painted(out, colour ? BOLD : NULL, "", text_string(&clean));
    text_release(&clean);
}

static void report_case(const Result *result, const CaseResult *entry, const ReportStyle *style,
                        Text *out)
{
    Arena arena = {0};
    title_print(case_title(entry, &arena), style->colour, out);
    Grid grid = case_grid(result, entry, style->unit, &arena);
    grid_print(&grid, INDENT, out);
    Facts facts = case_facts(result, entry, &arena);
    Facts verdicts = verdict_facts(result, entry, style->unit, &arena);
    text_add(out, grid.row_count && facts.count + verdicts.count ? "\n" : "");
    facts_print(&facts, INDENT, style->colour, out);
    facts_print(&verdicts, INDENT, style->colour, out);
    arena_release(&arena);
}

void report_table(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Facts runs = run_facts(result, style->recorded, &arena);
    facts_print(&runs, 0, style->colour, out);
    for (size_t i = 0; i < result->case_count; i++) {
        text_add(out, "\n");
        report_case(result, &result->cases[i], style, out);
    }
    if (result->case_count == 0)
        text_add(out, "\nNo case was measured.\n");

    Facts legend = legend_facts(result, &arena);
    const char *spent = result->run_count == 1 ? time_spent_line(&result->runs[0], &arena) : NULL;
    if (spent)
        facts_add(&legend, "time spent", TONE_PLAIN, spent);
    text_add(out, legend.count ? "\n" : "");
    facts_print(&legend, 0, style->colour, out);
    if (!style->recorded && result->case_count > 1) {
        text_add(out, "\n");
        report_summary(result, style, out);
    }
    sections_print(result, style, out);
    arena_release(&arena);
}

void report_tuning_run(const Result *result, const ReportStyle *style, Text *out)
{
    if (!result->tunings.count || result_status(result) != STATUS_OK) {
        report_table(result, style, out);
        return;
    }
    Arena arena = {0};
    Facts runs = run_facts(result, false, &arena), spent = {.arena = &arena};
    facts_print(&runs, 0, style->colour, out);
    sections_print(result, style, out);
    facts_add(&spent, "time spent", TONE_PLAIN, time_spent_line(result->runs, &arena));
    text_add(out, "\n");
    facts_print(&spent, 0, style->colour, out);
    arena_release(&arena);
}

void report_merged(const Result *result, const ReportStyle *style, Text *out)
{
    if (result->case_count && !result->sharding.same_cases)
        report_summary(result, style, out);
    sections_print(result, style, out);
}
