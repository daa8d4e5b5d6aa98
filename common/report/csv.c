/* The report as CSV: a row for each time and each ratio, with the digits of the result file. */
#include "report/report.h"

#include "report/escape.h"
#include "report/facts.h"
#include "result/comparison.h"

#include <math.h>

static const char HEADER[] =
    "workload,label,params,cache,side,api,device,host,source,status,"
    "quantity,clock,unit,median,low,high,samples,baseline,margin,verdict,differences,note\n";

static void add_field(Text *out, const char *string)
{
    if (string && *string)
        text_add_csv(out, string);
    text_add(out, ",");
}

/* The columns up to `status`, which all of a side's rows share. */
static const char *side_columns(const Result *result, const CaseResult *entry, size_t index,
                                const char *const *sources, Arena *arena)
{
    const SideResult *side = &entry->sides[index];
    const Target *target = &result->targets[side->target];
    const char *fields[] = {entry->workload,
                            entry->label,
                            params_phrase(entry->workload, &side->params, NULL, arena),
                            entry->cache ? entry->cache : "warm",
                            side_name(result, entry, index, arena),
                            target->api,
                            target->device,
                            result->runs[target->run].host,
                            sources[target->run]};
    Text columns = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_field(&columns, fields[i]);
    text_printf(&columns, "%s,", SIDE_STATUS_NAMES[side->status]);
    return text_finish(&columns, arena);
}

static void add_estimate(Text *out, Estimate estimate, bool has_interval)
{
    const double values[] = {estimate.median, estimate.low, estimate.high};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (i == 0 || has_interval)
            text_printf(out, "%.10g", values[i]);
        text_add(out, ",");
    }
}

static void end_row(Text *out, const char *note)
{
    add_field(out, note);
    out->bytes[out->length - 1] = '\n';
}

static void add_side(const SideResult *side, const char *columns, Unit unit, Text *out)
{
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
        end_row(out, below_resolution(side, clock) ? "below resolution" : NULL);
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

static void add_comparison(const Result *result, const CaseResult *entry,
                           const Comparison *comparison, const char *columns, Arena *arena,
                           Text *out)
{
    text_printf(out, "%sratio,%s,,", columns, CLOCK_NAMES[comparison->clock]);
    add_estimate(out, comparison->ratio, comparison->ratio.low < comparison->ratio.high);
    text_add(out, ",");
    add_field(out, side_name(result, entry, comparison->first, arena));
    text_printf(out, "%s,%s,", format_measured(comparison->margin).text,
                VERDICT_NAMES[comparison->verdict]);
    add_field(out, strings_join(&comparison->differences, ", ", arena));
    const char *warning = outputs_warning(entry);
    end_row(out, arena_printf(arena, "%s%s%s%s", comparison->separate_runs ? "Separate runs. " : "",
                              subject_sentence(result, entry, comparison, arena),
                              warning ? " " : "", warning ? warning : ""));
}

static void add_case(const Result *result, const CaseResult *entry, const char *const *sources,
                     Unit unit, Text *out)
{
    Arena arena = {0};
    const char **columns = arena_allocate(&arena, entry->side_count, sizeof *columns);
    for (size_t i = 0; i < entry->side_count; i++) {
        columns[i] = side_columns(result, entry, i, sources, &arena);
        add_side(&entry->sides[i], columns[i], unit, out);
    }
    for (size_t i = 0; i < entry->comparison_count; i++)
        add_comparison(result, entry, &entry->comparisons[i], columns[entry->comparisons[i].second],
                       &arena, out);
    arena_release(&arena);
}

void report_csv(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    const char **sources = arena_allocate(&arena, result->run_count, sizeof *sources);
    for (size_t i = 0; i < result->run_count && style->recorded; i++)
        sources[i] = recorded_line(result, i, &arena);
    text_add(out, HEADER);
    for (size_t i = 0; i < result->case_count; i++)
        add_case(result, &result->cases[i], sources, style->unit, out);
    arena_release(&arena);
}
