/* Result files as wholes: their top level, and reading and writing them. */
#include "result/result_file.h"

#include "base/files.h"
#include "base/parallel.h"
#include "result/fields.h"
#include "result/program.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PARSING = JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES };

static void run_fields(Json *json, void *record)
{
    Run *run = record;
    FIELD(json, run, version, OPTIONAL);
    FIELD(json, run, commit, OPTIONAL);
    FIELD(json, run, build, OPTIONAL);
    FIELD(json, run, date, OPTIONAL);
    FIELD(json, run, command, COMMAND);
    FIELD(json, run, host, OPTIONAL);
    FIELD(json, run, cpu, OPTIONAL);
    FIELD(json, run, system, OPTIONAL);
    FIELD(json, run, time_spent, OPTIONAL);
}

static void target_fields(Json *json, void *record)
{
    Target *target = record;
    FIELD(json, target, name, REQUIRED);
    FIELD(json, target, api, REQUIRED);
    FIELD(json, target, device, REQUIRED);
    FIELD(json, target, kind, OPTIONAL);
    FIELD(json, target, identity, OPTIONAL);
    FIELD(json, target, driver, OPTIONAL);
    FIELD(json, target, toolkit, OPTIONAL);
    FIELD(json, target, l2_bytes, OPTIONAL);
    REFUSE_IF(json, target_named(json->result, target->name) + 1 != json->result->target_count,
              "\"%s\" is listed twice", target->name);
}

static void shard_fields(Json *json, void *record)
{
    Shard *shard = record;
    FIELD(json, shard, index, ALWAYS);
    FIELD(json, shard, count, OPTIONAL);
    FIELD(json, shard, cases, ALWAYS);
    FIELD(json, shard, plan, OPTIONAL);
    FIELD(json, shard, node, OPTIONAL);
    REFUSE_IF(json, shard->index >= shard->count || shard->count > MOST_SHARDS,
              "\"shard\" must have an index below its count, of at most %d", MOST_SHARDS);
}

static void merged_fields(Json *json, void *record)
{
    MergedShard *shard = record;
    FIELD(json, shard, index, ALWAYS);
    FIELD(json, shard, node, OPTIONAL);
    FIELD(json, shard, devices, ALWAYS);
    FIELD(json, shard, problem, OPTIONAL);
}

/* A status or a clock from a later release is read as the one that claims least. */
static void candidate_fields(Json *json, void *record)
{
    Candidate *candidate = record;
    FIELD(json, candidate, settings, ALWAYS);
    FIELD_WORD(json, "status", &candidate->status, CANDIDATE_STATUS_NAMES, CANDIDATE_ILLEGAL,
               REQUIRED);
    FIELD(json, candidate, message, OPTIONAL);
    if (!candidate_is_timed(candidate))
        return;
    FIELD_WORD(json, "clock", &candidate->clock, CLOCK_NAMES, CLOCK_WALL, REQUIRED);
    FIELD(json, candidate, samples, ALWAYS);
    field_estimate(json, "median_ns", "ci_ns", &candidate->ns, REQUIRED);
    if (json->mode == READING || candidate->ratio.median > 0)
        field_estimate(json, "ratio", "ci", &candidate->ratio, OPTIONAL);
}

static void gain_fields(Json *json, void *record)
{
    Tuning *tuning = record;
    FIELD_WORD(json, "start_is", &tuning->start_verdict, VERDICT_NAMES, VERDICT_INCONCLUSIVE,
               REQUIRED);
    field_estimate(json, "ratio", "ci", &tuning->gain, REQUIRED);
}

static void tuning_fields(Json *json, void *record)
{
    Tuning *tuning = record;
    const Candidate *best = tuning_best(tuning);
    FIELD(json, tuning, target, REQUIRED);
    FIELD(json, tuning, variant, OPTIONAL);
    if (json->mode == WRITING && best)
        field_params(json, "best", (Params *)&best->settings, ALWAYS);
    else if (json->mode == WRITING)
        json_put(json, "best", json_null(), ALWAYS);
    FIELD(json, tuning, start, ALWAYS);
    if (json->mode == READING || tuning->gain.median > 0)
        field_object(json, "gain", "gain", gain_fields, tuning, OPTIONAL);
    FIELD(json, tuning, excluded, ALWAYS);
    FIELD(json, tuning, untried, ALWAYS);
    FIELD(json, tuning, verification, OPTIONAL);
    FIELD(json, tuning, notes, OPTIONAL);
    FIELD_LIST(json, "candidates", "candidate", candidate_fields, tuning->candidates,
               tuning->candidate_count, NO_LIMIT, ALWAYS);
}

/* All but the cases, which are written and read one at a time. */
static void result_fields(Json *json, void *record)
{
    Result *result = record;
    Sharding *sharding = &result->sharding;
    if (json->mode == READING)
        (void)ARENA_PUSH(json->arena, result->runs, result->run_count);
    if (result->runs)
        field_object(json, "run", "run", run_fields, result->runs, ALWAYS);
    FIELD(json, result, interrupted, OPTIONAL);
    FIELD_LIST(json, "targets", "target", target_fields, result->targets, result->target_count,
               MOST_NAMES, REQUIRED);
    if (json->mode == READING || sharding->own.count)
        field_object(json, "shard", NULL, shard_fields, &sharding->own, OPTIONAL);
    FIELD_LIST(json, "shards", "\"shards\", entry", merged_fields, sharding->merged,
               sharding->merged_count, NO_LIMIT, OPTIONAL);
    FIELD(json, sharding, same_cases, OPTIONAL);
    FIELD_LIST(json, "tuning", "\"tuning\", entry", tuning_fields, result->tunings.items,
               result->tunings.count, NO_LIMIT, OPTIONAL);
    if (json->mode == READING && json_has(json, "program"))
        result->program = arena_allocate(json->arena, 1, sizeof *result->program);
    if (result->program)
        field_object(json, "program", "program", program_fields, result->program, OPTIONAL);
    json_get(json, "cases", JSON_ARRAY, REQUIRED);
}

static bool needs_all_digits(const Params *params)
{
    for (const Param *param = params->items; param < params->items + params->count; param++)
        if (strtod(label_printf("%.15g", param->number).text, NULL) != param->number &&
            !(param->number == floor(param->number) && fabs(param->number) < 0x1p63))
            return true;
    return false;
}

/* The cases are written one at a time, so that a large result is never held as one tree. */
void result_encode(const Result *result, Text *json)
{
    Arena scratch = {0};
    Json writer = {WRITING, &scratch, .result = (Result *)result,
                   .object = json_pack("{si}", "format", RESULT_FORMAT)};
    result_fields(&writer, writer.result);
    json_list_open(json, writer.object, "cases");
    for (size_t i = 0; i < result->case_count; i++) {
        CaseResult *entry = &result->cases[i];
        bool all_digits = needs_all_digits(&entry->params);
        for (size_t j = 0; j < entry->side_count; j++)
            all_digits |= needs_all_digits(&entry->sides[j].params);
        json_list_add(json, json_of_record(&writer, case_fields, entry), all_digits);
    }
    json_list_close(json);
    arena_release(&scratch);
}

static bool bytes_start_with(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static Status foreign(Error *error, const char *name, const char *why)
{
    return FAIL(error, STATUS_USAGE, "%s is not a twinbench result file: %s", name, why);
}

static Status parse(const char *json, size_t length, const char *name, json_t **root, Error *error)
{
    static const char BOM[] = "\xef\xbb\xbf";
    if (bytes_start_with(json, length, "\xff\xfe") || bytes_start_with(json, length, "\xfe\xff"))
        return FAIL(error, STATUS_USAGE, "%s is in UTF-16; save it as UTF-8", name);
    if (bytes_start_with(json, length, BOM)) {
        json += strlen(BOM);
        length -= strlen(BOM);
    }
    while (length && isspace((unsigned char)json[length - 1]))
        length--;
    if (length == 0)
        return FAIL(error, STATUS_USAGE, "%s is empty", name);
    size_t start = 0;
    while (isspace((unsigned char)json[start]))
        start++;
    if (json[start] != '{')
        return foreign(error, name, "it is not a JSON object");

    json_error_t fault;
    *root = json_loadb(json, length, PARSING, &fault);
    if (*root)
        return STATUS_OK;
    /* A cut inside a number, a word or a character reads as a bad token at the very end. */
    enum json_error_code code = json_error_code(&fault);
    bool at_end = (size_t)fault.position + 3 >= length && json[length - 1] != '}';
    if (code == json_error_premature_end_of_input ||
        (at_end && code != json_error_end_of_input_expected))
        return FAIL(error, STATUS_USAGE, "%s is truncated: it ends on line %d, inside its JSON",
                    name, fault.line);
    return FAIL(error, STATUS_USAGE, "%s:%d: not valid JSON: %s", name, fault.line, fault.text);
}

static Status check_format(const json_t *root, const char *name, Error *error)
{
    double format = json_real_value(json_object_get(root, "format"));
    if (format < 1 || format != floor(format))
        return foreign(error, name, "it has no \"format\" number");
    if (format > RESULT_FORMAT)
        return FAIL(error, STATUS_USAGE,
                    "%s is in format %g, which is newer than this twinbench's %d; update twinbench",
                    name, format, RESULT_FORMAT);
    return STATUS_OK;
}

/* Parsing takes most of the time of reading, and a tree has seven times the size of its text. So
 * each case is parsed by itself, on any core, into that thread's arena. */
typedef struct {
    Result *result;
    Text outline; /* the file, with {} in place of each case */
    json_t *root; /* of the outline */
    struct CaseText {
        const char *bytes;
        size_t length;
    } * cases;
    size_t case_count;
    Arena arenas[MOST_THREADS];
} Decoder;

/* It only counts brackets. Jansson then checks both the outline and the cases. */
static void set_cases_aside(const char *json, size_t length, Decoder *decoder)
{
    enum { IN_ROOT = 1, IN_LIST = 2 };
    size_t depth = 0, copied = 0, start = 0;
    bool in_cases = false;
    for (size_t at = 0; at < length; at++) {
        if (json[at] == '"') {
            if (depth == IN_ROOT)
                in_cases = bytes_start_with(json + at, length - at, "\"cases\"");
            for (at++; at < length && json[at] != '"'; at++)
                at += json[at] == '\\';
        } else if (json[at] == '{' || json[at] == '[') {
            start = depth++ == IN_LIST ? at : start;
        } else if ((json[at] == '}' || json[at] == ']') && --depth == IN_LIST && in_cases &&
                   start > copied && json[start] == '{') {
            text_append(&decoder->outline, json + copied, start + 1 - copied);
            *ARENA_PUSH(decoder->arenas, decoder->cases, decoder->case_count) =
                (struct CaseText){json + start, at + 1 - start};
            copied = at;
        }
    }
    text_append(&decoder->outline, json + copied, length - copied);
}

static Status decode_cases(void *context, LoopRange range, Error *error)
{
    Decoder *decoder = context;
    Json reader = {READING, &decoder->arenas[range.thread], error, .result = decoder->result};
    for (size_t i = range.first; i < range.end && reader.mode == READING; i++) {
        json_t *item = json_array_get(json_object_get(decoder->root, "cases"), i);
        if (json_is_object(item) && i < decoder->case_count)
            item = json_loadb(decoder->cases[i].bytes, decoder->cases[i].length, PARSING, NULL);
        else
            json_incref(item);
        REFUSE_IF(&reader, !item, "case %zu is not valid JSON", i + 1);
        json_to_record(&reader, item, label_printf("case %zu", i + 1).text, case_fields,
                       &decoder->result->cases[i]);
        json_decref(item);
    }
    return reader.mode == READING ? STATUS_OK : STATUS_USAGE;
}

static Status decode(Decoder *decoder, size_t length, const char *name, Error *error)
{
    enum { BYTES_IN_RANGE = 256 << 10 };
    Result *result = decoder->result;
    TRY(parse(decoder->outline.bytes, decoder->outline.length, name, &decoder->root, error));
    TRY(check_format(decoder->root, name, error));
    Json reader = {READING, &result->arena, error, .result = result};
    json_to_record(&reader, decoder->root, NULL, result_fields, result);
    while (result->case_count < json_array_size(json_object_get(decoder->root, "cases")))
        (void)ARENA_PUSH(&result->arena, result->cases, result->case_count);
    size_t grain = 1 + result->case_count * BYTES_IN_RANGE / length;
    if (reader.mode == REFUSED ||
        parallel_for(result->case_count, grain, decode_cases, decoder, error) != STATUS_OK)
        return error_within(STATUS_USAGE, error, "%s is not a valid result file: ", name);
    upgrade_result(result);
    return STATUS_OK;
}

Status result_decode(const char *json, size_t length, const char *name, Result *result,
                     Error *error)
{
    Decoder decoder = {.result = result};
    set_cases_aside(json, length, &decoder);
    Status status = decode(&decoder, length, name, error);
    json_t *whole = NULL;
    if (status != STATUS_OK) /* a fault in the JSON itself comes first, with its line in the file */
        (void)parse(json, length, name, &whole, error);
    json_decref(whole);
    json_decref(decoder.root);
    text_release(&decoder.outline);
    for (size_t i = 0; i < MOST_THREADS; i++)
        arena_adopt(&result->arena, &decoder.arenas[i]);
    return status;
}

Status result_save(const Result *result, const char *path, Error *error)
{
    Text json = {0};
    result_encode(result, &json);
    Status status = file_write(path, json.bytes, json.length, error);
    text_release(&json);
    return status;
}

Status result_load(const char *path, Arena *arena, Result *result, Error *error)
{
    Text json = {0};
    Status status = file_read(path, RESULT_FILE_LIMIT, &json, error);
    if (status == STATUS_OK)
        status = result_decode(text_string(&json), json.length, path, result, error);
    if (status == STATUS_OK)
        result->runs[0].file = arena_string(arena, path);
    text_release(&json);
    arena_adopt(arena, &result->arena);
    return status;
}
