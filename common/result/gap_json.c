#include "result/gap_json.h"

#include "result/fields.h"
#include "result/json_output.h"

enum { MOST_CAUSES = 256 };

static const char *const STANDING_NAMES[STANDING_COUNT] = {"named",   "measured",  "overlapping",
                                                           "suspect", "ruled out", "not tried"};

static const struct {
    const char *key, *interval_key;
    size_t offset;
} ESTIMATES[] = {
    {"median_ns", "ci_ns", offsetof(Cause, ns)},
    {"alone_ns", "alone_ci_ns", offsetof(Cause, alone_ns)},
    {"ratio_after", "ratio_after_ci", offsetof(Cause, ratio_after)},
    {"own_ratio", "own_ratio_ci", offsetof(Cause, own_ratio)},
};

static json_t *encode_cause(const Cause *cause)
{
    json_t *object = json_pack("{so ss}", "cause", json_text(cause->name), "status",
                               STANDING_NAMES[cause->standing]);
    json_object_set_new(object, "part", json_text(cause->part));
    for (size_t i = 0; i < COUNT_OF(ESTIMATES); i++) {
        const Estimate *value =
            *(const Estimate *const *)((const char *)cause + ESTIMATES[i].offset);
        if (!value || !estimate_is_sane(*value))
            continue;
        json_object_set_new(object, ESTIMATES[i].key, json_measured(value->median));
        json_object_set_new(
            object, ESTIMATES[i].interval_key,
            json_pack("[oo]", json_measured(value->low), json_measured(value->high)));
    }
    json_object_set_new(object, "evidence", json_text(cause->evidence));
    json_object_set_new(object, "change", json_text(cause->change));
    json_object_set_new(object, "detail", json_text(cause->detail));
    json_object_set_new(object, "lines", cause->lines.count ? json_texts(&cause->lines) : NULL);
    json_object_set_new(object, "files", cause->files.count ? json_texts(&cause->files) : NULL);
    return object;
}

json_t *causes_encode(const Causes *causes)
{
    json_t *list = causes->count ? json_array() : NULL;
    for (size_t i = 0; i < causes->count; i++)
        json_array_append_new(list, encode_cause(&causes->items[i]));
    return list;
}

/* A status that this version does not know claims the least. */
static void read_cause(JsonReader *reader, const json_t *object, Cause *cause)
{
    cause->name = get_string(reader, object, "cause", MUST_HAVE);
    size_t standing =
        get_choice(reader, object, "status", MUST_HAVE, STANDING_NAMES, STANDING_COUNT);
    cause->standing = standing < STANDING_COUNT ? (Standing)standing : STANDING_SUSPECT;
    cause->part = get_string(reader, object, "part", MAY_HAVE);
    for (size_t i = 0; i < COUNT_OF(ESTIMATES); i++) {
        if (!get_member(reader, object, ESTIMATES[i].key, JSON_REAL, MAY_HAVE))
            continue;
        Estimate value = get_estimate(reader, object, ESTIMATES[i].key, ESTIMATES[i].interval_key);
        *(const Estimate **)((char *)cause + ESTIMATES[i].offset) =
            arena_copy(reader->arena, &value, sizeof value);
    }
    cause->evidence = get_string(reader, object, "evidence", MAY_HAVE);
    cause->change = get_string(reader, object, "change", MAY_HAVE);
    cause->detail = get_string(reader, object, "detail", MAY_HAVE);
    cause->lines = get_strings(reader, object, "lines");
    cause->files = get_strings(reader, object, "files");
}

Causes causes_decode(JsonReader *reader, const json_t *side)
{
    json_t *list = get_bounded(reader, side, "causes", JSON_ARRAY, MAY_HAVE, MOST_CAUSES);
    Causes causes = {0};
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        read_cause(reader, json_array_get(list, i),
                   ARENA_PUSH(reader->arena, causes.items, causes.count));
        if (reader->failed)
            error_prefix(reader->error, "cause %zu: ", i + 1);
    }
    return causes;
}
