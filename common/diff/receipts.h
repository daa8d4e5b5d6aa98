/* The account of what a program's host received: a receipt for each download, with what is known
 * of the memory that it came from (receipts.c). downloads.c matches two programs' receipts, with
 * layouts.c where their shapes differ, and unmatched.c judges what is left. */
#ifndef TWINBENCH_DIFF_RECEIPTS_H
#define TWINBENCH_DIFF_RECEIPTS_H

#include "diff/divergence.h"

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
    const char *initial;    /* the same bytes as the host left them, before any kernel; or NULL */
    const char *last_kept;  /* in place of `bytes`: the same after an earlier launch; or NULL */
    bool is_as_launched;    /* no transfer has written the allocation since its last snapshot */
    bool is_uncomputed;     /* no kernel changed any of it */
    /* Stands for the launches that wrote the allocation, if each agreed with its partner; or 0. */
    uint64_t story;

    /* downloads.c sets these. */
    uint64_t compared;     /* bytes, from the start */
    struct Receipt *match; /* that the last of those agreed with; or NULL */
    struct Receipt *rival; /* the likeliest counterpart, whose values differ; or NULL */
} Receipt;

typedef struct {
    Receipt *items; /* in the order of their writers, and each writer's by address */
    size_t count;
    bool has_downloads;
} Receipts;

/* `with_buffers` adds the last values of each buffer that a kernel changed. It leaves out what
 * the user ignores. */
Receipts receipts_find(const DiffSearch *search, size_t side, bool with_buffers, Arena *arena);

static inline uint64_t bytes_left(const Receipt *receipt)
{
    return receipt->size - receipt->compared;
}

/* Whether it is known that no kernel changed these bytes of it. */
bool receipt_is_untouched(const Receipt *receipt, uint64_t offset, uint64_t size);

/* What no kernel changed in either program, in the next `size` bytes of two receipts. */
typedef struct {
    bool differs;
    /* Both programs put mostly the same values there, so it is no padding. A kernel may have
     * written them again as they were, as a clamp does. */
    bool is_data;
} Untouched;

/* Both must have `bytes` and `initial`. */
Untouched receipts_untouched(const Receipt *a, const Receipt *b, uint64_t size);

/* Adds a sentence that lasts to the tally, once. */
static inline void receipts_remark(DiffSearch *search, const char *remark)
{
    if (!strings_contain(&search->tally.remarks, remark))
        strings_add(&search->tally.remarks, &search->diff->arena, remark);
}

/* Of the bytes that are left. It is unknown if they do not begin with a whole value. */
Type receipt_type(const Receipt *receipt);

/* One program's receipts that have bytes left to compare. */
typedef struct {
    Receipt **items;
    size_t count;
    uint64_t bytes;
} Pending;

Pending receipts_pending(const Receipts *receipts, Arena *arena);

/* If the two hold like rows at different pitches, it cuts from the wider's rows the padding that no
 * kernel changed, and returns true. */
bool receipts_fit_rows(Receipt *a, Receipt *b, Arena *arena);

/* The same for a start that no kernel changed, in memory that the host shares or maps. */
bool receipts_fit_start(Receipt *a, Receipt *b);

/* Whether it holds one value for each work-group of the launch that wrote it. */
bool receipt_is_by_group(const Diff *diff, size_t side, const Receipt *receipt);

/* Whether they are partial sums from different groups, whose totals agree. */
bool receipts_total_alike(DiffSearch *search, const Receipt *a, const Receipt *b);

/* How the next values of the first's receipt differ from those of its rival. */
Difference receipt_against_rival(const DiffSearch *search, Receipt *own);

/* Judges what has no match, and completes the tally. It returns a divergence if the second receives
 * less. */
Divergence unmatched_judge(DiffSearch *search, const Receipts receipts[2], Arena *arena);

#endif
