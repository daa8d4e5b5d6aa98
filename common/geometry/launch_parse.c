#include "geometry/launch_parse.h"

#include "base/phrase.h"
#include "units/quantity.h"

#include <ctype.h>
#include <string.h>

static Status read_plain_size(const void *context, const char *text, uint64_t *size, Error *error)
{
    (void)context;
    /* parse_count would take "16 512" as one number with a separator of thousands. */
    if (strpbrk(text, " *"))
        return FAIL(error, STATUS_USAGE,
                    "'%s' is not a whole number; put commas between axes, as in 8192,16,16",
                    phrase_excerpt(text).text);
    size_t length = strlen(text);
    while (isdigit((unsigned char)*text) && strchr("uUlL", text[length - 1]))
        length--; /* C's suffixes, as in 256u */
    Arena arena = {0};
    Status status = parse_count(arena_copy(&arena, text, length), 0, UINT64_MAX, size, error);
    arena_release(&arena);
    return status;
}

const SizeReader PLAIN_SIZES = {read_plain_size, NULL};

/* 16x16 becomes 16,16. An x that does not follow a number may be part of a name, and stays. */
static const char *with_commas(const char *text, Arena *arena)
{
    static const char TIMES[] = "\u00d7";
    Text copy = {0};
    bool numeric = isdigit((unsigned char)*text);
    for (const char *at = text; *at; at++) {
        bool is_times = strncmp(at, TIMES, strlen(TIMES)) == 0;
        bool separates = numeric && (is_times || tolower((unsigned char)*at) == 'x');
        text_append(&copy, separates ? "," : at, 1);
        if (separates && is_times)
            at += strlen(TIMES) - 1;
        numeric &= separates || strchr("0123456789 ^-", *at) != NULL;
    }
    return text_finish(&copy, arena);
}

static Status read_shape(SizeReader sizes, const char *text, Arena *arena, Shape *shape,
                         Error *error)
{
    const char *inside = phrase_call(text, "dim3", arena);
    if (!inside)
        inside = phrase_inside(text, arena);
    const char *list = with_commas(inside ? inside : phrase_trim(text, NULL, arena), arena);
    Strings axes = phrase_split(list, arena);
    if (axes.count == 0 || axes.count > AXES)
        return FAIL(error, STATUS_USAGE, "'%s' has %zu axes, and a shape has one to three",
                    phrase_excerpt(text).text, axes.count);
    *shape = (Shape){{1, 1, 1}};
    for (size_t i = 0; i < axes.count; i++) {
        const char *axis = axes.items[i];
        if (!*axis)
            return FAIL(error, STATUS_USAGE, "'%s' lacks a size for one of its axes",
                        phrase_excerpt(text).text);
        if (axis[0] == '0' && isdigit((unsigned char)axis[1]))
            return FAIL(error, STATUS_USAGE,
                        "'%s' has a size with a leading zero; commas separate axes, not thousands",
                        phrase_excerpt(text).text);
        TRY(sizes.read(sizes.context, axis, &shape->axis[i], error));
    }
    return STATUS_OK;
}

static Status read_dim3(SizeReader sizes, const char *text, Arena *arena, Shape *shape,
                        Error *error)
{
    const char *inside = *text == '(' ? phrase_inside(text, arena) : NULL;
    if (inside && phrase_split(inside, arena).count > 1)
        return FAIL(error, STATUS_USAGE,
                    "CUDA reads '%s' as its last number alone, by C's comma operator; write dim3%s",
                    phrase_excerpt(text).text, phrase_excerpt(text).text);
    return read_shape(sizes, text, arena, shape, error);
}

/* A pasted line may have the kernel's name before the chevrons, and its arguments after them. */
static Strings launch_parts(const char *text, Arena *arena)
{
    const char *open = strstr(text, "<<<"), *close = strstr(open ? open : text, ">>>");
    if (!open && !close) {
        Strings parts = phrase_split(text, arena);
        return parts.count == 2 ? parts : (Strings){0}; /* 16,16,16 is more likely a shape */
    }
    if (!open || !close)
        return (Strings){0};
    const char *rest = skip_spaces(close + 3), *arguments = closing_bracket(rest);
    rest = arguments ? skip_spaces(arguments + 1) : rest;
    if (*skip_spaces(rest + (*rest == ';')))
        return (Strings){0};
    return phrase_split(phrase_trim(open + 3, close, arena), arena);
}

static bool is_stream(const char *text)
{
    return strcmp(text, "0") == 0 || identifier_length(text) > 0;
}

static Status read_launch(SizeReader sizes, const char *text, Arena *arena, Launch *launch,
                          Error *error)
{
    enum { GRID, BLOCK, SHARED, STREAM, PARTS };
    Strings parts = launch_parts(text, arena);
    if (parts.count <= BLOCK || parts.count > PARTS ||
        (parts.count == PARTS && !is_stream(parts.items[STREAM])))
        return FAIL(error, STATUS_USAGE,
                    "'%s' is not a launch; write <<<grid, block>>>, with dim3(x, y, z) for a shape",
                    phrase_excerpt(text).text);
    *launch = (Launch){.api = API_CUDA};
    TRY(read_dim3(sizes, parts.items[GRID], arena, &launch->extent, error));
    TRY(read_dim3(sizes, parts.items[BLOCK], arena, &launch->group, error));
    if (parts.count > SHARED)
        TRY(sizes.read(sizes.context, parts.items[SHARED], &launch->shared_bytes, error));
    return STATUS_OK;
}

Status shape_parse(SizeReader sizes, const char *text, Shape *shape, Error *error)
{
    Arena arena = {0};
    Status status = read_shape(sizes, text, &arena, shape, error);
    arena_release(&arena);
    return status;
}

Status launch_parse(SizeReader sizes, const char *text, Launch *launch, Error *error)
{
    Arena arena = {0};
    Status status = read_launch(sizes, text, &arena, launch, error);
    arena_release(&arena);
    return status;
}
