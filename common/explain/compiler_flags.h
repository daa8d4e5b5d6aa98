/* A compiler's options, in any form that a program may give them: `-DA=1`, `-D A=1`,
 * `--define-macro=A=1`, `-fmad false`. */
#ifndef TWINBENCH_EXPLAIN_COMPILER_FLAGS_H
#define TWINBENCH_EXPLAIN_COMPILER_FLAGS_H

#include "base/text.h"

#define FAST_FLAGS "use_fast_math cl-fast-relaxed-math cl-unsafe-math-optimizations"

/* A word of the flags, and the next word if that is its value. */
typedef struct {
    const char *name;  /* without dashes: ftz, I, or for a macro D and its name */
    const char *value; /* "" where there is none, but "1" for a macro */
    Strings words;     /* as it was given */
} Flag;

/* Takes the option at `*at`, and moves on. */
Flag flag_next(const Strings *flags, size_t *at, Arena *arena);

/* The last option with one of these names, which spaces separate. Its name is NULL if none. */
Flag flags_find(const Strings *flags, const char *names, Arena *arena);

/* With `added` in place of the options of these names; or at the end, if there is none. */
Strings flags_replace(const Strings *flags, const char *names, Strings added, Arena *arena);

/* The option's words, in the same form but with another value. */
Strings flag_with_value(Flag flag, const char *value, Arena *arena);

#endif
