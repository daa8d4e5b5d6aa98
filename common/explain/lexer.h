/* A source and its own headers as words that remember their places, so that they can be rewritten.
 * Conditions are evaluated, and no macro is expanded. Everything lives in an arena. */
#ifndef TWINBENCH_EXPLAIN_LEXER_H
#define TWINBENCH_EXPLAIN_LEXER_H

#include "model/job.h"
#include "source/tokens.h"

typedef struct {
    size_t file, offset, length;
    size_t line; /* from 1 */
} Place;

/* A #pragma is one word, with single spaces: "#pragma unroll 4". */
typedef struct {
    const char **items;
    Place *places;
    size_t count;
} Words;

/* An #include of one of the files. The place is that of the name, with its quotes. */
typedef struct {
    Place place;
    size_t file;
} Include;

typedef struct {
    SourceFile *files; /* the first is the source's own */
    Include *includes;
    size_t file_count, include_count;
    Words code;
    Words macros;            /* each as "#define", its name, and the rest */
    Definitions definitions; /* in order, with those of the flags */
} Lexed;

Status lexer_read(const Source *source, Api api, Arena *arena, Lexed *lexed, Error *error);

void words_add(Words *words, Arena *arena, const char *word, Place place);

static inline Span words_span(const Words *words)
{
    return (Span){words->items, words->count};
}

#endif
