/* --patch: fixes as a unified diff against the user's own files, and words for what no diff can do.
 */
#ifndef TWINBENCH_EXPLAIN_PATCH_H
#define TWINBENCH_EXPLAIN_PATCH_H

#include "explain/fix.h"

typedef struct Patch Patch; /* lives in the arena */

/* Call it before the work. It refuses a path that cannot be written, or that holds anything but a
 * patch, and removes an earlier run's patch, so that a run that fails leaves no stale one. */
Status patch_prepare(const char *path, Error *error);

/* `given` has the paths of --source, or is NULL. */
Patch *patch_new(const Strings *given, Arena *arena);

/* A file of a side, as a recorded program had it. The side's copy has another path, and may differ
 * in its lines of #include. */
typedef struct {
    const char *path_in_side;
    const char *path; /* absolute; or the same, for a text that the program held in memory */
    const char *text;
} RecordedFile;

typedef struct {
    RecordedFile *items;
    size_t count;
} RecordedFiles;

/* Whose fix it is. */
typedef struct {
    const char *name;     /* as in "kernel blur of the second program", or "opencl:0 ported" */
    const Side *original; /* with no fix at all */
    const char *folder;   /* where the program ran, to look for its text in; or NULL */
    RecordedFiles recorded;
    RecordedFiles others; /* that the other sides compile; a text may be NULL */
    const char *doubt;    /* a sentence on what the whole program's replay did not show; or NULL */
    const Case *cases;    /* of the run, all of which must still be right with the patch */
    size_t case_count;
    const char *rival; /* another file that may be its source; or NULL */
} PatchSubject;

/* Adds a fix, after those that come before it. Returns its edits alone as a unified diff, for the
 * report, or NULL if it has none. */
const char *patch_add(Patch *patch, const PatchSubject *subject, const Fix *fix);

/* Each adds a sentence to the text above the diff: on the fixes as a whole, or on a change to the
 * host code that is no fix of a kernel. */
void patch_remark(Patch *patch, const char *sentence);
void patch_advise(Patch *patch, const char *sentence);

/* Writes the file, unless there is no change. The notes are for the report: what the file holds,
 * how to apply it, and what must be done by hand. Their codes are "patch" and "patch-by-hand". */
Status patch_write(const Patch *patch, const char *path, Notes *notes, Error *error);

#endif
