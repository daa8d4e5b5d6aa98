#include "case/reader.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>

static void pass_value(Value value, Argument *argument)
{
    *argument = (Argument){ARGUMENT_VALUE, argument->name, value.type, .bytes = value.bytes,
                           .size = type_size(value.type)};
}

/* A name spelled exactly wins over one in another letter case. */
static Status pass_name(Values *values, const Side *side, const char *name, Argument *argument,
                        Error *error)
{
    const Section *value_section = &values->file->sections[SECTION_VALUES];
    const Section *buffer_section = &values->file->sections[SECTION_BUFFERS];
    const Entry *as_value = section_find(value_section, name);
    const Entry *as_buffer = section_find(buffer_section, name);
    if (as_value && (!as_buffer || strcmp(as_value->key, name) == 0)) {
        Value value;
        TRY(values_get(values, SECTION_VALUES, as_value, &value, error));
        pass_value(value, argument);
        return STATUS_OK;
    }
    if (as_buffer && (!as_value || strcmp(as_buffer->key, name) == 0)) {
        argument->kind = ARGUMENT_BUFFER;
        argument->buffer = (size_t)(as_buffer - buffer_section->entries);
        argument->type = side->buffers[argument->buffer].type;
        return STATUS_OK;
    }
    if (strcmp(name, "NULL") == 0 || strcmp(name, "nullptr") == 0) {
        static const uint64_t NOWHERE = 0;
        *argument =
            (Argument){ARGUMENT_NULL, argument->name, .bytes = &NOWHERE, .size = sizeof NOWHERE};
        return STATUS_OK;
    }
    Strings names = {0};
    section_keys(value_section, values->file->arena, &names);
    return unknown_key(values->file, SECTION_BUFFERS, "buffer or value", name, names, error);
}

static Status read_local(Values *values, const char *text, Argument *argument, Error *error)
{
    if (!values->dialect)
        return FAIL(error, STATUS_USAGE, "local() is OpenCL's, and a C function has no use for it");
    if (values->dialect->has_dynamic_shared)
        return FAIL(error, STATUS_USAGE,
                    "local() is OpenCL's; CUDA takes it as <<<grid, block, shared bytes>>>");
    uint64_t size;
    TRY(expression_size(values_scope(values), text, &size, error));
    if (size == 0)
        return FAIL(error, STATUS_USAGE, "local() needs at least 1 byte");
    argument->kind = ARGUMENT_LOCAL;
    argument->type = type_of(SCALAR_UNKNOWN, 1);
    argument->size = size;
    return STATUS_OK;
}

static Status read_argument(Values *values, const Side *side, Argument *argument, Error *error)
{
    const char *text = argument->name;
    const char *local_bytes = phrase_call(text, "local", values->file->arena);
    if (local_bytes)
        return read_local(values, local_bytes, argument, error);
    if (is_identifier(text) && !variable_named(values, text) && strcmp(text, "INFINITY") != 0 &&
        strcmp(text, "NAN") != 0)
        return pass_name(values, side, text, argument, error);
    Value in_place;
    TRY(value_parse(values, text, &in_place, error));
    pass_value(in_place, argument);
    return STATUS_OK;
}

/* What follows a name such as outer::inner; `text` itself if there is none. */
static const char *skip_qualified_name(const char *text)
{
    const char *end = text + identifier_length(text);
    while (strncmp(end, "::", 2) == 0 && identifier_length(end + 2))
        end += 2 + identifier_length(end + 2);
    return end;
}

/* The name goes into the source that instantiates a template, so it must be nothing but a name. */
static Status check_kernel_name(const char *name, const Dialect *dialect, Error *error)
{
    if (strstr(name, "<<<"))
        return FAIL(error, STATUS_USAGE, "the <<<grid, block>>> belongs under the key 'launch'");
    const char *end = skip_qualified_name(name), *rest = skip_spaces(end);
    bool well_formed = end > name && (!*rest || (*rest == '<' && name[strlen(name) - 1] == '>'));
    for (; *rest && well_formed; rest++)
        well_formed = isalnum((unsigned char)*rest) || strchr("_:<>,*&+-(). \t", *rest);
    if (!well_formed)
        return FAIL(error, STATUS_USAGE, "'%s' is not a kernel's name", phrase_excerpt(name).text);
    if (!(dialect && dialect->has_templates) && !is_identifier(name))
        return FAIL(error, STATUS_USAGE,
                    "%sC has no templates or namespaces; choose a type with flags = -DT=float",
                    dialect ? "OpenCL " : "");
    return STATUS_OK;
}

/* Searches from the end, since a template's arguments may have brackets of their own. */
static const char *find_arguments(const char *text)
{
    long depth = 0;
    for (size_t i = strlen(text); i-- > 0;) {
        depth += (text[i] == ')') - (text[i] == '(');
        if (depth == 0)
            return text[i] == '(' ? text + i : NULL;
    }
    return NULL;
}

static Status read_argument_at(Values *values, const Side *side, KernelCall *call, size_t index,
                               Error *error)
{
    return error_within(read_argument(values, side, &call->arguments[index], error), error,
                        "argument %zu: ", index + 1);
}

Status call_parse(Values *values, Side *side, const char *text, FirstTurn *first, Error *error)
{
    KernelCall *call = &first->step.call;
    Arena *arena = values->file->arena;
    const char *open = find_arguments(text), *inside = open ? phrase_inside(open, arena) : NULL;
    if (!inside)
        return WRONG_FORM(error, text, "KERNEL(ARGUMENT, ...)");
    TRY(values_expand(values, phrase_trim(text, open, arena), &call->kernel, &side->notes, error));
    TRY(check_kernel_name(call->kernel, values->dialect, error));
    Strings parts = phrase_split(inside, arena);
    if (parts.count > MOST_ARGUMENTS)
        return FAIL(error, STATUS_USAGE, "too many arguments: the limit is %d", MOST_ARGUMENTS);
    call->arguments = arena_allocate(arena, parts.count, sizeof *call->arguments);
    call->argument_count = parts.count;
    for (size_t i = 0; i < parts.count; i++) {
        size_t reads = variable_reads(values);
        call->arguments[i].name = parts.items[i];
        TRY(read_argument_at(values, side, call, i, error));
        first->argument_varies[i] = variable_reads(values) > reads;
    }
    return STATUS_OK;
}

Status call_next_turn(Values *values, const Side *side, const FirstTurn *first, KernelCall *call,
                      Error *error)
{
    for (size_t i = 0; i < call->argument_count; i++) {
        if (!first->argument_varies[i])
            continue;
        if (call->arguments == first->step.call.arguments)
            call->arguments = arena_copy(values->file->arena, call->arguments,
                                         call->argument_count * sizeof *call->arguments);
        TRY(read_argument_at(values, side, call, i, error));
    }
    return STATUS_OK;
}

static Status read_symbol(Values *values, const Side *side, const char *text, size_t room,
                          Argument *symbol, Error *error)
{
    Arena *arena = values->file->arena;
    const char *equals = strchr(text, '=');
    const char *source = equals ? phrase_trim(equals + 1, NULL, arena) : text;
    symbol->name = phrase_trim(text, equals, arena);
    if (!*symbol->name || *skip_qualified_name(symbol->name) || !is_identifier(source))
        return WRONG_FORM(error, text, "SYMBOL=NAME, or NAME alone");
    TRY(pass_name(values, side, source, symbol, error));
    if (symbol->kind == ARGUMENT_NULL)
        return FAIL(error, STATUS_USAGE, "a symbol takes a value or a buffer, and not NULL");
    if (symbol->kind != ARGUMENT_BUFFER)
        return STATUS_OK;
    const BufferSpec *buffer = &side->buffers[symbol->buffer];
    symbol->size = buffer_bytes(buffer);
    if (buffer->fill.kind == FILL_NONE)
        return FAIL(error, STATUS_USAGE, "the buffer '%s' has no fill to give to a symbol",
                    buffer->name);
    if (symbol->size > room)
        return FAIL(error, STATUS_USAGE, "'%s' is too large: the limit for all symbols is %s",
                    buffer->name, format_bytes(LARGEST_SYMBOLS).text);
    return STATUS_OK;
}

Status symbols_parse(Values *values, const Side *side, const char *text, KernelCall *call,
                     Error *error)
{
    Strings parts = phrase_split(text, values->file->arena);
    if (parts.count > MOST_ARGUMENTS)
        return FAIL(error, STATUS_USAGE, "too many symbols: the limit is %d", MOST_ARGUMENTS);
    call->symbols = arena_allocate(values->file->arena, parts.count, sizeof *call->symbols);
    call->symbol_count = parts.count;
    size_t room = LARGEST_SYMBOLS;
    for (size_t i = 0; i < parts.count; i++) {
        Argument *symbol = &call->symbols[i];
        TRY(read_symbol(values, side, parts.items[i], room, symbol, error));
        room -= symbol->size < room ? symbol->size : room;
        for (size_t j = 0; j < i; j++)
            if (same_string(call->symbols[j].name, symbol->name))
                return FAIL(error, STATUS_USAGE, "the symbol '%s' appears twice", symbol->name);
    }
    return STATUS_OK;
}
