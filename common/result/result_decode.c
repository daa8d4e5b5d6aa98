#include "result/result_decode.h"

#include "base/redact.h"
#include "result/fields.h"
#include "result/gap_json.h"
#include "result/json_reader.h"
#include "result/program.h"
#include "result/sharding_json.h"
#include "result/steps_json.h"
#include "result/tuning_json.h"

#include <string.h>

static void read_fields(JsonReader *reader, const json_t *object, const StringField *fields,
                        void *record)
{
    for (const StringField *field = fields; field->name; field++)
        *(const char **)((char *)record + field->offset) =
            get_string(reader, object, field->name, field->required ? MUST_HAVE : MAY_HAVE);
}

/* A figure of a shape that this version does not know is ignored, as an unknown field is. */
static Figures read_figures(JsonReader *reader, const json_t *object, const char *key)
{
    json_t *members = get_bounded(reader, object, key, JSON_OBJECT, MAY_HAVE, MOST_NAMES), *value;
    Figures figures = {0};
    const char *name;
    json_object_foreach(members, name, value)
    {
        if (json_is_real(value))
            figures_set(&figures, reader->arena, name, estimate_exact(json_real_value(value)));
        else if (json_object_get(value, "median"))
            figures_set(&figures, reader->arena, name, get_estimate(reader, value, "median", "ci"));
    }
    return figures;
}

static Series read_series(JsonReader *reader, const json_t *object)
{
    Series series = {.present = true, .ns = get_estimate(reader, object, "median_ns", "ci_ns")};
    json_t *samples = get_member(reader, object, "samples_ns", JSON_ARRAY, MAY_HAVE);
    series.count = json_array_size(samples);
    if (series.count)
        series.samples_ns = arena_allocate(reader->arena, series.count, sizeof(double));
    for (size_t i = 0; i < series.count; i++) {
        json_t *sample = json_array_get(samples, i);
        series.samples_ns[i] = json_real_value(sample);
        if (!json_is_real(sample) || !estimate_is_sane(estimate_exact(series.samples_ns[i])))
            REFUSE(reader, "sample %zu is not a time", i + 1);
    }
    return series;
}

static void read_clocks(JsonReader *reader, const json_t *object, SideResult *side)
{
    json_t *clocks = get_member(reader, object, "clocks", JSON_OBJECT, MUST_HAVE);
    for (Clock clock = 0; clock < CLOCK_COUNT && !reader->failed; clock++) {
        json_t *series = get_member(reader, clocks, CLOCK_NAMES[clock], JSON_OBJECT, MAY_HAVE);
        if (!series)
            continue;
        side->clocks[clock] = read_series(reader, series);
        if (reader->failed)
            error_prefix(reader->error, "clock %s: ", CLOCK_NAMES[clock]);
    }
}

static size_t find_target(const Result *result, const char *name)
{
    size_t index = 0;
    while (index < result->target_count && !same_string(result->targets[index].name, name))
        index++;
    return index;
}

static void read_side(JsonReader *reader, const json_t *object, const Result *result,
                      const CaseResult *entry, SideResult *side)
{
    const char *target =
        json_string_value(get_member(reader, object, "target", JSON_STRING, MUST_HAVE));
    side->target = find_target(result, target);
    if (target && side->target == result->target_count)
        REFUSE(reader, "the target \"%s\" is not among the file's targets", target);
    side->status = (SideStatus)get_choice(reader, object, "status", MUST_HAVE, SIDE_STATUS_NAMES,
                                          SIDE_STATUS_COUNT);
    if (side->status == SIDE_STATUS_COUNT) {
        REFUSE(reader, "\"status\" must be ok, wrong, unsupported or failed");
        return;
    }
    side->exit_code = (Status)get_count(reader, object, "exit_code", SIDE_EXIT_CODES[side->status]);
    if (side->exit_code > STATUS_UNDECIDED && side->exit_code != STATUS_INTERRUPTED)
        REFUSE(reader, "\"exit_code\" is not one of twinbench's");
    side->params = get_params(reader, object, "params", &entry->params);
    read_fields(reader, object, SIDE_FIELDS, side);
    side->notes = get_notes(reader, object);
    side->flags = command_redacted(side->flags, reader->arena);
    side->matched = get_choice(reader, object, "matched", MAY_HAVE, MATCHED_NAMES, MATCHED_COUNT) %
                    MATCHED_COUNT;
    side->failure = get_choice(reader, object, "failure", MAY_HAVE, FAILURE_NAMES, FAILURE_COUNT) %
                    FAILURE_COUNT;
    if (side->verification && !side->matched)
        side->matched = strstr(side->verification, "outputs agree") ? MATCHED_TWIN
                        : starts_with(side->verification, "no")     ? MATCHED_NOTHING
                                                                    : MATCHED_REFERENCE;
    side->measuring_ns = get_number(reader, object, "measuring_ns", 0);
    side->launches = get_count(reader, object, "launches", 0);
    side->queues = get_count(reader, object, "queues", 0);
    side->cached = get_flag(reader, object, "cached");
    side->figures = read_figures(reader, object, "figures");
    side->causes = causes_decode(reader, object);
    steps_decode(reader, object, side);
    if (side->status == SIDE_OK)
        read_clocks(reader, object, side);
}

static void read_verdict(JsonReader *reader, const json_t *object, double usual_margin,
                         Comparison *comparison)
{
    comparison->ratio = get_estimate(reader, object, "ratio", "ci");
    comparison->margin = get_number(reader, object, "margin", usual_margin);
    comparison->verdict =
        (Verdict)get_choice(reader, object, "verdict", MUST_HAVE, VERDICT_NAMES, VERDICT_COUNT);
    comparison->blocks = get_count(reader, object, "blocks", 0);
    comparison->separate_runs = get_flag(reader, object, "separate_runs");
    comparison->equal_floors = get_flag(reader, object, "equal_floors");
    comparison->differences = get_strings(reader, object, "differences");
    if (comparison->verdict == VERDICT_COUNT)
        REFUSE(reader, "\"verdict\" must be same, faster, slower or inconclusive");
    if (comparison->margin < 0)
        REFUSE(reader, "\"margin\" is negative");
    if ((comparison->verdict == VERDICT_FASTER && comparison->ratio.median > 1) ||
        (comparison->verdict == VERDICT_SLOWER && comparison->ratio.median < 1))
        REFUSE(reader, "the verdict \"%s\" contradicts the ratio of %g",
               VERDICT_NAMES[comparison->verdict], comparison->ratio.median);
}

/* A comparison on a clock that this version does not know is ignored, as that clock is. So is one
 * of a side that is not ok: there is no ratio for wrong output. */
static void read_comparison(JsonReader *reader, const json_t *object, const Result *result,
                            CaseResult *entry)
{
    Comparison comparison = {
        .first = get_count(reader, object, "first", 0),
        .second = get_count(reader, object, "second", 1),
        .clock = (Clock)get_choice(reader, object, "clock", MUST_HAVE, CLOCK_NAMES, CLOCK_COUNT)};
    if (comparison.first >= entry->side_count || comparison.second >= entry->side_count ||
        comparison.first == comparison.second) {
        REFUSE(reader, "it needs two of the case's sides");
        return;
    }
    const SideResult *a = &entry->sides[comparison.first], *b = &entry->sides[comparison.second];
    if (comparison.clock == CLOCK_COUNT || a->status != SIDE_OK || b->status != SIDE_OK)
        return;
    if (!a->clocks[comparison.clock].present || !b->clocks[comparison.clock].present)
        REFUSE(reader, "it is on the clock %s, which a side lacks", CLOCK_NAMES[comparison.clock]);
    bool on_cpu =
        target_is_cpu(&result->targets[a->target]) || target_is_cpu(&result->targets[b->target]);
    double first_ns = a->clocks[comparison.clock].ns.median;
    read_verdict(reader, object, margin_for(first_ns > 1 ? first_ns : 1, on_cpu ? ON_CPU : ON_GPUS),
                 &comparison);
    *ARENA_PUSH(reader->arena, entry->comparisons, entry->comparison_count) = comparison;
}

static void read_gap(JsonReader *reader, const json_t *list, CaseResult *entry)
{
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *object = json_array_get(list, i);
        GapPart *part = ARENA_PUSH(reader->arena, entry->gap, entry->gap_count);
        read_fields(reader, object, GAP_FIELDS, part);
        part->measured = get_member(reader, object, "median_ns", JSON_REAL, MAY_HAVE) != NULL;
        if (part->measured)
            part->ns = get_estimate(reader, object, "median_ns", "ci_ns");
        if (reader->failed)
            error_prefix(reader->error, "gap part %zu: ", i + 1);
    }
}

static void read_case(JsonReader *reader, const json_t *object, const Result *result,
                      CaseResult *entry)
{
    read_fields(reader, object, CASE_FIELDS, entry);
    entry->params = get_params(reader, object, "params", &(Params){0});
    size_t stop = get_choice(reader, object, "stop", MAY_HAVE, STOP_NAMES, STOP_COUNT);
    entry->stop = stop < STOP_COUNT ? (Stop)stop : STOP_NOT_YET;
    entry->notes = get_notes(reader, object);
    json_t *sides = get_bounded(reader, object, "sides", JSON_ARRAY, MUST_HAVE, MOST_SIDES);
    json_t *comparison = get_member(reader, object, "comparison", JSON_OBJECT, MAY_HAVE);
    read_gap(reader, get_member(reader, object, "gap", JSON_ARRAY, MAY_HAVE), entry);
    for (size_t i = 0; i < json_array_size(sides) && !reader->failed; i++) {
        SideResult *side = ARENA_PUSH(reader->arena, entry->sides, entry->side_count);
        read_side(reader, json_array_get(sides, i), result, entry, side);
        if (reader->failed)
            error_prefix(reader->error, "side %zu: ", i + 1);
    }
    if (reader->failed)
        return;
    json_t *further =
        get_bounded(reader, object, "further_comparisons", JSON_ARRAY, MAY_HAVE, MOST_SIDES);
    if (comparison)
        read_comparison(reader, comparison, result, entry);
    for (size_t i = 0; i < json_array_size(further) && !reader->failed; i++)
        read_comparison(reader, json_array_get(further, i), result, entry);
    if (reader->failed)
        error_prefix(reader->error, "comparison: ");
}

static void read_targets(JsonReader *reader, const json_t *root, Result *result)
{
    json_t *targets = get_bounded(reader, root, "targets", JSON_ARRAY, MUST_HAVE, MOST_NAMES);
    for (size_t i = 0; i < json_array_size(targets) && !reader->failed; i++) {
        const json_t *object = json_array_get(targets, i);
        Target *target = ARENA_PUSH(reader->arena, result->targets, result->target_count);
        read_fields(reader, object, TARGET_FIELDS, target);
        target->l2_bytes = get_number(reader, object, "l2_bytes", 0);
        if (find_target(result, target->name) != i)
            REFUSE(reader, "\"%s\" is listed twice", target->name);
        if (reader->failed)
            error_prefix(reader->error, "target %zu: ", i + 1);
    }
}

Status result_from_tree(json_t *root, Result *result, Error *error)
{
    JsonReader *reader = &(JsonReader){.arena = &result->arena, .error = error};
    Run *run = ARENA_PUSH(reader->arena, result->runs, result->run_count);
    json_t *object = get_member(reader, root, "run", JSON_OBJECT, MAY_HAVE);
    if (object) {
        read_fields(reader, object, RUN_FIELDS, run);
        run->command = command_redacted(run->command, reader->arena);
        run->time_spent = read_figures(reader, object, "time_spent");
    }
    result->interrupted = get_flag(reader, root, "interrupted");
    read_targets(reader, root, result);
    result->sharding = sharding_decode(reader, root);
    result->tunings = tunings_decode(reader, root);
    result->program = program_decode(reader, root);
    json_t *cases = get_member(reader, root, "cases", JSON_ARRAY, MUST_HAVE);
    for (size_t i = 0; i < json_array_size(cases) && !reader->failed; i++) {
        CaseResult *entry = ARENA_PUSH(reader->arena, result->cases, result->case_count);
        read_case(reader, json_array_get(cases, i), result, entry);
        if (reader->failed)
            error_prefix(error, "case %zu: ", i + 1);
        json_array_set_new(cases, i, json_null()); /* the next case reuses its memory */
    }
    return reader->failed ? STATUS_USAGE : STATUS_OK;
}
