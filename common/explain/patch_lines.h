/* The lines in which two texts differ, as diff(1) finds them. All of it lives in the arena. */
#ifndef TWINBENCH_EXPLAIN_PATCH_LINES_H
#define TWINBENCH_EXPLAIN_PATCH_LINES_H

#include "base/text.h"

/* `count` lines of the old text, from line `first` (the first is 0), give way to `text`. */
typedef struct {
    size_t first, count;
    const char *text; /* whole lines */
} LineEdit;

typedef struct {
    LineEdit *items; /* in order */
    size_t count;
} LineEdits;

Strings text_lines(const char *text, Arena *arena); /* each with its line end */

/* Both fail only if diff cannot be run. The hunks are a unified diff without its two headers. */
Status text_edits(const char *before, const char *after, Arena *arena, LineEdits *edits,
                  Error *error);
Status text_hunks(const char *before, const char *after, Arena *arena, const char **hunks,
                  Error *error);

/* Makes in `*text` the edits that turn `before` into `after`. One that it has already is not made
 * twice. STATUS_CHECK, with `*text` as it was, if it has other edits of the same lines. */
Status text_merge(const char **text, const char *before, const char *after, Arena *arena,
                  Error *error);

#endif
