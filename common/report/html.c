/* The report as one page: the pictures of the whole result first, and then each case. */
#include "report/report.h"

#include "report/charts.h"
#include "report/gap.h"
#include "report/html_parts.h"
#include "report/overview.h"
#include "report/sections.h"

static const char METHOD[] =
    "<p>Outputs are checked before any time is shown. Within one run the sides alternate in "
    "blocks, and a ratio is the second side's time over the first's, on one clock. A ratio across "
    "separate runs combines two independent intervals.</p>\n";

/* With many cases, a browser lays out only those in view. */
enum { MANY_CASES = 100 };
static const char LAZY_STYLE[] = "section,.row{content-visibility:auto}"
                                 "section{contain-intrinsic-size:auto 48rem}"
                                 ".row{contain-intrinsic-size:auto 1.5rem}\n";

/* Puts markup around what a chart drew, unless it drew nothing, and releases that. */
static void add_if_drawn(Text *out, const char *open, Text *drawn, const char *close)
{
    if (drawn->length)
        text_printf(out, "%s%s%s", open, drawn->bytes, close);
    text_release(drawn);
}

static void add_sections(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    ReportSections sections = result_sections(result, style->unit, &arena);
    for (size_t i = 0; i < sections.count; i++) {
        const ReportSection *section = &sections.items[i];
        html_element(out, "<h2>", section->title, "</h2>\n");
        html_facts(out, &section->answer);
        html_grid(out, &section->grid, NULL);
        html_facts(out, &section->facts);
    }
    arena_release(&arena);
}

static void add_sweeps(const Result *result, const ReportStyle *style, Text *out)
{
    Text charts = {0};
    chart_sweeps(result, style->unit, &charts);
    add_if_drawn(out, "<h2>Sweeps</h2>\n<div class=\"charts\">", &charts, "</div>\n");
}

static void add_other_samples(const Result *result, const CaseResult *entry, Unit unit, Text *out)
{
    Text charts = {0};
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        if (clock != case_headline(entry))
            chart_samples(result, entry, clock, unit, &charts);
    add_if_drawn(out, "<details><summary>The other clocks' samples</summary><div class=\"charts\">",
                 &charts, "</div></details>");
}

static void add_case(const Result *result, size_t index, Scale scale, Unit unit, Text *out)
{
    Arena arena = {0};
    const CaseResult *entry = &result->cases[index];
    Grid grid = case_grid(result, entry, unit, &arena);
    Facts facts = case_facts(result, entry, &arena);
    Facts verdicts = verdict_facts(result, entry, unit, &arena);
    html_element(out, label_printf("<section id=\"case-%zu\"><h3>", index + 1).text,
                 case_title(entry, &arena), "</h3>\n");
    html_facts(out, &verdicts);
    text_add(out, "<div class=\"charts\">");
    chart_gaps(result, entry, unit, out);
    chart_clocks(result, entry, scale, unit, out);
    chart_samples(result, entry, case_headline(entry), unit, out);
    text_add(out, "</div>");
    html_grid(out, &grid, CLOCK_NAMES[case_headline(entry)]);
    html_facts(out, &facts);
    add_other_samples(result, entry, unit, out);
    text_add(out, "</section>\n");
    arena_release(&arena);
}

static void add_cases(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    const Scale *scales = scales_among_alike(result, &arena);
    text_add(out, result->case_count ? "<h2>Cases</h2>\n" : "");
    for (size_t i = 0; i < result->case_count; i++)
        add_case(result, i, scales[i], style->unit, out);
    arena_release(&arena);
}

static void add_method(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Facts runs = run_facts(result, style->recorded, &arena), legend = legend_facts(result, &arena);
    for (size_t i = 0; i < result->run_count; i++)
        if (result->runs[i].command)
            facts_add(&runs,
                      result->run_count > 1 ? arena_printf(&arena, "command %zu", i + 1)
                                            : "command",
                      TONE_PLAIN, result->runs[i].command);
    text_add(out, "<h2>Machine and method</h2>\n");
    html_facts(out, &runs);
    text_add(out, METHOD);
    html_facts(out, &legend);
    arena_release(&arena);
}

/* In the order of the page. Each writes its own heading, and nothing if it has nothing to show. */
static Report *const PARTS[] = {
    html_overview, add_sweeps, add_sections, add_cases, add_method,
};

void report_html(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    html_begin(out, "twinbench results",
               arena_printf(&arena, "%s%s", OVERVIEW_STYLE,
                            result->case_count > MANY_CASES ? LAZY_STYLE : ""));
    for (size_t i = 0; i < result->run_count && style->recorded; i++)
        html_element(out, "<p class=\"source\">", source_line(result, i, &arena), "</p>\n");
    if (result->interrupted || sharding_problems(&result->sharding))
        text_add(out, "<p class=\"doubt\"><b>Incomplete:</b> some cases are missing.</p>\n");
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        PARTS[i](result, style, out);
    html_end(out);
    arena_release(&arena);
}
