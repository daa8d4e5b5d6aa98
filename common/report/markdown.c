/* The report as GitHub-flavoured Markdown. */
#include "report/report.h"

#include "report/escape.h"
#include "report/facts.h"

#include <string.h>

static void add_facts(const Facts *facts, Text *out)
{
    for (size_t i = 0; i < facts->count; i++) {
        const Fact *fact = &facts->items[i];
        if (*fact->name) {
            text_add(out, "- **");
            text_add_markdown(out, fact->name);
            text_add(out, "** ");
        } else {
            out->length--; /* at the start of a line, a name could open a list or a rule */
            text_add(out, "<br>");
        }
        size_t first_line = strcspn(fact->text, "\n");
        text_add_markdown(out, arena_copy(facts->arena, fact->text, first_line));
        if (fact->text[first_line] && fact->text[first_line + 1]) {
            text_add(out, "\n\n        "); /* a log becomes a block of code inside the item */
            text_add_lines(out, fact->text + first_line + 1, "\n        ");
        }
        text_add(out, "\n");
    }
}

static void add_grid(const Grid *grid, Text *out)
{
    for (size_t row = 0; row < grid->row_count; row++) {
        for (size_t i = 0; i < grid->rows[row].count; i++) {
            text_add(out, "| ");
            text_add_markdown(out, grid->rows[row].items[i]);
            text_add(out, " ");
        }
        text_add(out, "|\n");
        for (size_t i = 0; row == 0 && i <= grid->rows[0].count; i++)
            text_add(out, i == 0 ? "|:--" : i < grid->rows[0].count ? "|--:" : "|\n");
    }
    text_add(out, grid->row_count ? "\n" : "");
}

static void add_case(const Result *result, const CaseResult *entry, Unit unit, Text *out)
{
    Arena arena = {0};
    text_add(out, "\n### ");
    text_add_markdown(out, case_title(entry, &arena));
    text_add(out, "\n\n");
    Grid grid = case_grid(result, entry, unit, &arena);
    Facts facts = case_facts(result, entry, &arena);
    Facts verdicts = verdict_facts(result, entry, unit, &arena);
    add_grid(&grid, out);
    add_facts(&verdicts, out);
    add_facts(&facts, out);
    arena_release(&arena);
}

void report_markdown(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Facts runs = run_facts(result, style->recorded, &arena), legend = legend_facts(result, &arena);
    text_add(out, "## twinbench results\n\n");
    add_facts(&runs, out);
    for (size_t i = 0; i < result->case_count; i++)
        add_case(result, &result->cases[i], style->unit, out);
    text_add(out, result->case_count ? "" : "\nNo case was measured.\n");
    text_add(out, legend.count ? "\n### What the numbers include\n\n" : "");
    add_facts(&legend, out);
    arena_release(&arena);
}
