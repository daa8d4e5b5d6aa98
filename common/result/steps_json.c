#include "result/steps_json.h"

#include "result/fields.h"
#include "result/json_output.h"
#include "result/steps.h"

#include <math.h>

enum { MOST_NAMED_STEPS = 1024 };

void steps_encode(const SideResult *side, json_t *object)
{
    json_t *list = side->step_count ? json_array() : NULL;
    for (const StepResult *step = side->steps; step < side->steps + side->step_count; step++) {
        json_t *encoded = json_pack("{so sI}", "name", json_text(step->name), "launches",
                                    (json_int_t)step->launches);
        if (step->timed && estimate_is_sane(step->ns) && estimate_is_sane(step->net)) {
            with_estimate(encoded, "median_ns", "ci_ns", step->ns);
            with_estimate(encoded, "net_ns", "net_ci_ns", step->net);
        }
        json_array_append_new(list, encoded);
    }
    json_object_set_new(object, "steps", list);
    if (side_host_rate(side) != HOST_UNKNOWN)
        json_object_set_new(object, "host_bound", json_boolean(side_host_rate(side) == HOST_BOUND));
}

void step_gaps_encode(const CaseResult *entry, const Comparison *comparison, json_t *object)
{
    Arena arena = {0};
    StepGaps gaps = step_gaps(entry, comparison, &arena);
    json_t *list = gaps.count ? json_array() : NULL;
    for (const StepGap *gap = gaps.items; gap < gaps.items + gaps.count; gap++) {
        json_t *encoded = with_estimate(json_pack("{so}", "name", json_text(gap->name)), "gap_ns",
                                        "ci_ns", gap->ns);
        json_object_set_new(encoded, "share",
                            isfinite(gap->share) ? json_measured(gap->share) : NULL);
        json_array_append_new(list, encoded);
    }
    json_object_set_new(object, "steps", list);
    arena_release(&arena);
}

void steps_decode(JsonReader *reader, const json_t *object, SideResult *side)
{
    const json_t *list =
        get_bounded(reader, object, "steps", JSON_ARRAY, MAY_HAVE, MOST_NAMED_STEPS);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *encoded = json_array_get(list, i);
        StepResult *step = ARENA_PUSH(reader->arena, side->steps, side->step_count);
        step->name = get_string(reader, encoded, "name", MUST_HAVE);
        step->launches = get_count(reader, encoded, "launches", 0);
        step->timed = json_object_get(encoded, "median_ns") != NULL;
        if (step->timed) {
            step->ns = get_estimate(reader, encoded, "median_ns", "ci_ns");
            step->net = get_estimate(reader, encoded, "net_ns", "net_ci_ns");
        }
        if (reader->failed)
            error_prefix(reader->error, "step %zu: ", i + 1);
    }
}
