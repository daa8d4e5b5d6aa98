/* Result files as wholes: what kind of file this is, and reading and writing it. */
#include "result/result_file.h"

#include "base/files.h"
#include "result/identity.h"
#include "result/result_decode.h"

#include <math.h>
#include <string.h>

static bool bytes_start_with(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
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
    while (length && is_blank(json[length - 1]))
        length--;
    if (length == 0)
        return FAIL(error, STATUS_USAGE, "%s is empty", name);
    size_t start = 0;
    while (is_blank(json[start]))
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
    if (status == STATUS_OK) {
        status = error_within(result_from_tree(root, result, error), error,
                              "%s is not a valid result file: ", name);
    }
    json_decref(root);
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

Status result_load(const char *path, Result *result, Error *error)
{
    Text json = {0};
    Status status = file_read(path, RESULT_FILE_LIMIT, &json, error);
    if (status == STATUS_OK)
        status = result_decode(text_string(&json), json.length, path, result, error);
    if (status == STATUS_OK) {
        result->runs[0].file = arena_string(&result->arena, path);
        identities_recover(result);
    }
    text_release(&json);
    return status;
}
