/* The account of what a program's host received: a receipt for each download, with what is known
 * of the memory that it came from. downloads.c compares two programs' receipts. */
#ifndef TWINBENCH_DIFF_RECEIPTS_H
#define TWINBENCH_DIFF_RECEIPTS_H

#include "diff/diff.h"

/* A launch that may have written an allocation, through a pointer to `offset`. */
typedef struct {
    uint64_t offset;
    uint32_t number; /* of the launch that computed the values, which a copy may have moved here */
    const Operand *operand;   /* NULL if nothing is known to have written there */
    const BufferPair *buffer; /* NULL if the operand has no counterpart */
    Type type;
    bool is_ignored;
} Writer;

typedef struct Receipt {
    const Event *download;        /* NULL for a buffer's last values */
    size_t key;                   /* rises with the order of the downloads */
    const Allocation *allocation; /* NULL for memory that was not seen */
    uint64_t offset, size;
    bool is_strided;
    uint32_t after; /* the last launch before it; or 0 */
    Writer writer;

    const char *bytes;      /* NULL if they were not kept */
    const Content *content; /* of those bytes; or NULL */
    const Content *memory;  /* of the whole allocation at that time; or NULL */
    const char *initial;    /* the same bytes before any kernel ran; or NULL */
    uint64_t uploaded;      /* only a kernel can have set the bytes from this one on */
    const char *last_kept;  /* in place of `bytes`: the same after an earlier launch; or NULL */
    bool is_as_launched;    /* no transfer has written the allocation since its last snapshot */

    /* downloads.c sets these. */
    uint64_t compared;      /* bytes, from the start */
    bool counterpart_ended; /* those reach the end of the other program's allocation */
    struct Receipt *rival;  /* the likeliest counterpart, whose values differ; or NULL */
} Receipt;

typedef struct {
    Receipt *items; /* in the order of their writers, and each writer's by address */
    size_t count;
    bool has_downloads;
} Receipts;

/* `with_buffers` adds the last values of each buffer that a kernel changed. It leaves out what
 * the user ignores. */
Receipts receipts_find(Diff *diff, size_t side, bool with_buffers, Arena *arena);

#endif
