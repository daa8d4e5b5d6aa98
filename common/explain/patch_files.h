/* Carries the edits of a text that was compiled over to the user's files that the text came from.
 * All of it lives in an arena. */
#ifndef TWINBENCH_EXPLAIN_PATCH_FILES_H
#define TWINBENCH_EXPLAIN_PATCH_FILES_H

#include "explain/patch_lines.h"
#include "source/user_files.h"

enum { LARGEST_PATCHED = 64 << 20 }; /* bytes of a file */

typedef struct {
    const char *path; /* absolute, with no links */
    const char *before, *after;
    bool has_strings; /* the edits are in its strings */
    bool is_inexact;  /* the program replaces some of its words before it compiles it */
} EditedFile;

typedef struct {
    EditedFile *items;
    size_t count;
} EditedFiles;

/* The origins of a text that is a whole file. */
LineOrigins origins_in_file(const char *path, const char *text, Arena *arena);

/* The files as they are on disk now, and with the edits that turn `text` into `edited`.
 * STATUS_CHECK says why an edit has no place in them. */
Status files_edit(const char *text, const LineOrigins *origins, const char *edited, Arena *arena,
                  EditedFiles *files, Error *error);

typedef struct {
    const char *text;
    LineOrigins origins;
} TracedText;

/* `other`, with those of the edits of `own` that fall on lines of a file which both texts hold. */
const char *edits_carry(const TracedText *own, LineEdits edits, const TracedText *other,
                        Arena *arena);

/* False if none can, which needs no search for their files. */
bool edits_may_reach(const char *own, LineEdits edits, const char *other, Arena *arena);

/* Adds the edits of `more`. STATUS_CHECK if they conflict. */
Status files_merge(EditedFiles *files, const EditedFiles *more, Arena *arena, Error *error);

const EditedFile *files_find(const EditedFiles *files, const char *path); /* or NULL */

/* The folder from which their paths are given: the current one if it holds them all. */
const char *files_root(const EditedFiles *files, Arena *arena);

/* Appends them as a unified diff, for `git apply` or `patch -p1` in `root`. */
Status files_diff(const EditedFiles *files, const char *root, Arena *arena, Text *out,
                  Error *error);

/* `path` from `root` on, if it is below it; and otherwise NULL. */
const char *path_below(const char *path, const char *root);

#endif
