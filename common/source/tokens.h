/* CUDA or OpenCL source as a list of words and signs, after as much preprocessing as finding a
 * signature needs: macros without arguments, plain conditions, and headers in quotes. */
#ifndef TWINBENCH_SOURCE_TOKENS_H
#define TWINBENCH_SOURCE_TOKENS_H

#include "geometry/geometry.h"
#include "source/span.h"

enum { LARGEST_SOURCE = 4 << 20, MOST_TOKENS = 1 << 20 };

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

#endif
