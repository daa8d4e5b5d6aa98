/* CUDA or OpenCL source as a list of words and signs, after as much preprocessing as finding a
 * signature needs: macros without arguments, plain conditions, and headers in quotes. */
#ifndef TWINBENCH_SOURCE_TOKENS_H
#define TWINBENCH_SOURCE_TOKENS_H

#include "geometry/geometry.h"

enum { LARGEST_SOURCE = 4 << 20, MOST_TOKENS = 1 << 20 };

/* A run of tokens. */
typedef struct {
    const char *const *items;
    size_t count;
} Span;

/* What a name stands for: a function, a struct, or a macro that takes arguments. */
typedef struct {
    const char *name;
    Span body;
} Definition;

typedef struct {
    Definition *items;
    size_t count;
} Definitions;

/* Headers are sought beside `path`, unless that is NULL. A string literal becomes a lone quote.
 * Macros that take arguments are not expanded, and are added to `macros`. */
Status tokens_read(const char *source, const char *path, Api api, Arena *arena, Strings *tokens,
                   Definitions *macros, Error *error);

static inline const char *span_at(Span span, size_t index)
{
    return index < span.count ? span.items[index] : "";
}

static inline bool span_is(Span span, size_t index, const char *token)
{
    return same_string(span_at(span, index), token);
}

/* From `first` up to `end`, as far as the span has them. */
Span span_part(Span span, size_t first, size_t end);

/* The index of the token, or span.count. */
size_t span_find(Span span, const char *token);

/* The index of what closes the (, [, { or < at `open`, or span.count. */
size_t span_close(Span span, size_t open);

/* Takes what precedes the next comma that no bracket encloses, and the comma. */
Span span_take_item(Span *list);

/* The tokens as text, with spaces between words. */
const char *span_text(Span span, Arena *arena);

/* Whether the token is one of the words, which are separated by spaces. */
bool token_among(const char *token, const char *words);

#endif
