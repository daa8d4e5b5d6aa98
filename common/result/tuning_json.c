#include "result/tuning_json.h"

#include "result/json_output.h"
#include "result/result.h"

static const Params NONE = {0};

static json_t *encode_candidate(const Candidate *candidate)
{
    json_t *object = json_pack("{so ss so*}", "settings", json_params(&candidate->settings, &NONE),
                               "status", CANDIDATE_STATUS_NAMES[candidate->status], "message",
                               json_text(candidate->message));
    if (!candidate_is_timed(candidate))
        return object;
    json_object_set_new(object, "clock", json_string(CLOCK_NAMES[candidate->clock]));
    json_object_set_new(object, "samples", json_integer(candidate->samples));
    with_estimate(object, "median_ns", "ci_ns", candidate->ns);
    return candidate->ratio.median > 0 ? with_estimate(object, "ratio", "ci", candidate->ratio)
                                       : object;
}

static json_t *encode_tuning(const Tuning *tuning)
{
    const Candidate *best = tuning_best(tuning);
    json_t *candidates = json_array(), *gain = NULL;
    for (size_t i = 0; i < tuning->candidate_count; i++)
        json_array_append_new(candidates, encode_candidate(&tuning->candidates[i]));
    if (tuning->gain.median > 0)
        gain = with_estimate(json_pack("{ss}", "start_is", VERDICT_NAMES[tuning->start_verdict]),
                             "ratio", "ci", tuning->gain);
    return with_notes(json_pack("{so so* so so so* sI sI so* so}", "target",
                                json_text(tuning->target), "variant", json_text(tuning->variant),
                                "best", best ? json_params(&best->settings, &NONE) : json_null(),
                                "start", json_params(&tuning->start, &NONE), "gain", gain,
                                "excluded", (json_int_t)tuning->excluded, "untried",
                                (json_int_t)tuning->untried, "verification",
                                json_text(tuning->verification), "candidates", candidates),
                      &tuning->notes);
}

void tunings_encode(const Tunings *tunings, json_t *root)
{
    json_t *list = tunings->count ? json_array() : NULL;
    for (size_t i = 0; i < tunings->count; i++)
        json_array_append_new(list, encode_tuning(&tunings->items[i]));
    json_object_set_new(root, "tuning", list);
}

/* A status or a clock from a later release is read as the one that claims least. */
static Candidate read_candidate(JsonReader *reader, const json_t *object)
{
    size_t status = get_choice(reader, object, "status", MUST_HAVE, CANDIDATE_STATUS_NAMES,
                               CANDIDATE_STATUS_COUNT);
    Candidate candidate = {get_params(reader, object, "settings", &NONE),
                           status < CANDIDATE_STATUS_COUNT ? (CandidateStatus)status
                                                           : CANDIDATE_ILLEGAL,
                           .message = get_string(reader, object, "message", MAY_HAVE)};
    if (!candidate_is_timed(&candidate))
        return candidate;
    size_t clock = get_choice(reader, object, "clock", MUST_HAVE, CLOCK_NAMES, CLOCK_COUNT);
    candidate.clock = clock < CLOCK_COUNT ? (Clock)clock : CLOCK_WALL;
    candidate.samples = get_count(reader, object, "samples", 0);
    candidate.ns = get_estimate(reader, object, "median_ns", "ci_ns");
    if (json_object_get(object, "ratio"))
        candidate.ratio = get_estimate(reader, object, "ratio", "ci");
    return candidate;
}

static Tuning read_tuning(JsonReader *reader, const json_t *object)
{
    Tuning tuning = {get_string(reader, object, "target", MUST_HAVE),
                     get_string(reader, object, "variant", MAY_HAVE),
                     get_params(reader, object, "start", &NONE),
                     .excluded = get_count(reader, object, "excluded", 0),
                     .untried = get_count(reader, object, "untried", 0),
                     .verification = get_string(reader, object, "verification", MAY_HAVE),
                     .notes = get_notes(reader, object)};
    json_t *gain = get_member(reader, object, "gain", JSON_OBJECT, MAY_HAVE);
    json_t *list = get_member(reader, object, "candidates", JSON_ARRAY, MAY_HAVE);
    if (gain) {
        size_t verdict =
            get_choice(reader, gain, "start_is", MUST_HAVE, VERDICT_NAMES, VERDICT_COUNT);
        tuning.start_verdict = verdict < VERDICT_COUNT ? (Verdict)verdict : VERDICT_INCONCLUSIVE;
        tuning.gain = get_estimate(reader, gain, "ratio", "ci");
    }
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        *ARENA_PUSH(reader->arena, tuning.candidates, tuning.candidate_count) =
            read_candidate(reader, json_array_get(list, i));
        if (reader->failed)
            error_prefix(reader->error, "candidate %zu: ", i + 1);
    }
    return tuning;
}

Tunings tunings_decode(JsonReader *reader, const json_t *root)
{
    Tunings tunings = {0};
    json_t *list = get_member(reader, root, "tuning", JSON_ARRAY, MAY_HAVE);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        *ARENA_PUSH(reader->arena, tunings.items, tunings.count) =
            read_tuning(reader, json_array_get(list, i));
        if (reader->failed)
            error_prefix(reader->error, "\"tuning\", entry %zu: ", i + 1);
    }
    return tunings;
}
