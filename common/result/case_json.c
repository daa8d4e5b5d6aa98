/* A case in a result file, with its sides and comparisons. */
#include "result/fields.h"
#include "result/steps.h"

#include <math.h>

enum { MOST_CAUSES = 256 };

static const char *const MATCHED_NAMES[MATCHED_COUNT] = {NULL, "nothing", "reference", "twin"};
static const char *const FAILURE_NAMES[FAILURE_COUNT] = {NULL, "timeout", "fft library"};
static const char *const STANDING_NAMES[] = {"named",   "measured",  "overlapping",
                                             "suspect", "ruled out", "not tried"};

static bool is_saved(const Series *series)
{
    return series->present && estimate_is_sane(series->ns);
}

static void write_samples(Json *json, const Series *series)
{
    json_t *list = json_array();
    for (size_t i = 0; i < series->count; i++)
        if (estimate_is_sane(estimate_exact(series->samples_ns[i])))
            json_array_append_new(list, json_measured(series->samples_ns[i]));
    json_put(json, "samples_ns", list, ALWAYS);
}

static void read_samples(Json *json, Series *series)
{
    const json_t *list = json_get(json, "samples_ns", JSON_ARRAY, OPTIONAL);
    series->present = true;
    series->count = json_array_size(list);
    if (series->count)
        series->samples_ns = arena_allocate(json->arena, series->count, sizeof(double));
    for (size_t i = 0; i < series->count; i++) {
        const json_t *sample = json_array_get(list, i);
        series->samples_ns[i] = json_real_value(sample);
        REFUSE_IF(json,
                  !json_is_real(sample) || !estimate_is_sane(estimate_exact(series->samples_ns[i])),
                  "sample %zu is not a time", i + 1);
    }
}

static void series_fields(Json *json, void *record)
{
    Series *series = record;
    field_estimate(json, "median_ns", "ci_ns", &series->ns, REQUIRED);
    if (json->mode == WRITING)
        write_samples(json, series);
    else
        read_samples(json, series);
}

static void clock_fields(Json *json, void *record)
{
    Series *clocks = record;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        if (json->mode == READING || is_saved(&clocks[clock]))
            field_object(json, CLOCK_NAMES[clock],
                         label_printf("clock %s", CLOCK_NAMES[clock]).text, series_fields,
                         &clocks[clock], OPTIONAL);
}

static void step_fields(Json *json, void *record)
{
    StepResult *step = record;
    FIELD(json, step, name, REQUIRED);
    FIELD(json, step, launches, ALWAYS);
    if (json->mode == READING)
        step->timed = json_has(json, "median_ns");
    if (!step->timed || !estimate_is_sane(step->ns) || !estimate_is_sane(step->net))
        return;
    field_estimate(json, "median_ns", "ci_ns", &step->ns, REQUIRED);
    field_estimate(json, "net_ns", "net_ci_ns", &step->net, REQUIRED);
}

static void field_optional_estimate(Json *json, const char *key, const char *interval_key,
                                    const Estimate **estimate)
{
    if (json->mode == READING && json_has(json, key))
        *estimate = arena_allocate(json->arena, 1, sizeof **estimate);
    if (*estimate)
        field_estimate(json, key, interval_key, (Estimate *)*estimate, OPTIONAL);
}

static void cause_fields(Json *json, void *record)
{
    Cause *cause = record;
    field_text(json, "cause", &cause->name, REQUIRED);
    FIELD_WORD(json, "status", &cause->standing, STANDING_NAMES, STANDING_SUSPECT, REQUIRED);
    FIELD(json, cause, part, OPTIONAL);
    field_optional_estimate(json, "median_ns", "ci_ns", &cause->ns);
    field_optional_estimate(json, "alone_ns", "alone_ci_ns", &cause->alone_ns);
    field_optional_estimate(json, "ratio_after", "ratio_after_ci", &cause->ratio_after);
    field_optional_estimate(json, "own_ratio", "own_ratio_ci", &cause->own_ratio);
    FIELD(json, cause, evidence, OPTIONAL);
    FIELD(json, cause, change, OPTIONAL);
    FIELD(json, cause, detail, OPTIONAL);
    FIELD(json, cause, lines, OPTIONAL);
    FIELD(json, cause, files, OPTIONAL);
    FIELD(json, cause, side, OPTIONAL);
    field_flag(json, "fix", &cause->is_fix, OPTIONAL);
    FIELD(json, cause, trade, OPTIONAL);
    FIELD(json, cause, in_words, OPTIONAL);
    FIELD(json, cause, patch, OPTIONAL);
}

void field_causes(Json *json, const char *key, Causes *causes, unsigned rules)
{
    FIELD_LIST(json, key, "cause", cause_fields, causes->items, causes->count, MOST_CAUSES, rules);
}

static void field_target(Json *json, size_t *target)
{
    const char *name = json->mode == WRITING ? json->result->targets[*target].name : NULL;
    field_text(json, "target", &name, REQUIRED);
    if (json->mode == READING)
        *target = target_named(json->result, name);
    REFUSE_IF(json, *target == json->result->target_count,
              "the target \"%s\" is not among the file's targets", name);
}

static void field_exit_code(Json *json, SideResult *side)
{
    static const Status USUAL[SIDE_STATUS_COUNT] = {STATUS_OK, STATUS_CHECK, STATUS_UNAVAILABLE,
                                                    STATUS_FAILED};
    if (json->mode == READING)
        side->exit_code = USUAL[side->status];
    if (json->mode == READING || side->exit_code != USUAL[side->status])
        FIELD(json, side, exit_code, ALWAYS);
    REFUSE_IF(json, side->exit_code > STATUS_UNDECIDED && side->exit_code != STATUS_INTERRUPTED,
              "\"exit_code\" is not one of twinbench's");
}

/* A side that loses a clock as it is written says so. */
static void field_side_notes(Json *json, SideResult *side)
{
    Notes written = {0};
    notes_append(&written, json->arena, &side->notes);
    for (Clock clock = 0; side->status == SIDE_OK && clock < CLOCK_COUNT; clock++)
        if (side->clocks[clock].present && !is_saved(&side->clocks[clock]))
            notes_add(&written, json->arena, NOTE_REMARK, "clock-not-a-number",
                      "A clock that was not a number is left out.");
    field_notes(json, "notes", json->mode == WRITING ? &written : &side->notes, OPTIONAL);
}

static void side_fields(Json *json, void *record)
{
    SideResult *side = record;
    field_target(json, &side->target);
    FIELD_WORD(json, "status", &side->status, SIDE_STATUS_NAMES, NO_OTHER_WORD, REQUIRED);
    field_exit_code(json, side);
    if (json->mode == READING || !params_equal(&side->params, &json->entry->params))
        field_params_over(json, "params", &side->params, &json->entry->params, OPTIONAL);
    FIELD(json, side, message, OPTIONAL);
    FIELD(json, side, launch, OPTIONAL);
    FIELD(json, side, items, OPTIONAL);
    FIELD(json, side, group, OPTIONAL);
    FIELD(json, side, witness, OPTIONAL);
    FIELD(json, side, library, OPTIONAL);
    FIELD(json, side, plan, OPTIONAL);
    FIELD(json, side, code, OPTIONAL);
    FIELD(json, side, math, OPTIONAL);
    FIELD(json, side, rounding, OPTIONAL);
    FIELD(json, side, flags, COMMAND);
    FIELD(json, side, precision, OPTIONAL);
    FIELD(json, side, verification, OPTIONAL);
    FIELD_WORD(json, "matched", &side->matched, MATCHED_NAMES, MATCHED_NOTHING, OPTIONAL);
    FIELD(json, side, disturbed, OPTIONAL);
    FIELD(json, side, others_share, OPTIONAL);
    FIELD(json, side, cause, OPTIONAL);
    FIELD_WORD(json, "failure", &side->failure, FAILURE_NAMES, FAILURE_OTHER, OPTIONAL);
    FIELD(json, side, variant, OPTIONAL);
    field_side_notes(json, side);
    FIELD(json, side, measuring_ns, ALWAYS);
    FIELD(json, side, launches, OPTIONAL);
    FIELD(json, side, queues, OPTIONAL);
    FIELD(json, side, cached, OPTIONAL);
    FIELD(json, side, figures, OPTIONAL);
    FIELD(json, side, causes, OPTIONAL);
    FIELD_LIST(json, "steps", "step", step_fields, side->steps, side->step_count, MOST_NAMES,
               OPTIONAL);
    if (json->mode == WRITING && side_host_rate(side) != HOST_UNKNOWN)
        json_put(json, "host_bound", json_boolean(side_host_rate(side) == HOST_BOUND), ALWAYS);
    if (side->status == SIDE_OK)
        field_object(json, "clocks", NULL, clock_fields, side->clocks, REQUIRED);
}

static void step_gap_fields(Json *json, void *record)
{
    StepGap *gap = record;
    FIELD(json, gap, name, OPTIONAL);
    field_estimate(json, "gap_ns", "ci_ns", &gap->ns, OPTIONAL);
    if (isfinite(gap->share))
        FIELD(json, gap, share, ALWAYS);
}

static bool names_two_sides(const CaseResult *entry, const Comparison *comparison)
{
    return comparison->first < entry->side_count && comparison->second < entry->side_count &&
           comparison->first != comparison->second;
}

/* A comparison on a clock that this version does not know is ignored, as that clock is. So is one
 * of a side that is not ok: there is no ratio for wrong output. */
static bool has_ratio(const CaseResult *entry, const Comparison *comparison)
{
    return names_two_sides(entry, comparison) && comparison->clock < CLOCK_COUNT &&
           entry->sides[comparison->first].status == SIDE_OK &&
           entry->sides[comparison->second].status == SIDE_OK;
}

static bool has_both_clocks(const CaseResult *entry, const Comparison *comparison)
{
    return is_saved(&entry->sides[comparison->first].clocks[comparison->clock]) &&
           is_saved(&entry->sides[comparison->second].clocks[comparison->clock]);
}

/* Checks a comparison that has been read, and adds it to the case. */
static void accept_comparison(Json *json, Comparison comparison)
{
    CaseResult *entry = json->entry;
    const Target *targets = json->result->targets;
    const SideResult *a = &entry->sides[comparison.first], *b = &entry->sides[comparison.second];
    bool on_cpu = target_is_cpu(&targets[a->target]) || target_is_cpu(&targets[b->target]);
    if (!json_has(json, "margin"))
        comparison.margin =
            margin_for(fmax(a->clocks[comparison.clock].ns.median, 1), on_cpu ? ON_CPU : ON_GPUS);
    REFUSE_IF(json, !has_both_clocks(entry, &comparison),
              "it is on the clock %s, which a side lacks", CLOCK_NAMES[comparison.clock]);
    REFUSE_IF(json, comparison.margin < 0, "\"margin\" is negative");
    REFUSE_IF(json,
              (comparison.verdict == VERDICT_FASTER && comparison.ratio.median > 1) ||
                  (comparison.verdict == VERDICT_SLOWER && comparison.ratio.median < 1),
              "the verdict \"%s\" contradicts the ratio of %g", VERDICT_NAMES[comparison.verdict],
              comparison.ratio.median);
    *ARENA_PUSH(json->arena, entry->comparisons, entry->comparison_count) = comparison;
}

static void comparison_fields(Json *json, void *record)
{
    const CaseResult *entry = json->entry;
    Comparison *pair = json->mode == WRITING ? record : &(Comparison){.second = 1};
    if (json->mode == WRITING &&
        !(has_ratio(entry, pair) && has_both_clocks(entry, pair) && estimate_is_sane(pair->ratio)))
        return;
    if (json->mode == READING || pair->first != 0 || pair->second != 1) {
        FIELD(json, pair, first, ALWAYS);
        FIELD(json, pair, second, ALWAYS);
    }
    FIELD_WORD(json, "clock", &pair->clock, CLOCK_NAMES, CLOCK_COUNT, REQUIRED);
    REFUSE_IF(json, !names_two_sides(entry, pair), "it needs two of the case's sides");
    if (!has_ratio(entry, pair))
        return;
    field_estimate(json, "ratio", "ci", &pair->ratio, REQUIRED);
    FIELD(json, pair, margin, ALWAYS);
    FIELD_WORD(json, "verdict", &pair->verdict, VERDICT_NAMES, NO_OTHER_WORD, REQUIRED);
    FIELD(json, pair, blocks, OPTIONAL);
    FIELD(json, pair, separate_runs, OPTIONAL);
    FIELD(json, pair, equal_floors, OPTIONAL);
    FIELD(json, pair, differences, ALWAYS);
    if (json->mode == READING)
        accept_comparison(json, *pair);
    if (json->mode == WRITING) {
        StepGaps gaps = step_gaps(entry, pair, json->arena);
        FIELD_LIST(json, "steps", "step", step_gap_fields, gaps.items, gaps.count, NO_LIMIT,
                   OPTIONAL);
    }
}

static void total_fields(Json *json, void *record)
{
    Cause *total = record;
    field_text(json, "cause", &total->name, REQUIRED);
    FIELD(json, total, detail, OPTIONAL);
    field_optional_estimate(json, "median_ns", "ci_ns", &total->ns);
}

/* The gap is the sum of the second side's causes. */
static void field_gap(Json *json, Causes *causes)
{
    Causes totals = json->mode == WRITING ? gap_totals(causes, json->arena) : (Causes){0};
    FIELD_LIST(json, "gap", "gap part", total_fields, totals.items, totals.count, NO_LIMIT,
               OPTIONAL);
    if (json->mode == READING && !causes->count)
        *causes = upgrade_gap(totals);
}

void case_fields(Json *json, void *record)
{
    CaseResult *entry = json->entry = record;
    FIELD(json, entry, workload, REQUIRED);
    FIELD(json, entry, file, OPTIONAL);
    FIELD(json, entry, label, OPTIONAL);
    FIELD(json, entry, cache, OPTIONAL);
    FIELD(json, entry, node, OPTIONAL);
    FIELD(json, entry, params, ALWAYS);
    FIELD_WORD(json, "stop", &entry->stop, STOP_NAMES, STOP_NOT_YET, OPTIONAL);
    FIELD(json, entry, notes, OPTIONAL);
    FIELD_LIST(json, "sides", "side", side_fields, entry->sides, entry->side_count, MOST_SIDES,
               REQUIRED);
    if (json->mode != READING && !entry->comparison_count)
        return;
    Comparison *further = entry->comparison_count ? entry->comparisons + 1 : NULL;
    size_t further_count = entry->comparison_count ? entry->comparison_count - 1 : 0;
    field_object(json, "comparison", "comparison", comparison_fields, entry->comparisons, OPTIONAL);
    FIELD_LIST(json, "further_comparisons", "further comparison", comparison_fields, further,
               further_count, MOST_SIDES, OPTIONAL);
    if (entry->comparison_count)
        field_gap(json, &entry->sides[entry->comparisons->second].causes);
}
