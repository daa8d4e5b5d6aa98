/* The report as one page, with no script and nothing to fetch. */
#include "report/report.h"

#include "report/charts.h"
#include "report/escape.h"
#include "result/comparison.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"color-scheme\" content=\"light dark\">\n"
    "<title>twinbench results</title>\n<style>\n";

static const char PAGE_STYLE[] =
    "body{font:15px/1.45 system-ui,'Segoe UI',Helvetica,Arial,sans-serif;color:var(--ink);"
    "background:var(--paper);max-width:64rem;margin:0 auto;padding:1rem;overflow-wrap:anywhere}\n"
    "h1{font-size:1.6rem;margin:.5rem 0}h2{font-size:1.25rem;margin:2.2rem 0 .6rem}\n"
    "h3{font-size:1rem;margin:0 0 .6rem}p{margin:.2rem 0}a{color:inherit}\n"
    ".source,figcaption,dt,.verdicts small{color:var(--soft)}\n"
    ".verdicts{list-style:none;margin:0;padding:0}.verdicts small{display:block}\n"
    ".verdicts li{padding:.55rem .8rem;margin:.4rem 0;background:var(--panel);border-radius:6px}\n"
    ".verdicts p{display:grid;grid-template-columns:8.5rem 1fr;margin-top:.3rem}\n"
    ".verdicts a{font-weight:600}b{color:var(--tone)}\n"
    ".good{--tone:var(--s2)}.finding{--tone:var(--s0)}.doubt{--tone:var(--s4)}"
    ".bad{--tone:var(--s1)}\n"
    "section{border-top:1px solid var(--rule);padding:1rem 0}\n"
    ".many section{content-visibility:auto;contain-intrinsic-size:auto 48rem}\n"
    ".charts{display:grid;gap:1rem 2.5rem;margin:.8rem 0;"
    "grid-template-columns:repeat(auto-fill,minmax(min(100%,22rem),1fr))}\n"
    "figure{margin:0}figcaption{font-size:.85rem;margin-bottom:.3rem}figure svg{width:100%}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.15rem 0 .15rem 1.6rem;text-align:right;white-space:nowrap;"
    "border-bottom:1px solid var(--rule)}\n"
    "th:first-child{text-align:left;padding-left:0}tbody th{font-weight:400}\n"
    "dl{display:grid;grid-template-columns:6.5rem 1fr;gap:.1rem .8rem;margin:.6rem 0}\n"
    "dt{grid-column:1}dd{grid-column:2;margin:0;white-space:pre-wrap;min-width:0}\n"
    "dt.doubt,dt.bad{color:var(--tone);font-weight:600}\n"
    "@media(max-width:30rem){body{font-size:14px;padding:.7rem}.verdicts p{display:block}"
    ".verdicts b{display:block}th,td{padding-left:.8rem}dl{grid-template-columns:4.6rem 1fr}}\n";

static const char METHOD[] =
    "<p>Outputs are checked before any time is shown. Within one run the sides alternate in "
    "blocks, "
    "and a ratio is the second side's time over the first's, on one clock. A ratio across separate "
    "runs combines two independent intervals.</p>\n";

static const char *const TONE_CLASSES[TONE_COUNT] = {"plain", "good", "finding", "doubt", "bad"};

static void add_element(Text *out, const char *open, const char *string, const char *close)
{
    text_add(out, open);
    text_add_markup(out, string);
    text_add(out, close);
}

static void add_facts(const Facts *facts, Text *out)
{
    text_add(out, facts->count ? "<dl>" : "");
    for (size_t i = 0; i < facts->count; i++) {
        const Fact *fact = &facts->items[i];
        if (*fact->name)
            add_element(out, label_printf("<dt class=\"%s\">", TONE_CLASSES[fact->tone]).text,
                        fact->name, "</dt>");
        add_element(out, "<dd>", fact->text, "</dd>");
    }
    text_add(out, facts->count ? "</dl>\n" : "");
}

static void add_grid(const Grid *grid, Text *out)
{
    if (grid->row_count == 0)
        return;
    text_add(out, "<div class=\"scroll\"><table><thead>");
    for (size_t row = 0; row < grid->row_count; row++) {
        text_add(out, "<tr>");
        for (size_t i = 0; i < grid->rows[row].count; i++)
            add_element(out, row && i ? "<td>" : "<th>", grid->rows[row].items[i],
                        row && i ? "</td>" : "</th>");
        text_add(out, row ? "</tr>" : "</tr></thead><tbody>");
    }
    text_add(out, "</tbody></table></div>\n");
}

/* `about` may be NULL. */
static void add_summary(Text *out, Tone tone, const char *word, const char *text, const char *about)
{
    text_printf(out, "<p class=\"%s\"><b>%s</b><span>", TONE_CLASSES[tone], word);
    text_add_markup(out, text);
    if (about)
        add_element(out, "<small>", about, "</small>");
    text_add(out, "</span></p>");
}

/* A side that no ratio speaks for gets a line of its own. */
static void add_lone_side(const Result *result, const CaseResult *entry, size_t index, Unit unit,
                          Arena *arena, Text *out)
{
    const SideResult *side = &entry->sides[index];
    const char *name = side_name(result, entry, index, arena);
    Clock clock = side_headline(side);
    if (side->status != SIDE_OK)
        add_summary(out, side->status == SIDE_UNSUPPORTED ? TONE_DOUBT : TONE_BAD,
                    failure_name(side),
                    arena_printf(arena, "%s has no time, and so no ratio.", name), NULL);
    else if (entry->comparison_count == 0 && side->clocks[clock].present)
        add_summary(
            out, TONE_PLAIN, "not compared",
            below_resolution(side, clock)
                ? arena_printf(arena, "%s is below resolution on %s.", name, CLOCK_NAMES[clock])
                : arena_printf(arena, "%s takes %s %s on %s.", name,
                               clock_cell(side, clock, unit).text, UNIT_NAMES[unit],
                               CLOCK_NAMES[clock]),
            NULL);
}

static void add_verdicts(const Result *result, size_t index, Unit unit, Text *out)
{
    static const char *const WORDS[VERDICT_COUNT] = {"? inconclusive", "= same", "\u25bc faster",
                                                     "\u25b2 slower"};
    Arena arena = {0};
    const CaseResult *entry = &result->cases[index];
    add_element(out, label_printf("<li><a href=\"#case-%zu\">", index + 1).text,
                case_title(entry, &arena), "</a>");
    for (size_t i = 0; i < entry->comparison_count; i++) {
        const Comparison *comparison = &entry->comparisons[i];
        add_summary(out, verdict_tone(comparison->verdict), WORDS[comparison->verdict],
                    ratio_sentence(result, entry, comparison, &arena),
                    subject_sentence(result, entry, comparison, &arena));
    }
    if (outputs_warning(entry))
        add_summary(out, TONE_BAD, "! outputs differ", outputs_warning(entry), NULL);
    for (size_t i = 0; i < entry->side_count; i++)
        add_lone_side(result, entry, i, unit, &arena, out);
    text_add(out, "</li>\n");
    arena_release(&arena);
}

static void add_case(const Result *result, size_t index, Unit unit, Text *out)
{
    Arena arena = {0};
    const CaseResult *entry = &result->cases[index];
    add_element(out, label_printf("<section id=\"case-%zu\"><h3>", index + 1).text,
                case_title(entry, &arena), "</h3>\n");
    Grid grid = case_grid(result, entry, unit, &arena);
    Facts facts = case_facts(result, entry, &arena);
    Facts verdicts = verdict_facts(result, entry, unit, &arena);
    add_grid(&grid, out);
    text_add(out, "<div class=\"charts\">");
    chart_clocks(result, entry, unit, out);
    chart_samples(result, entry, unit, out);
    text_add(out, "</div>");
    add_facts(&verdicts, out);
    add_facts(&facts, out);
    text_add(out, "</section>\n");
    arena_release(&arena);
}

static void add_sweeps(const Result *result, Unit unit, Text *out)
{
    Text charts = {0};
    chart_sweeps(result, unit, &charts);
    if (charts.length)
        text_printf(out, "<h2>Sweeps</h2>\n<div class=\"charts\">%s</div>\n", charts.bytes);
    text_release(&charts);
}

static void add_method(const Result *result, bool recorded, Arena *arena, Text *out)
{
    Facts runs = run_facts(result, recorded, arena), legend = legend_facts(result, arena);
    for (size_t i = 0; i < result->run_count; i++)
        if (result->runs[i].command)
            facts_add(&runs,
                      result->run_count > 1 ? arena_printf(arena, "command %zu", i + 1) : "command",
                      TONE_PLAIN, result->runs[i].command);
    text_add(out, "<h2>Machine and method</h2>\n");
    add_facts(&runs, out);
    text_add(out, METHOD);
    add_facts(&legend, out);
}

void report_html(const Result *result, const ReportStyle *style, Text *out)
{
    enum { MANY_CASES = 100 }; /* past this, a browser lays out only the cases in view */
    Arena arena = {0};
    text_printf(out, "%s%s%s</style></head>\n<body%s>\n<h1>twinbench results</h1>\n", HEAD,
                CHART_STYLE, PAGE_STYLE, result->case_count > MANY_CASES ? " class=\"many\"" : "");
    for (size_t i = 0; i < result->run_count && style->recorded; i++)
        add_element(out, "<p class=\"source\">", source_line(result, i, &arena), "</p>\n");
    if (result->interrupted)
        text_add(out, "<p class=\"doubt\"><b>Interrupted:</b> some cases are missing.</p>\n");
    text_add(out, "<h2>Verdicts</h2>\n<ul class=\"verdicts\">\n");
    for (size_t i = 0; i < result->case_count; i++)
        add_verdicts(result, i, style->unit, out);
    text_add(out, result->case_count ? "</ul>\n<h2>Cases</h2>\n"
                                     : "<li>No case was measured.</li></ul>\n");
    for (size_t i = 0; i < result->case_count; i++)
        add_case(result, i, style->unit, out);
    add_sweeps(result, style->unit, out);
    add_method(result, style->recorded, &arena, out);
    text_add(out, "</body></html>\n");
    arena_release(&arena);
}
