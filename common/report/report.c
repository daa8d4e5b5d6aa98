/* The outline of each report that is a document. */
#include "report/report.h"

#include "report/charts.h"
#include "report/sections.h"
#include "result/comparison.h"

static const char METHOD[] =
    "Outputs are checked before any time is shown. Within one run the sides alternate in blocks, "
    "and a ratio is the second side's time over the first's, on one clock. A ratio across separate "
    "runs combines two independent intervals.";

/* "4 comparisons: 3 slower, 1 same. 1 side has no time." */
static const char *tally_sentence(const Result *result, Arena *arena)
{
    static const Verdict ORDER[] = {VERDICT_SLOWER, VERDICT_FASTER, VERDICT_SAME,
                                    VERDICT_INCONCLUSIVE};
    size_t verdicts[VERDICT_COUNT] = {0}, total = 0, untimed = 0, warned = 0;
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        for (size_t j = 0; j < entry->comparison_count; j++, total++)
            verdicts[entry->comparisons[j].verdict]++;
        for (size_t j = 0; j < entry->side_count; j++)
            untimed += entry->sides[j].status != SIDE_OK;
        warned += outputs_warning(entry) != NULL;
    }
    Strings counts = {0};
    for (const Verdict *each = ORDER; each < ORDER + COUNT_OF(ORDER); each++)
        if (verdicts[*each])
            strings_printf(&counts, arena, "%zu %s", verdicts[*each], VERDICT_NAMES[*each]);
    Text text = {0};
    if (total)
        text_printf(&text, "%zu comparison%s: %s.", total, total == 1 ? "" : "s",
                    strings_join(&counts, ", ", arena));
    else
        text_add(&text, "No two sides were compared.");
    if (untimed)
        text_printf(&text, " %zu side%s no time.", untimed, untimed == 1 ? " has" : "s have");
    if (warned)
        text_printf(&text, " The outputs differ in %zu case%s.", warned, warned == 1 ? "" : "s");
    return text_finish(&text, arena);
}

static void describe_overview(Document *document, const Subject *whole)
{
    const Result *result = whole->result;
    Document *overview =
        document_section(document, (Heading){.rank = RANK_FIRST, .terminal = TERMINAL_NOTHING});
    for (size_t i = 0; i < result->run_count && whole->recorded; i++)
        document_text(overview, source_line(whole, i));
    if (result->interrupted || sharding_problems(&result->sharding))
        facts_add(document_facts(overview), "incomplete", TONE_DOUBT, "Some cases are missing.");
    if (result->case_count)
        document_answer(overview, tally_sentence(result, whole->arena));
    document_chart(overview, (Chart){draw_overview, whole, OVERVIEW_STYLE, .is_wide = true});
    document_chart(document_part(overview, "Sweeps"), (Chart){draw_sweeps, .subject = whole});
}

static void describe_machines(Document *document, const Subject *whole)
{
    const Result *result = whole->result;
    Document *machines = document_part(document, "Machine and method");
    machines->heading.rank = RANK_LAST;
    add_run_facts(document_facts(machines), whole);
    Document *method = document_section(machines, (Heading){.terminal = TERMINAL_NOTHING});
    Facts *commands = document_facts(method);
    for (size_t i = 0; i < result->run_count; i++) {
        Label name =
            result->run_count > 1 ? label_printf("command %zu", i + 1) : (Label){"command"};
        if (result->runs[i].command)
            facts_add(commands, name.text, TONE_PLAIN, "%s", result->runs[i].command);
    }
    document_text(method, METHOD);
}

static void describe_case(Document *cases, const Bars *bars, size_t index)
{
    const Subject *subject = &bars->subject;
    Heading heading = {case_title(subject->entry, subject->arena),
                       .anchor = arena_string(subject->arena, case_anchor(index).text)};
    Document *section = document_section(cases, heading);
    document_chart(section, (Chart){draw_case, .subject = bars});
    add_case_table(document_table(section), subject);
    Facts *facts = document_facts(section);
    add_case_facts(facts, subject);
    Facts *verdicts = document_facts(document_section(section, (Heading){.rank = RANK_FIRST}));
    verdicts->runs_on = facts->count > 0;
    add_verdicts(verdicts, subject);
    document_chart(
        document_section(section, (Heading){"The other clocks' samples", .is_folded = true}),
        (Chart){draw_other_samples, .subject = subject});
}

static void describe_run(Document *document, const Subject *whole)
{
    size_t count = whole->result->case_count;
    describe_overview(document, whole);
    describe_machines(document, whole);
    Document *cases = document_part(document, "Cases");
    const Bars *bars = bars_of_cases(whole);
    for (size_t i = 0; i < count; i++)
        describe_case(cases, &bars[i], i);
    if (count == 0)
        document_text(cases, "No case was measured.");
    Document *meanings = document_part(document, "What the numbers include");
    meanings->heading.rank = RANK_LAST;
    Facts *legend = document_facts(meanings);
    add_legend(legend, whole);
    add_time_spent(legend, whole);
    if (!whole->recorded && count > 1)
        describe_summary(document, whole);
    describe_tunings(document, whole);
    describe_shards(document, whole);
}

/* The finals' own tables are left to `report`, unless something in them went wrong. */
static void describe_tuning_run(Document *document, const Subject *whole)
{
    if (!whole->result->tunings.count || result_status(whole->result) != STATUS_OK) {
        describe_run(document, whole);
        return;
    }
    add_run_facts(document_facts(document), whole);
    describe_tunings(document, whole);
    add_time_spent(document_facts(document), whole);
}

static void describe_merged(Document *document, const Subject *whole)
{
    if (whole->result->case_count && !whole->result->sharding.same_cases)
        describe_summary(document, whole);
    describe_tunings(document, whole);
    describe_shards(document, whole);
}

static void write_report(Describe *describe, const Result *result, const ReportStyle *style,
                         Text *out)
{
    Arena arena = {0};
    Subject whole = {result,          NULL,   style->unit,
                     style->recorded, &arena, .is_brief = style->format == FORMAT_TERMINAL};
    Document *document =
        document_new(result->program ? "twinbench diff" : "twinbench results", &arena);
    describe(document, &whole);
    document_render(document, style->format, style->colour, out);
    arena_release(&arena);
}

void report_result(const Result *result, const ReportStyle *style, Text *out)
{
    write_report(result->program ? describe_program : describe_run, result, style, out);
}

void report_summary(const Result *result, const ReportStyle *style, Text *out)
{
    write_report(describe_summary, result, style, out);
}

void report_fft_table(const Result *result, const ReportStyle *style, Text *out)
{
    write_report(describe_ffts, result, style, out);
}

void report_tuning_run(const Result *result, const ReportStyle *style, Text *out)
{
    write_report(describe_tuning_run, result, style, out);
}

void report_merged(const Result *result, const ReportStyle *style, Text *out)
{
    write_report(describe_merged, result, style, out);
}
