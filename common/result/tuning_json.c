/* What `tune` found, in a result file. */
#include "result/json_table.h"

static bool is_timed(const JsonPlace *place)
{
    return candidate_is_timed(place->record);
}

static bool is_finalist(const JsonPlace *place)
{
    return ((const Candidate *)place->record)->ratio.median > 0;
}

/* A status or a clock from a later release is read as the one that claims least. */
static const JsonField CANDIDATE_FIELDS[] = {
    {FIELD(Candidate, settings), .rules = ALWAYS},
    {WORD("status", Candidate, status, CANDIDATE_STATUS_NAMES), .rules = REQUIRED,
     .otherwise = CANDIDATE_ILLEGAL},
    {FIELD(Candidate, message)},
    {WORD("clock", Candidate, clock, CLOCK_NAMES), .rules = REQUIRED, .otherwise = CLOCK_WALL,
     .applies = is_timed},
    {FIELD(Candidate, samples), .rules = ALWAYS, .applies = is_timed},
    {KEYED("median_ns", Candidate, ns), .interval_key = "ci_ns", .rules = REQUIRED,
     .applies = is_timed},
    {FIELD(Candidate, ratio), .interval_key = "ci", .applies = is_timed,
     .is_written = is_finalist}};
static const JsonTable CANDIDATE_TABLE = {TABLE("candidate", Candidate, CANDIDATE_FIELDS)};

static bool has_gain(const JsonPlace *place)
{
    return ((const Tuning *)place->record)->gain.median > 0;
}

static const JsonField GAIN_FIELDS[] = {
    {WORD("start_is", Tuning, start_verdict, VERDICT_NAMES), .rules = REQUIRED},
    {KEYED("ratio", Tuning, gain), .interval_key = "ci", .rules = REQUIRED}};
static const JsonTable GAIN_TABLE = {TABLE("gain", Tuning, GAIN_FIELDS), has_gain};

static json_t *write_best(const JsonPlace *place)
{
    const Candidate *best = tuning_best(place->record);
    return best ? json_params(&best->settings, &(Params){0}) : json_null();
}

static const JsonField TUNING_FIELDS[] = {
    {FIELD(Tuning, target), .rules = REQUIRED},
    {FIELD(Tuning, variant)},
    {"best", AS_PARAMS, ALWAYS | DERIVED, .write = write_best},
    {FIELD(Tuning, start), .rules = ALWAYS},
    {"gain", AS_OBJECT, .table = &GAIN_TABLE},
    {FIELD(Tuning, excluded), .rules = ALWAYS},
    {FIELD(Tuning, untried), .rules = ALWAYS},
    {FIELD(Tuning, verification)},
    {FIELD(Tuning, notes)},
    {LIST("candidates", Tuning, candidates, candidate_count, &CANDIDATE_TABLE), .rules = ALWAYS}};
const JsonTable TUNING_TABLE = {TABLE("\"tuning\", entry", Tuning, TUNING_FIELDS)};
