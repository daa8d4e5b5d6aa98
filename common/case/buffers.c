#include "case/reader.h"

#include "base/phrase.h"

#include <string.h>

static Status read_count(Values *values, const char *text, BufferSpec *buffer, Error *error)
{
    uint64_t count;
    TRY(expression_size(values_scope(values), text, &count, error));
    if (count == 0)
        return FAIL(error, STATUS_USAGE, "its length is 0, and must be at least 1");
    if (count > PTRDIFF_MAX / type_size(buffer->type))
        return FAIL(error, STATUS_USAGE, "it is too large: its size in bytes overflows");
    buffer->count = count;
    return STATUS_OK;
}

static Status read_buffer(Values *values, const Entry *entry, BufferSpec *buffer, Error *error)
{
    Arena *arena = values->file->arena;
    const Entry *value = section_find(&values->file->sections[SECTION_VALUES], entry->key);
    if (value && strcmp(value->key, entry->key) == 0)
        return FAIL(error, STATUS_USAGE, "line %d already gives this name to a value", value->line);
    const char *text = unquote(entry->value, arena);
    const char *type = skip_spaces(text + identifier_length(text)), *open = strchr(type, '[');
    const char *close = open ? closing_bracket(open) : NULL;
    if (!close || !identifier_length(type))
        return FAIL(error, STATUS_USAGE,
                    "'%s' should have the form ROLE TYPE[LENGTH] FILL, as in: in float[n] zero",
                    phrase_excerpt(text).text);
    size_t role;
    TRY(choose_name("role", phrase_excerpt(phrase_trim(text, type, arena)).text, ROLE_NAMES,
                    ROLE_COUNT, &role, error));
    *buffer = (BufferSpec){.name = entry->key, .role = (Role)role, .memory = MEMORY_DEVICE};
    TRY(types_find(&values->types, phrase_trim(type, open, arena), &buffer->type, error));
    TRY(read_count(values, phrase_trim(open + 1, close, arena), buffer, error));

    const char *fill = skip_spaces(close + 1);
    if (!*fill && (role == ROLE_IN || role == ROLE_INOUT))
        return FAIL(error, STATUS_USAGE,
                    "an %s buffer needs a fill: zero, constant(v), ramp, random(lo, hi), "
                    "formula(EXPRESSION) or file(path)",
                    ROLE_NAMES[role]);
    if (*fill && role == ROLE_OUT)
        buffer->role = ROLE_INOUT; /* the kernel adds to it, or writes only a part */
    return *fill ? fill_parse(values, buffer, entry, fill, &buffer->fill, error) : STATUS_OK;
}

Status buffers_read(Values *values, Side *side, Error *error)
{
    const CaseFile *file = values->file;
    const Section *section = &file->sections[SECTION_BUFFERS];
    side->buffers = arena_allocate(file->arena, section->count, sizeof *side->buffers);
    side->buffer_count = section->count;
    for (size_t i = 0; i < section->count; i++) {
        const Entry *entry = &section->entries[i];
        TRY(entry_blame(read_buffer(values, entry, &side->buffers[i], error), file, entry, error));
    }
    return STATUS_OK;
}
