#include "case/values.h"

#include "base/phrase.h"
#include "case/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHAIN = 64, MOST_TYPE_WORDS = 4 /* unsigned long long int */ };

struct NamedValue {
    Value value;
    const char *setting;
    enum { UNREAD, READING, READ } state;
};

static const Section *section_of(const Values *values)
{
    return &values->file->sections[SECTION_VALUES];
}

static struct NamedValue *item_of(const Values *values, const Entry *entry)
{
    return &values->items[entry - section_of(values)->entries];
}

const Value *values_at(const Values *values, const Entry *entry)
{
    return &item_of(values, entry)->value;
}

/* Takes as many words as make a type, and gives what follows them. */
static Status read_type(const char *text, ElementType *type, const char **rest, Error *error)
{
    const char *end = text + identifier_length(text);
    if (!*text)
        return FAIL(error, STATUS_USAGE, "it is empty; write a type and a value, as in: int 1024");
    if (end == text)
        return FAIL(error, STATUS_USAGE, "'%s' has no type; write one first, as in: int 1024",
                    phrase_excerpt(text).text);
    TRY(element_parse(label_printf("%.*s", (int)(end - text), text).text, type, error));
    *rest = skip_spaces(end);
    for (int words = 1; words < MOST_TYPE_WORDS && identifier_length(*rest); words++) {
        end = *rest + identifier_length(*rest);
        if (element_parse(label_printf("%.*s", (int)(end - text), text).text, type, error))
            break;
        *rest = skip_spaces(end);
    }
    return STATUS_OK;
}

static Status read_struct(const CaseFile *file, const char *text, Value *value, Error *error)
{
    const char *name = phrase_call(text, "file", file->arena);
    if (!name)
        return FAIL(error, STATUS_USAGE, "a struct comes from a file, as in: bytes file(p.bin)");
    Fill fill = {.kind = FILL_FILE};
    TRY(case_path(file, name, &fill.path, error));
    TRY(fill_file_count(fill.path, SCALAR_UNKNOWN, &value->size, error));
    if (value->size == 0 || value->size > LARGEST_STRUCT)
        return FAIL(error, STATUS_USAGE, "%s holds %zu bytes, and a struct has from 1 to %d",
                    fill.path, value->size, LARGEST_STRUCT);
    void *bytes = arena_allocate(file->arena, value->size, 1);
    value->bytes = bytes;
    value->file = unquote(name, file->arena);
    return fill_make(&fill, SCALAR_UNKNOWN, 0, value->size, bytes, error);
}

/* Decimal numbers with an x between them, unless the whole is one number, as 0x10 is. */
static bool is_shape(const char *text, const char *with_commas)
{
    char *end;
    (void)strtoull(text, &end, 0);
    if (!*end || text[strspn(text, "0123456789.ex+-")])
        return false;
    for (const char *at = with_commas;; at = end + 1) {
        (void)strtod(at, &end);
        if (end == at || *end != ',')
            return end > at && !*end;
    }
}

/* (1, 2, 3, 4); or 1x2x3x4, since a comma in --set starts a sweep. */
static Strings lanes_of(const char *text, Arena *arena)
{
    const char *inside = phrase_inside(text, arena), *list = inside ? inside : text;
    char *with_commas = arena_string(arena, list);
    for (char *at = with_commas; (at = strchr(at, 'x'));)
        *at = ',';
    return phrase_split(is_shape(list, with_commas) ? with_commas : list, arena);
}

/* The value's type is already known. One expression fills every lane, as it does in OpenCL C. */
static Status read_contents(Values *values, const char *text, Value *value, Error *error)
{
    Arena *arena = values->file->arena;
    ElementType type = value->type;
    if (type.scalar == SCALAR_UNKNOWN)
        return read_struct(values->file, text, value, error);
    Strings lanes = type.lanes > 1 ? lanes_of(text, arena) : (Strings){&text, 1};
    if (lanes.count != 1 && lanes.count != type.lanes)
        return FAIL(error, STATUS_USAGE, "%s has %u lanes, but '%s' gives %zu",
                    element_name(type).text, type.lanes, phrase_excerpt(text).text, lanes.count);
    value->size = element_size(type);
    void *bytes = arena_allocate(arena, value->size, 1);
    value->bytes = bytes;
    long double number = 0;
    for (size_t i = 0; i < type.lanes; i++) {
        if (i < lanes.count)
            TRY(expression_as(values_scope(values), lanes.items[i], type.scalar, &number, error));
        scalar_write(type.scalar, bytes, i, number);
    }
    return STATUS_OK;
}

static Status resolve(Values *values, const Entry *entry, Error *error)
{
    struct NamedValue *item = item_of(values, entry);
    if (item->state == READ)
        return STATUS_OK;
    if (item->state == READING)
        return FAIL(error, STATUS_USAGE, "'%s' depends on itself", entry->key);
    if (values->depth == LONGEST_CHAIN)
        return FAIL(error, STATUS_USAGE, "more than %d values wait for later ones; reorder them",
                    LONGEST_CHAIN);
    item->state = READING;
    values->depth++;
    const char *text = NULL;
    Status status =
        read_type(unquote(entry->value, values->file->arena), &item->value.type, &text, error);
    bool is_set = status == STATUS_OK && item->setting;
    if (status == STATUS_OK)
        status = read_contents(values, is_set ? item->setting : text, &item->value, error);
    values->depth--;
    item->state = READ;
    if (status == STATUS_OK || values->blamed)
        return status;
    values->blamed = true;
    if (!is_set)
        return entry_blame(status, values->file, entry, error);
    error_prefix(error, "--set %s: ", entry->key);
    return line_blame(status, values->file, entry->line, error);
}

static Status unknown_value(const Values *values, const char *name, Error *error)
{
    Strings known = {0};
    section_keys(section_of(values), values->file->arena, &known);
    unknown_name(error, "value", name, known.items, known.count);
    return STATUS_USAGE;
}

static Status find_number(void *context, const char *name, Number *number, Error *error)
{
    Values *values = context;
    const Entry *entry = section_find(section_of(values), name);
    const Entry *buffer = section_find(&values->file->sections[SECTION_BUFFERS], name);
    if (buffer && (!entry || strcmp(buffer->key, name) == 0))
        return FAIL(error, STATUS_USAGE, "'%s' is a buffer, and cannot be used as a number", name);
    if (!entry)
        return unknown_value(values, name, error);
    TRY(resolve(values, entry, error));
    const Value *value = values_at(values, entry);
    if (value->type.scalar == SCALAR_UNKNOWN || value->type.lanes > 1)
        return FAIL(error, STATUS_USAGE, "'%s' is %s, and cannot be used as a number", name,
                    element_name(value->type).text);
    *number = (Number){value->type.scalar, scalar_read(value->type.scalar, value->bytes, 0)};
    return STATUS_OK;
}

Scope values_scope(Values *values)
{
    return (Scope){find_number, values};
}

static void add_param(Params *params, Arena *arena, const char *name, const Value *value)
{
    Scalar scalar = value->type.scalar;
    if (scalar == SCALAR_UNKNOWN) {
        params_set_text(params, arena, name, value->file);
        return;
    }
    Text text = {0};
    for (size_t i = 0; i < value->type.lanes; i++)
        text_printf(&text, "%s%s", i ? "x" : "",
                    scalar_format(scalar, scalar_read(scalar, value->bytes, i)).text);
    /* By way of its digits, the float nearest to 0.1 is listed as 0.1. */
    double number = strtod(text_string(&text), NULL);
    bool is_held = scalar_is_real(scalar) ? isfinite(number) : fabs(number) < 0x1p53;
    if (value->type.lanes == 1 && is_held)
        params_set_number(params, arena, name, number);
    else
        params_set_text(params, arena, name, text_string(&text));
    text_release(&text);
}

Status values_read(const CaseFile *file, const Setting *settings, size_t setting_count,
                   Values *values, Params *params, Error *error)
{
    const Section *section = &file->sections[SECTION_VALUES];
    *values = (Values){.file = file,
                       .items = arena_allocate(file->arena, section->count, sizeof *values->items)};
    for (size_t i = 0; i < setting_count; i++) {
        const Entry *entry = section_find(section, settings[i].name);
        if (!entry)
            return error_within(unknown_value(values, settings[i].name, error), error,
                                "%s: --set: ", file->path);
        item_of(values, entry)->setting = settings[i].value;
    }
    for (size_t i = 0; i < section->count; i++) {
        TRY(resolve(values, &section->entries[i], error));
        add_param(params, file->arena, section->entries[i].key, &values->items[i].value);
    }
    return STATUS_OK;
}

Status value_parse(Values *values, const char *text, Value *value, Error *error)
{
    *value = (Value){0};
    const char *contents = text;
    Label word = label_printf("%.*s", (int)identifier_length(text), text);
    if (section_find(section_of(values), word.text) ||
        read_type(text, &value->type, &contents, error) != STATUS_OK) {
        Number number;
        TRY(expression_evaluate(values_scope(values), text, &number, error));
        value->type = (ElementType){number.type, 1};
    }
    return read_contents(values, contents, value, error);
}
