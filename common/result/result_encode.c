/* A result as JSON. Whatever is written here, result_decode accepts: a number that the format
 * cannot hold is left out with a note, and never costs the rest. */
#include "result/result_file.h"

#include "result/fields.h"
#include "result/gap_json.h"
#include "result/json_output.h"
#include "result/program.h"
#include "result/sharding_json.h"
#include "result/steps_json.h"
#include "result/tuning_json.h"

#include <math.h>
#include <stdlib.h>

#define PUT json_object_set_new

static json_t *with_fields(json_t *object, const StringField *fields, const void *record)
{
    for (const StringField *field = fields; field->name; field++) {
        const char *value = *(const char *const *)((const char *)record + field->offset);
        PUT(object, field->name, json_text(!value && field->required ? "unknown" : value));
    }
    return object;
}

static bool needs_all_digits(const Params *params)
{
    for (const Param *param = params->items; param < params->items + params->count; param++)
        if (strtod(label_printf("%.15g", param->number).text, NULL) != param->number &&
            !(param->number == floor(param->number) && fabs(param->number) < 0x1p63))
            return true;
    return false;
}

static json_t *encode_figures(const Figures *figures)
{
    json_t *object = figures->count ? json_object() : NULL;
    for (const Figure *figure = figures->items; figure < figures->items + figures->count; figure++)
        if (figure->value.low == figure->value.high)
            PUT(object, figure->name, json_measured(figure->value.median));
        else if (estimate_is_sane(figure->value))
            PUT(object, figure->name, with_estimate(json_object(), "median", "ci", figure->value));
    return object;
}

static bool is_saved(const SideResult *side, Clock clock)
{
    return side->status == SIDE_OK && side->clocks[clock].present &&
           estimate_is_sane(side->clocks[clock].ns);
}

static json_t *encode_series(const Series *series)
{
    json_t *object = with_estimate(json_object(), "median_ns", "ci_ns", series->ns);
    json_t *samples = json_array();
    for (size_t i = 0; i < series->count; i++)
        if (estimate_is_sane(estimate_exact(series->samples_ns[i])))
            json_array_append_new(samples, json_measured(series->samples_ns[i]));
    PUT(object, "samples_ns", samples);
    return object;
}

static json_t *encode_side(const Result *result, const CaseResult *entry, const SideResult *side)
{
    json_t *object = json_pack("{so ss}", "target", json_text(result->targets[side->target].name),
                               "status", SIDE_STATUS_NAMES[side->status]);
    if (side->exit_code != SIDE_EXIT_CODES[side->status])
        PUT(object, "exit_code", json_integer(side->exit_code));
    if (!params_equal(&side->params, &entry->params))
        PUT(object, "params", json_params(&side->params, &entry->params));
    with_fields(object, SIDE_FIELDS, side);
    PUT(object, "matched", json_string(MATCHED_NAMES[side->matched]));
    PUT(object, "failure", json_string(FAILURE_NAMES[side->failure]));
    Arena arena = {0};
    Notes notes = {0};
    notes_append(&notes, &arena, &side->notes);
    json_t *clocks = side->status ? NULL : json_object();
    for (Clock clock = 0; clocks && clock < CLOCK_COUNT; clock++)
        if (is_saved(side, clock))
            PUT(clocks, CLOCK_NAMES[clock], encode_series(&side->clocks[clock]));
        else if (side->clocks[clock].present)
            notes_add(&notes, &arena, NOTE_REMARK, "clock-not-a-number",
                      "A clock that was not a number is left out.");
    with_notes(object, &notes);
    arena_release(&arena);
    PUT(object, "measuring_ns",
        json_measured(isfinite(side->measuring_ns) ? side->measuring_ns : 0));
    PUT(object, "launches", side->launches ? json_integer(side->launches) : NULL);
    PUT(object, "queues", side->queues ? json_integer(side->queues) : NULL);
    PUT(object, "cached", side->cached ? json_true() : NULL);
    PUT(object, "figures", encode_figures(&side->figures));
    PUT(object, "causes", causes_encode(&side->causes));
    steps_encode(side, object);
    PUT(object, "clocks", clocks);
    return object;
}

static json_t *encode_comparison(const CaseResult *entry, const Comparison *comparison)
{
    if (!is_saved(&entry->sides[comparison->first], comparison->clock) ||
        !is_saved(&entry->sides[comparison->second], comparison->clock) ||
        !estimate_is_sane(comparison->ratio))
        return NULL;
    json_t *object = json_object();
    if (comparison->first != 0 || comparison->second != 1) {
        PUT(object, "first", json_exact((double)comparison->first));
        PUT(object, "second", json_exact((double)comparison->second));
    }
    PUT(object, "clock", json_string(CLOCK_NAMES[comparison->clock]));
    with_estimate(object, "ratio", "ci", comparison->ratio);
    PUT(object, "margin", json_measured(comparison->margin));
    PUT(object, "verdict", json_string(VERDICT_NAMES[comparison->verdict]));
    PUT(object, "blocks", comparison->blocks ? json_exact((double)comparison->blocks) : NULL);
    PUT(object, "separate_runs", comparison->separate_runs ? json_true() : NULL);
    PUT(object, "equal_floors", comparison->equal_floors ? json_true() : NULL);
    PUT(object, "differences", json_texts(&comparison->differences));
    step_gaps_encode(entry, comparison, object);
    return object;
}

static json_t *encode_case(const Result *result, const CaseResult *entry)
{
    json_t *object = with_fields(json_object(), CASE_FIELDS, entry), *sides = json_array();
    json_t *further = entry->comparison_count > 1 ? json_array() : NULL;
    json_t *gap = entry->gap_count ? json_array() : NULL;
    PUT(object, "params", json_params(&entry->params, &(Params){0}));
    PUT(object, "stop", json_string(STOP_NAMES[entry->stop]));
    with_notes(object, &entry->notes);
    for (size_t i = 0; i < entry->side_count; i++)
        json_array_append_new(sides, encode_side(result, entry, &entry->sides[i]));
    PUT(object, "sides", sides);
    if (entry->comparison_count)
        PUT(object, "comparison", encode_comparison(entry, entry->comparisons));
    for (size_t i = 1; i < entry->comparison_count; i++)
        json_array_append_new(further, encode_comparison(entry, &entry->comparisons[i]));
    PUT(object, "further_comparisons", further);
    for (const GapPart *part = entry->gap; part < entry->gap + entry->gap_count; part++) {
        json_t *encoded = with_fields(json_object(), GAP_FIELDS, part);
        if (part->measured && estimate_is_sane(part->ns))
            with_estimate(encoded, "median_ns", "ci_ns", part->ns);
        json_array_append_new(gap, encoded);
    }
    PUT(object, "gap", gap);
    return object;
}

void result_encode(const Result *result, Text *json)
{
    json_t *head = json_pack("{si}", "format", RESULT_FORMAT), *targets = json_array();
    if (result->run_count) {
        json_t *run = with_fields(json_object(), RUN_FIELDS, result->runs);
        PUT(run, "time_spent", encode_figures(&result->runs->time_spent));
        PUT(head, "run", run);
    }
    PUT(head, "interrupted", result->interrupted ? json_true() : NULL);
    for (size_t i = 0; i < result->target_count; i++) {
        const Target *target = &result->targets[i];
        json_t *encoded = with_fields(json_object(), TARGET_FIELDS, target);
        PUT(encoded, "l2_bytes", target->l2_bytes > 0 ? json_exact(target->l2_bytes) : NULL);
        json_array_append_new(targets, encoded);
    }
    PUT(head, "targets", targets);
    sharding_encode(&result->sharding, head);
    tunings_encode(&result->tunings, head);
    PUT(head, "program", program_encode(result->program));
    json_list_open(json, head, "cases");
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        bool all_digits = needs_all_digits(&entry->params);
        for (size_t j = 0; j < entry->side_count; j++)
            all_digits |= needs_all_digits(&entry->sides[j].params);
        json_list_add(json, encode_case(result, entry), all_digits);
    }
    json_list_close(json);
}
