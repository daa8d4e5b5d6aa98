/* A compiler's flags as options: a word, and the next where that is its value. */
#ifndef TWINBENCH_EXPLAIN_FLAGS_H
#define TWINBENCH_EXPLAIN_FLAGS_H

#include "base/text.h"

typedef struct {
    const char *name;  /* without dashes: ftz, I, or for a macro D and its name */
    const char *value; /* "" where there is none */
    Strings words;     /* as it was given */
} Flag;

/* Takes the option at `*at`, and moves on. False at the end. */
bool flags_next(const Strings *flags, size_t *at, Flag *flag, Arena *arena);

/* The last option with one of these names, which spaces separate. Its name is NULL if none. */
Flag flags_find(const Strings *flags, const char *names, Arena *arena);

Strings flags_without(const Strings *flags, const char *names, Arena *arena);

#endif
