/* The report as CSV: a row for each time and each ratio, with the digits of the result file. */
#include "report/report.h"

#include "result/comparison.h"

#include <math.h>
#include <string.h>

static const char HEADER[] =
    "workload,label,params,cache,side,api,device,host,source,status,"
    "quantity,clock,unit,median,low,high,samples,baseline,margin,verdict,differences,note\n";

/* Quoted, on one line, and with a ' before whatever a spreadsheet would take for a formula. */
static void add_field(Text *out, const char *string)
{
    if (string && *string) {
        Text clean = {0};
        text_add_lines(&clean, string, " ");
        char first = clean.bytes[strspn(clean.bytes, " ")], *rest = clean.bytes;
        text_add(out, first && strchr("=+-@", first) ? "\"'" : "\"");
        for (const char *piece; (piece = strsep(&rest, "\""));)
            text_printf(out, "%s%s", piece, rest ? "\"\"" : "\"");
        text_release(&clean);
    }
    text_add(out, ",");
}

/* The columns up to `status`, which all of a side's rows share. */
static const char *side_columns(const Subject *subject, size_t index)
{
    const CaseResult *entry = subject->entry;
    const SideResult *side = &entry->sides[index];
    const Target *target = side_target(subject, index);
    const char *fields[] = {
        entry->workload,
        entry->label,
        params_phrase(entry->workload, &side->params, NULL, subject->arena),
        case_cache(entry),
        side_name(subject, index),
        target->api,
        target->device,
        subject->result->runs[target->run].host,
        subject->recorded ? recorded_line(subject->result, target->run, subject->arena) : NULL};
    Text columns = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_field(&columns, fields[i]);
    text_printf(&columns, "%s,", SIDE_STATUS_NAMES[side->status]);
    return text_finish(&columns, subject->arena);
}

static void add_estimate(Text *out, Estimate estimate, bool has_interval)
{
    text_printf(out, has_interval ? "%.10g,%.10g,%.10g," : "%.10g,,,", estimate.median,
                estimate.low, estimate.high);
}

static void end_row(Text *out, const char *note)
{
    add_field(out, note);
    out->bytes[out->length - 1] = '\n';
}

static void add_side(const Subject *subject, size_t index, Text *out)
{
    const SideResult *side = &subject->entry->sides[index];
    const char *columns = side_columns(subject, index);
    const char *warning = side_can_be_judged(side) ? NULL : PARTIAL_TIME;
    Unit unit = subject->unit;
    if (side->status != SIDE_OK) {
        text_printf(out, "%s,,,,,,,,,,,", columns);
        end_row(out, side->message);
        return;
    }
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        const Series *series = &side->clocks[clock];
        if (!series->present)
            continue;
        text_printf(out, "%stime,%s,%s,", columns, CLOCK_NAMES[clock], UNIT_NAMES[unit]);
        Estimate ns = {series->ns.median, fmax(series->ns.low, 0), series->ns.high};
        if (ns.median > 0)
            add_estimate(out, estimate_scale(ns, 1 / unit_in_ns(unit)),
                         series->count > 1 || ns.low < ns.high);
        else
            text_add(out, ",,,");
        text_printf(out, "%zu,,,,,", series->count);
        end_row(out, below_resolution(side, clock) ? "below resolution" : warning);
    }
    for (const StepResult *step = side->steps; step < side->steps + side->step_count; step++) {
        if (!step->timed)
            continue;
        text_printf(out, "%sstep,%s,%s,", columns, CLOCK_NAMES[CLOCK_DEVICE], UNIT_NAMES[unit]);
        add_estimate(out, estimate_scale(step->ns, 1 / unit_in_ns(unit)), true);
        text_add(out, ",,,,,");
        end_row(out, step->name);
    }
}

static void add_comparison(const Subject *subject, const Comparison *comparison, Text *out)
{
    Arena *arena = subject->arena;
    text_printf(out, "%sratio,%s,,", side_columns(subject, comparison->second),
                CLOCK_NAMES[comparison->clock]);
    add_estimate(out, comparison->ratio, comparison->ratio.low < comparison->ratio.high);
    text_add(out, ",");
    add_field(out, side_name(subject, comparison->first));
    text_printf(out, "%.7g,%s,", comparison->margin, VERDICT_NAMES[comparison->verdict]);
    add_field(out, strings_join(&comparison->differences, ", ", arena));
    const char *warning = outputs_warning(subject->entry);
    end_row(out, arena_printf(arena, "%s%s%s%s", comparison->separate_runs ? "Separate runs. " : "",
                              compared_sentence(subject, comparison), warning ? " " : "",
                              warning ? warning : ""));
}

void report_csv(const Result *result, const ReportStyle *style, Text *out)
{
    text_add(out, HEADER);
    for (size_t i = 0; i < result->case_count; i++) {
        Arena arena = {0};
        Subject subject = {result, &result->cases[i], style->unit, style->recorded, &arena};
        for (size_t j = 0; j < subject.entry->side_count; j++)
            add_side(&subject, j, out);
        for (size_t j = 0; j < subject.entry->comparison_count; j++)
            add_comparison(&subject, &subject.entry->comparisons[j], out);
        arena_release(&arena);
    }
}
