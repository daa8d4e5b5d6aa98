/* Where a value in device memory came from. */
#ifndef TWINBENCH_DIFF_ORIGIN_H
#define TWINBENCH_DIFF_ORIGIN_H

#include "diff/diff.h"
#include "result/program.h"

typedef struct {
    enum {
        ORIGIN_NONE, /* nothing wrote it */
        ORIGIN_HOST, /* the host may have, with no call */
        ORIGIN_TRANSFER,
        ORIGIN_LAUNCH,
        ORIGIN_UNSEEN /* perhaps a launch whose data was not kept */
    } kind;
    const Event *event;
    const Event *missed; /* a later transfer into its buffer that did not cover it; or NULL */
} Origin;

typedef struct {
    const Allocation *allocation;
    uint64_t offset, size;
} Bytes;

/* The last thing before `event` that wrote those bytes. */
Origin origin_find(const Diff *diff, size_t side, const Event *event, Bytes bytes);

/* What is to blame, when two values with these origins differ. */
Culprit origins_blame(const Diff *diff, const Origin origins[2]);

/* As in "an upload of 4 KiB before launch 3". */
const char *origin_phrase(const Diff *diff, size_t side, const Origin *origin, Arena *arena);

#endif
