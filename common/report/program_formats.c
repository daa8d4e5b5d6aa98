#include "report/program_formats.h"

#include "base/terminal.h"
#include "report/escape.h"
#include "report/html_parts.h"
#include "report/markdown.h"
#include "report/program_charts.h"

enum { KERNELS_IN_A_TERMINAL = 12, KERNELS_ON_A_PAGE = 100 };

static void program_table(const Result *result, const ReportStyle *style, Text *out)
{
    enum { INDENT = 2 };
    Arena arena = {0};
    ProgramReport report = program_report(result, KERNELS_IN_A_TERMINAL, &arena);
    for (size_t i = 0; i < report.answers.count; i++)
        title_print(report.answers.items[i].text, style->colour, out);
    for (const ProgramPart *part = report.parts; part < report.parts + PART_COUNT; part++) {
        if (part_is_empty(part))
            continue;
        text_add(out, "\n");
        title_print(part->title, style->colour, out);
        for (size_t i = 0; i < part->sentences.count; i++)
            text_add_wrapped(out, "  - ", part->sentences.items[i]);
        grid_print(&part->grid, INDENT, out);
        text_add(out, part->grid.row_count && part->facts.count ? "\n" : "");
        facts_print(&part->facts, INDENT, style->colour, out);
    }
    arena_release(&arena);
}

static void program_markdown(const Result *result, const ReportStyle *style, Text *out)
{
    (void)style;
    Arena arena = {0};
    ProgramReport report = program_report(result, KERNELS_ON_A_PAGE, &arena);
    text_add(out, "## twinbench diff\n\n");
    markdown_facts(out, &report.answers);
    for (const ProgramPart *part = report.parts; part < report.parts + PART_COUNT; part++) {
        if (part_is_empty(part))
            continue;
        text_printf(out, "\n### %s\n\n", part->title);
        for (size_t i = 0; i < part->sentences.count; i++) {
            text_add(out, "- ");
            text_add_markdown(out, part->sentences.items[i]);
            text_add(out, "\n");
        }
        markdown_grid(out, &part->grid);
        markdown_facts(out, &part->facts);
    }
    arena_release(&arena);
}

static void add_html_part(const ProgramResult *program, const ProgramReport *report, size_t index,
                          Text *out)
{
    const ProgramPart *part = &report->parts[index];
    html_element(out, "<h2>", part->title, "</h2>\n");
    for (size_t i = 0; i < part->sentences.count; i++)
        html_element(out, i ? "<li>" : "<ul><li>", part->sentences.items[i],
                     i + 1 < part->sentences.count ? "</li>" : "</li></ul>\n");
    if (index == PART_KERNELS)
        chart_kernel_gaps(program, out);
    html_grid(out, &part->grid, index == PART_TIME ? "whole" : NULL);
    html_facts(out, &part->facts);
}

static void program_html(const Result *result, const ReportStyle *style, Text *out)
{
    (void)style;
    Arena arena = {0};
    ProgramReport report = program_report(result, KERNELS_ON_A_PAGE, &arena);
    html_begin(out, "twinbench diff", PROGRAM_CHART_STYLE);
    for (size_t i = 0; i < report.answers.count; i++)
        html_element(out, i ? "<p>" : "<p class=\"answer\"><b>", report.answers.items[i].text,
                     i ? "</p>\n" : "</b></p>\n");
    chart_timelines(result->program, out);
    for (size_t i = 0; i < PART_COUNT; i++)
        if (!part_is_empty(&report.parts[i]))
            add_html_part(result->program, &report, i, out);
    html_end(out);
    arena_release(&arena);
}

Report *report_suited(Report *report, const Result *result)
{
    static Report *const FORMATS[][2] = {{report_table, program_table},
                                         {report_markdown, program_markdown},
                                         {report_html, program_html}};
    for (size_t i = 0; i < COUNT_OF(FORMATS) && result->program; i++)
        if (report == FORMATS[i][0])
            return FORMATS[i][1];
    return report;
}

void report_result(const Result *result, const ReportStyle *style, Text *out)
{
    report_suited(report_table, result)(result, style, out);
}
