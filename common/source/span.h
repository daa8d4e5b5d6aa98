/* Runs of a source's tokens, and how to find one's way in them. */
#ifndef TWINBENCH_SOURCE_SPAN_H
#define TWINBENCH_SOURCE_SPAN_H

#include "base/text.h"

typedef struct {
    const char *const *items;
    size_t count;
} Span;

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

/* The index of the first token that is one of the words, which spaces separate; or span.count. */
size_t span_find(Span span, const char *words);

static inline bool span_has(Span span, const char *words)
{
    return span_find(span, words) < span.count;
}

/* The tokens before that one; and those from it on. */
Span span_until(Span span, const char *words);
Span span_from(Span span, const char *words);

/* The index of what closes the (, [, { or < at `open`, or span.count. */
size_t span_close(Span span, size_t open);

/* Takes what precedes the next comma that no bracket encloses, and the comma. */
Span span_take_item(Span *list);

/* The tokens as text, with spaces between words. */
const char *span_text(Span span, Arena *arena);

/* Whether the token at `at` is the name, and not that of a member. */
bool span_names_variable(Span span, size_t at, const char *name);

/* What is done to a buffer where code names it. */
typedef struct {
    Span text, index; /* the first is from its name to any member */
    bool escapes;     /* its address is taken or passed on, so anything may be done to it */
    bool reads, writes;
} BufferUse;

BufferUse span_buffer_use(Span span, size_t at);

/* Whether the token is one of the words, which are separated by spaces. */
bool token_among(const char *token, const char *words);

/* The parts of the text between any of the separators, other than empty ones. */
Strings words_of(const char *text, const char *separators, Arena *arena);

#endif
