/* Result files as wholes: their top level, what kind of file this is, and reading and writing it.
 */
#include "result/result_file.h"

#include "base/files.h"
#include "result/json_table.h"
#include "result/old_files.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const JsonField RUN_FIELDS[] = {{FIELD(Run, version)},
                                       {FIELD(Run, commit)},
                                       {FIELD(Run, build)},
                                       {FIELD(Run, date)},
                                       {FIELD(Run, command), .rules = COMMAND},
                                       {FIELD(Run, host)},
                                       {FIELD(Run, cpu)},
                                       {FIELD(Run, system)},
                                       {FIELD(Run, time_spent)}};
static const JsonTable RUN_TABLE = {TABLE("run", Run, RUN_FIELDS)};

static void finish_target(const JsonPlace *place)
{
    const Result *result = place->parent->record;
    const Target *target = place->record;
    if (target_named(result, target->name) + 1 != result->target_count)
        REFUSE(place, "\"%s\" is listed twice", target->name);
}

static const JsonField TARGET_FIELDS[] = {{FIELD(Target, name), .rules = REQUIRED},
                                          {FIELD(Target, api), .rules = REQUIRED},
                                          {FIELD(Target, device), .rules = REQUIRED},
                                          {FIELD(Target, kind)},
                                          {FIELD(Target, identity)},
                                          {FIELD(Target, driver)},
                                          {FIELD(Target, toolkit)},
                                          {FIELD(Target, l2_bytes)}};
static const JsonTable TARGET_TABLE = {TABLE("target", Target, TARGET_FIELDS),
                                       .finish = finish_target};

static bool is_a_shard(const JsonPlace *place)
{
    return ((const Shard *)place->record)->count > 0;
}

static void finish_shard(const JsonPlace *place)
{
    const Shard *shard = place->record;
    if (shard->index >= shard->count || shard->count > MOST_SHARDS)
        REFUSE(place, "\"shard\" must have an index below its count, of at most %d", MOST_SHARDS);
}

static const JsonField SHARD_FIELDS[] = {{FIELD(Shard, index), .rules = ALWAYS},
                                         {FIELD(Shard, count)},
                                         {FIELD(Shard, cases), .rules = ALWAYS},
                                         {FIELD(Shard, plan)},
                                         {FIELD(Shard, node)}};
static const JsonTable SHARD_TABLE = {TABLE(NULL, Shard, SHARD_FIELDS), is_a_shard,
                                      .finish = finish_shard};

static const JsonField MERGED_FIELDS[] = {{FIELD(MergedShard, index), .rules = ALWAYS},
                                          {FIELD(MergedShard, node)},
                                          {FIELD(MergedShard, devices), .rules = ALWAYS},
                                          {FIELD(MergedShard, problem)}};
static const JsonTable MERGED_TABLE = {TABLE("\"shards\", entry", MergedShard, MERGED_FIELDS)};

static void finish_result(const JsonPlace *place)
{
    Result *result = place->record;
    if (!result->runs)
        result->runs = arena_allocate(&result->arena, 1, sizeof *result->runs);
    result->run_count = 1;
    upgrade_result(result);
}

static const JsonField RESULT_FIELDS[] = {
    {ROW("run", AS_OBJECT_POINTER, Result, runs), .table = &RUN_TABLE, .rules = ALWAYS},
    {FIELD(Result, interrupted)},
    {LIST("targets", Result, targets, target_count, &TARGET_TABLE), .rules = REQUIRED,
     .most = MOST_NAMES},
    {ROW("shard", AS_OBJECT, Result, sharding.own), .table = &SHARD_TABLE},
    {LIST("shards", Result, sharding.merged, sharding.merged_count, &MERGED_TABLE)},
    {KEYED("same_cases", Result, sharding.same_cases)},
    {LIST("tuning", Result, tunings.items, tunings.count, &TUNING_TABLE)},
    {ROW("program", AS_OBJECT_POINTER, Result, program), .table = &PROGRAM_TABLE},
    {LIST("cases", Result, cases, case_count, &CASE_TABLE), .rules = REQUIRED | READ_ONLY}};
static const JsonTable RESULT_TABLE = {TABLE(NULL, Result, RESULT_FIELDS), .finish = finish_result};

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
    JsonPlace top = {&(JsonWalk){.arena = &scratch}, .record = (void *)result};
    json_t *head = json_pack("{si}", "format", RESULT_FORMAT);
    json_object_update_new(head, json_write_object(&top, &RESULT_TABLE, result));
    json_list_open(json, head, "cases");
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        bool all_digits = needs_all_digits(&entry->params);
        for (size_t j = 0; j < entry->side_count; j++)
            all_digits |= needs_all_digits(&entry->sides[j].params);
        json_list_add(json, json_write_object(&top, &CASE_TABLE, entry), all_digits);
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
    *root = json_loadb(json, length, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &fault);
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

Status result_decode(const char *json, size_t length, const char *name, Result *result,
                     Error *error)
{
    json_t *root = NULL;
    Status status = parse(json, length, name, &root, error);
    if (status == STATUS_OK)
        status = check_format(root, name, error);
    JsonWalk walk = {&result->arena, error, false};
    if (status == STATUS_OK)
        json_read_object(&(JsonPlace){.walk = &walk}, &RESULT_TABLE, root, result, NULL);
    json_decref(root);
    return walk.failed ? error_within(STATUS_USAGE, error, "%s is not a valid result file: ", name)
                       : status;
}

Status result_save(const Result *result, const char *path, Error *error)
{
    Text json = {0};
    result_encode(result, &json);
    Status status = file_write(path, json.bytes, json.length, error);
    text_release(&json);
    return status;
}

Status result_load(const char *path, Result *result, Error *error)
{
    Text json = {0};
    Status status = file_read(path, RESULT_FILE_LIMIT, &json, error);
    if (status == STATUS_OK)
        status = result_decode(text_string(&json), json.length, path, result, error);
    if (status == STATUS_OK)
        result->runs[0].file = arena_string(&result->arena, path);
    text_release(&json);
    return status;
}
