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
    const Entry *set_by; /* a side's `values`; NULL for --set */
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
static Status read_type(Values *values, const char *text, Type *type, const char **rest,
                        Error *error)
{
    const char *end = text + identifier_length(text);
    if (!*text)
        return FAIL(error, STATUS_USAGE, "it is empty; write a type and a value, as in: int 1024");
    if (end == text)
        return FAIL(error, STATUS_USAGE, "'%s' has no type; write one first, as in: int 1024",
                    phrase_excerpt(text).text);
    TRY(types_find(&values->types, label_printf("%.*s", (int)(end - text), text).text, type,
                   error));
    *rest = skip_spaces(end);
    for (int words = 1; words < MOST_TYPE_WORDS && identifier_length(*rest); words++) {
        end = *rest + identifier_length(*rest);
        if (types_find(&values->types, label_printf("%.*s", (int)(end - text), text).text, type,
                       error))
            break;
        *rest = skip_spaces(end);
    }
    return STATUS_OK;
}

static Status read_bytes(const CaseFile *file, const char *text, Value *value, Error *error)
{
    const char *name = phrase_call(text, "file", file->arena);
    if (!name)
        return FAIL(error, STATUS_USAGE,
                    "bytes come from a file, as in: bytes file(p.bin). A struct can also be "
                    "declared in [types]");
    Fill fill = {.kind = FILL_FILE};
    TRY(case_path(file, name, &fill.path, error));
    size_t size;
    TRY(fill_file_count(fill.path, SCALAR_UNKNOWN, &size, error));
    if (size == 0 || size > LARGEST_STRUCT)
        return FAIL(error, STATUS_USAGE, "%s holds %zu bytes, and a struct has from 1 to %d",
                    fill.path, size, LARGEST_STRUCT);
    if (value->type.is_fixed)
        TRY(fill_file_check(fill.path, value->type, 1, error));
    void *bytes = arena_allocate(file->arena, size, 1);
    value->type.size = size;
    value->bytes = bytes;
    value->file = unquote(name, file->arena);
    return fill_make(&fill, SCALAR_UNKNOWN, 0, size, bytes, error);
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

/* One expression fills every lane, as it does in OpenCL C. */
static Status read_field(Values *values, const char *text, Field field, char *bytes, Error *error)
{
    Type type = field.type;
    Strings lanes = type.lanes > 1 ? lanes_of(text, values->file->arena) : (Strings){&text, 1};
    if (lanes.count != 1 && lanes.count != type.lanes)
        return FAIL(error, STATUS_USAGE, "%s has %u lanes, but '%s' gives %zu",
                    *field.name ? field.name : type_name(type).text, type.lanes,
                    phrase_excerpt(text).text, lanes.count);
    long double number = 0;
    for (size_t i = 0; i < type.lanes; i++) {
        if (i < lanes.count)
            TRY(expression_as(values_scope(values), lanes.items[i], type.scalar, &number, error));
        double aligned;
        scalar_write(type.scalar, &aligned, 0, number);
        memcpy(bytes + field_offset(field, i), &aligned, scalar_size(type.scalar));
    }
    return STATUS_OK;
}

/* (1, 2.5) gives every field in order, and (mass = 2.5) leaves the others zero. */
static Status read_struct(Values *values, const char *text, const Type *type, char *bytes,
                          Error *error)
{
    Arena *arena = values->file->arena;
    Strings parts = lanes_of(text, arena);
    const char *first = parts.count ? parts.items[0] : "", *equals = strchr(first, '=');
    bool by_name = equals && equals > first && equals[1] != '=' && !strchr("<>!", equals[-1]);
    if (!by_name && parts.count != type->field_count)
        return FAIL(error, STATUS_USAGE,
                    "%s has %zu fields, but '%s' gives %zu; or name those that are not zero, as "
                    "in: (%s = 1)",
                    type->name, type->field_count, phrase_excerpt(text).text, parts.count,
                    type->fields->name);
    for (size_t i = 0; i < parts.count; i++) {
        size_t index = i;
        const char *contents = parts.items[i];
        if (by_name)
            TRY(field_named(*type, parts.items[i], "NAME = VALUE", arena, &index, &contents,
                            error));
        TRY(read_field(values, contents, type->fields[index], bytes, error));
    }
    return STATUS_OK;
}

/* The value's type is already known. */
static Status read_contents(Values *values, const char *text, Value *value, Error *error)
{
    const Type *type = &value->type;
    if ((type->kind != TYPE_STRUCT && type->scalar == SCALAR_UNKNOWN) ||
        (type->is_fixed && phrase_call(text, "file", values->file->arena)))
        return read_bytes(values->file, text, value, error);
    char *bytes = arena_allocate(values->file->arena, type_size(*type), 1);
    value->bytes = bytes;
    return type->kind == TYPE_STRUCT ? read_struct(values, text, type, bytes, error)
                                     : read_field(values, text, type_field(*type, 0), bytes, error);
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
    Status status = read_type(values, unquote(entry->value, values->file->arena), &item->value.type,
                              &text, error);
    bool is_set = status == STATUS_OK && item->setting;
    if (status == STATUS_OK)
        status = read_contents(values, is_set ? item->setting : text, &item->value, error);
    values->depth--;
    item->state = READ;
    if (status == STATUS_OK || values->types.blamed)
        return status;
    values->types.blamed = true;
    if (!is_set || item->set_by)
        return entry_blame(status, values->file, is_set ? item->set_by : entry, error);
    values->setting_failed = true;
    error_prefix(error, "--set %s: ", entry->key);
    return line_blame(status, values->file, entry->line, error);
}

static Status unknown_value(const Values *values, const char *name, Error *error)
{
    unknown_key(error, "value", name, section_of(values), NULL);
    return STATUS_USAGE;
}

const struct Variable *variable_named(const Values *values, const char *name)
{
    for (size_t i = 0; values->variables && i < values->variables->count; i++)
        if (same_string(values->variables->items[i].name, name))
            return &values->variables->items[i];
    return NULL;
}

static Status find_number(void *context, const char *name, Number *number, Error *error)
{
    Values *values = context;
    const struct Variable *variable = variable_named(values, name);
    if (variable) {
        values->variables->used |= 1U << (variable - values->variables->items);
        *number = (Number){SCALAR_INT, variable->turn};
        return STATUS_OK;
    }
    const Entry *entry = section_find(section_of(values), name);
    const Entry *buffer = section_find(&values->file->sections[SECTION_BUFFERS], name);
    if (buffer && (!entry || strcmp(buffer->key, name) == 0))
        return FAIL(error, STATUS_USAGE, "'%s' is a buffer, and cannot be used as a number", name);
    if (!entry)
        return unknown_value(values, name, error);
    TRY(resolve(values, entry, error));
    const Value *value = values_at(values, entry);
    Type type = value->type;
    if (type.scalar == SCALAR_UNKNOWN || type.lanes > 1)
        return FAIL(error, STATUS_USAGE, "'%s' is %s, and cannot be used as a number", name,
                    value->type.name ? "a struct" : type_name(type).text);
    *number = (Number){type.scalar, scalar_read(type.scalar, value->bytes, 0)};
    return STATUS_OK;
}

static Status find_size(void *context, const char *name, size_t *size, Error *error)
{
    Values *values = context;
    Type type;
    TRY(types_find(&values->types, phrase_trim(name, NULL, values->file->arena), &type, error));
    *size = type_size(type);
    return STATUS_OK;
}

Scope values_scope(Values *values)
{
    return (Scope){find_number, values, find_size};
}

static Status apply_settings(Values *values, const Setting *settings, size_t count,
                             const Entry *set_by, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = section_find(section_of(values), settings[i].name);
        if (!entry)
            return unknown_value(values, settings[i].name, error);
        item_of(values, entry)->setting = settings[i].value;
        item_of(values, entry)->set_by = set_by;
    }
    return STATUS_OK;
}

static Status apply_own(Values *values, const Entry *own, Error *error)
{
    Setting *settings;
    size_t count;
    TRY(settings_parse(values->file, own, "NAME=VALUE", &settings, &count, error));
    return apply_settings(values, settings, count, own, error);
}

Status values_read(const CaseFile *file, const Choices *choices, Values *values, Params *params,
                   Error *error)
{
    const Section *section = &file->sections[SECTION_VALUES];
    *values = (Values){.file = file,
                       .types = {file, choices->dialect, .scope = values_scope(values)},
                       .items = arena_allocate(file->arena, section->count, sizeof *values->items)};
    TRY(types_begin(&values->types, choices->types, error));
    TRY(error_within(apply_settings(values, choices->settings, choices->setting_count, NULL, error),
                     error, "%s: --set: ", file->path));
    if (choices->values)
        TRY(entry_blame(apply_own(values, choices->values, error), file, choices->values, error));
    for (size_t i = 0; i < section->count; i++) {
        TRY(resolve(values, &section->entries[i], error));
        const Value *value = &values->items[i].value;
        if (value->file)
            params_set_text(params, file->arena, section->entries[i].key, value->file);
        else
            side_add_param(params, file->arena, section->entries[i].key, value->type, value->bytes);
    }
    return types_check_all(&values->types, error);
}

Status value_parse(Values *values, const char *text, Value *value, Error *error)
{
    *value = (Value){0};
    const char *contents = text;
    Label word = label_printf("%.*s", (int)identifier_length(text), text);
    if (section_find(section_of(values), word.text) || variable_named(values, word.text) ||
        read_type(values, text, &value->type, &contents, error) != STATUS_OK) {
        Number number;
        TRY(expression_evaluate(values_scope(values), text, &number, error));
        value->type = type_of(number.type, 1);
    }
    return read_contents(values, contents, value, error);
}

/* A float keeps its f, or it would make the arithmetic around it double. */
static void add_literal(Text *text, Number number)
{
    Label digits = scalar_format(number.type, number.value);
    bool real = scalar_is_real(number.type);
    if (isfinite(number.value))
        text_printf(text, "%s%s%s", digits.text, real && !strpbrk(digits.text, ".e") ? ".0" : "",
                    real && number.type != SCALAR_DOUBLE ? "f" : "");
    else
        text_add(text, isnan(number.value) ? "NAN" : number.value < 0 ? "-INFINITY" : "INFINITY");
}

static Status expand_name(Values *values, const char *name, Text *text, Notes *notes, Error *error)
{
    Arena *arena = values->file->arena;
    Number number;
    if (variable_named(values, name))
        return FAIL(
            error, STATUS_USAGE,
            "'%s' changes with each turn, and a step is compiled once; pass it as an argument",
            name);
    if (section_find(section_of(values), name)) {
        TRY(find_number(values, name, &number, error));
        add_literal(text, number);
        return STATUS_OK;
    }
    const char *note = arena_printf(
        arena, "Warning: ${%s} names no value, so the compiler was given it as written.", name);
    if (!notes_have_text(notes, note) && notes->count < MOST_KEYS)
        notes_add(notes, arena, NOTE_REMARK, "unknown-substitution", "%s", note);
    text_printf(text, "${%s}", name);
    return STATUS_OK;
}

Status values_expand(Values *values, const char *text, const char **expanded, Notes *notes,
                     Error *error)
{
    Text out = {0};
    Status status = STATUS_OK;
    while (*text && status == STATUS_OK) {
        size_t length = starts_with(text, "${") ? identifier_length(text + 2) : 0;
        if (length && text[2 + length] == '}') {
            status = expand_name(values, arena_copy(values->file->arena, text + 2, length), &out,
                                 notes, error);
            text += length + strlen("${}");
        } else {
            text_append(&out, text++, 1);
        }
    }
    *expanded = text_finish(&out, values->file->arena);
    return status;
}
