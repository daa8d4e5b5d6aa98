#include "case/buffers.h"

#include "base/phrase.h"
#include "base/random.h"
#include "case/lines.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char *const ROLE_WORDS[] = {
    [ROLE_IN] = "in", [ROLE_OUT] = "out", [ROLE_INOUT] = "inout", [ROLE_SCRATCH] = "scratch"};

/* From FILL_ZERO on. */
static const char *const FILL_WORDS[] = {"zero", "constant", "ramp", "random", "file"};
static const struct {
    const char *form;
    size_t arguments;
} FILL_FORMS[] = {
    {"zero", 0}, {"constant(v)", 1}, {"ramp", 0}, {"random(lo, hi)", 2}, {"file(path)", 1},
};

/* A name's letter case does not change its data, unless that is all that sets two names apart. */
static uint64_t seed_of(const CaseFile *file, const char *name)
{
    char *folded = arena_string(file->arena, name);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const Entry *owner = section_find(&file->sections[SECTION_BUFFERS], folded);
    const char *spelling = owner && strcmp(owner->key, name) == 0 ? folded : name;
    return hash_bytes(HASH_START, spelling, strlen(spelling));
}

static Status read_bounds(Scope scope, const Strings *bounds, Scalar scalar, Fill *fill,
                          Error *error)
{
    TRY(expression_as(scope, bounds->items[0], scalar, &fill->low, error));
    /* The upper bound is left out, so for integers it may be one past the type's largest. */
    Number high;
    TRY(expression_evaluate(scope, bounds->items[1], &high, error));
    fill->high = high.value;
    if (scalar_is_real(scalar) || high.value != scalar_most(scalar) + 1)
        TRY(expression_as(scope, bounds->items[1], scalar, &fill->high, error));
    if (!isfinite(fill->low) || !isfinite(fill->high) || fill->low >= fill->high)
        return FAIL(error, STATUS_USAGE,
                    "random(lo, hi) needs finite bounds with lo below hi, which is never reached");
    return STATUS_OK;
}

Status fill_parse(Values *values, const char *text, const BufferSpec *buffer, Fill *fill,
                  Error *error)
{
    Arena *arena = values->file->arena;
    size_t length = identifier_length(text), index;
    Label word = phrase_excerpt(length ? arena_copy(arena, text, length) : text);
    TRY(choose_name("fill", word.text, FILL_WORDS, COUNT_OF(FILL_WORDS), &index, error));
    *fill =
        (Fill){.kind = FILL_ZERO + (unsigned)index, .seed = seed_of(values->file, buffer->name)};

    /* A path may hold commas and lone brackets, so only the outer pair counts. */
    const char *open = skip_spaces(text + length), *last = text + strlen(text) - 1;
    bool bracketed = *open == '(' && *last == ')';
    const char *inside = bracketed ? phrase_trim(open + 1, last, arena) : "";
    Strings arguments =
        fill->kind == FILL_FILE ? (Strings){&inside, 1} : phrase_split(inside, arena);
    if ((*open && !bracketed) || arguments.count != FILL_FORMS[index].arguments)
        return FAIL(error, STATUS_USAGE, "'%s' should have the form %s", phrase_excerpt(text).text,
                    FILL_FORMS[index].form);

    Scalar scalar = buffer->type.scalar;
    if (fill->kind == FILL_CONSTANT)
        return expression_as(values_scope(values), inside, scalar, &fill->low, error);
    if (fill->kind == FILL_RANDOM)
        return read_bounds(values_scope(values), &arguments, scalar, fill, error);
    if (fill->kind != FILL_FILE)
        return STATUS_OK;
    TRY(case_path(values->file, inside, &fill->path, error));
    return fill_file_check(fill->path, buffer->type, buffer->count, error);
}

static Status read_count(Values *values, const char *text, BufferSpec *buffer, Error *error)
{
    uint64_t count;
    TRY(expression_size(values_scope(values), text, &count, error));
    if (count == 0)
        return FAIL(error, STATUS_USAGE, "its length is 0, and must be at least 1");
    if (count > PTRDIFF_MAX / element_size(buffer->type))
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
    TRY(choose_name("role", phrase_excerpt(phrase_trim(text, type, arena)).text, ROLE_WORDS,
                    COUNT_OF(ROLE_WORDS), &role, error));
    *buffer = (BufferSpec){.name = entry->key, .role = (Role)role, .memory = MEMORY_DEVICE};
    TRY(element_parse(phrase_trim(type, open, arena), &buffer->type, error));
    TRY(read_count(values, phrase_trim(open + 1, close, arena), buffer, error));

    const char *fill = skip_spaces(close + 1);
    if (!*fill && (role == ROLE_IN || role == ROLE_INOUT))
        return FAIL(error, STATUS_USAGE,
                    "an %s buffer needs a fill: zero, constant(v), ramp, random(lo, hi) or "
                    "file(path)",
                    ROLE_WORDS[role]);
    if (*fill && role == ROLE_OUT)
        buffer->role = ROLE_INOUT; /* the kernel adds to it, or writes only a part */
    return *fill ? fill_parse(values, fill, buffer, &buffer->fill, error) : STATUS_OK;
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
