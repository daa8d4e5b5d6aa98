/* What a Patch holds: patch_add.c fills it, and patch_text.c writes it. */
#ifndef TWINBENCH_EXPLAIN_PATCH_CONTENTS_H
#define TWINBENCH_EXPLAIN_PATCH_CONTENTS_H

#include "explain/patch.h"
#include "explain/patch_files.h"

/* One text that a subject compiled, with the fixes that the patch has for it so far. */
typedef struct {
    const char *subject, *path;
    const char *original, *edited;
} Compiled;

typedef struct {
    const char *subject;
    Fix fix;
    const char *diff;     /* of its edits alone; or NULL */
    const char *left_out; /* why they are not in the patch; or NULL */
    const char *inexact;  /* a file with placeholders; or NULL */
    const char *shared;   /* a file that another side compiles too; or NULL */
    const char *for_host; /* a clause on host code that the edits reach too; or NULL */
    const char *doubt;    /* its subject's */
} PatchEntry;

/* What adding a fix changes, all together or not at all. */
typedef struct {
    Compiled *texts; /* the last for a subject and path is the one that counts */
    size_t text_count;
    EditedFiles files;
} Edited;

struct Patch {
    Arena *arena;
    Strings given, remarks, advice;
    PatchEntry *entries;
    size_t entry_count;
    Edited edited;
};

#endif
