/* What the files behind downloads_compare share: a receipt for each download, with what is known of
 * the memory that it came from (receipts.c). downloads.c matches two programs' receipts, with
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
    const Allocation *allocation; /* NULL for memory that was not seen */
    uint64_t offset, size;
    bool is_strided;
    uint32_t after; /* the last launch before it; or 0 */
    Writer writer;

    const Content *content; /* or NULL */
    const char *bytes;      /* NULL if they were not kept */
    const char *initial;    /* the same bytes as the host left them, before any kernel; or NULL */
    bool is_uncomputed;     /* no kernel changed any of it */

    uint64_t compared;     /* bytes, from the start */
    struct Receipt *match; /* that the last of those agreed with; or NULL */
    struct Receipt *rival; /* the likeliest counterpart, whose values differ; or NULL */
} Receipt;

/* In the order of their writers, and each writer's by address. */
typedef struct {
    Receipt **items;
    size_t count;
} Receipts;

/* One comparison of two programs' receipts. */
typedef struct {
    Diff *diff;
    const float *gaps; /* see downloads_compare */
    Arena arena;
    Receipts all[2];
    Receipts pending[2]; /* those that have bytes left to compare, as of pending_update */
    Downloads result;
} Account;

/* Sets `all`, without what the user ignores, and the result's count. If the first program receives
 * nothing, each buffer that a kernel changed has a receipt for its last values. */
void receipts_find(Account *account);

void pending_update(Account *account);

static inline uint64_t bytes_left(const Receipt *receipt)
{
    return receipt->size - receipt->compared;
}

/* Whether a paired launch wrote it, and agreed with its partner. */
static inline bool writer_agreed(const Account *account, size_t side, const Receipt *receipt)
{
    uint32_t number = receipt->writer.number;
    return receipt->writer.buffer &&
           account->gaps[side ? account->diff->partners[1][number] : number] >= 0;
}

/* Adds a sentence that lasts, once. */
static inline void account_remark(Account *account, const char *remark)
{
    if (!strings_contain(&account->result.remarks, remark))
        strings_add(&account->result.remarks, &account->diff->arena, remark);
}

/* Of the bytes that are left. It is unknown if they do not begin with a whole value. */
Type receipt_type(const Receipt *receipt);

/* How the next values of the first's receipt differ from those of its rival. */
Difference receipt_against_rival(const Account *account, Receipt *own);

/* layouts.c: whether it is known that no kernel changed these bytes of it. */
bool receipt_is_untouched(const Receipt *receipt, uint64_t offset, uint64_t size);

/* If the longer is the shorter with padding that no kernel changed, in each row or at the start of
 * memory that the host shares or maps, it cuts that out and returns true. */
bool receipts_cut_padding(Receipt *a, Receipt *b, Arena *arena);

/* Whether it holds one value for each work-group of the launch that wrote it. */
bool receipt_is_by_group(const Diff *diff, size_t side, const Receipt *receipt);

/* Whether they are partial sums from different groups, whose totals agree. */
bool receipts_total_alike(Account *account, const Receipt *a, const Receipt *b);

/* unmatched.c: judges what has no match, and completes the result. */
void unmatched_judge(Account *account);

#endif
