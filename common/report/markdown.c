/* The report as GitHub-flavoured Markdown. */
#include "report/report.h"

#include "report/escape.h"
#include "report/markdown.h"
#include "report/sections.h"

#include <string.h>

void markdown_facts(Text *out, const Facts *facts)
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

void markdown_grid(Text *out, const Grid *grid)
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
    markdown_grid(out, &grid);
    markdown_facts(out, &verdicts);
    markdown_facts(out, &facts);
    arena_release(&arena);
}

static void add_section(const ReportSection *section, Text *out)
{
    text_add(out, "\n### ");
    text_add_markdown(out, section->title);
    text_add(out, "\n\n");
    markdown_facts(out, &section->answer);
    text_add(out, section->answer.count ? "\n" : "");
    markdown_grid(out, &section->grid);
    markdown_facts(out, &section->facts);
}

void report_markdown(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Facts runs = run_facts(result, style->recorded, &arena), legend = legend_facts(result, &arena);
    text_add(out, "## twinbench results\n\n");
    markdown_facts(out, &runs);
    for (size_t i = 0; i < result->case_count; i++)
        add_case(result, &result->cases[i], style->unit, out);
    text_add(out, result->case_count ? "" : "\nNo case was measured.\n");
    ReportSections sections = result_sections(result, style->unit, &arena);
    for (size_t i = 0; i < sections.count; i++)
        add_section(&sections.items[i], out);
    text_add(out, legend.count ? "\n### What the numbers include\n\n" : "");
    markdown_facts(out, &legend);
    arena_release(&arena);
}
