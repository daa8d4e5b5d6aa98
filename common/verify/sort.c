/* A radix sort, from the most significant digit. It moves 64-bit entries, each with a row's number
 * in its low bits and a part of that row's key above them. Rows that tie on one part get the next.
 */
#include "verify/sort.h"

#include "base/host.h"
#include "base/parallel.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    FEW_ROWS = 40,         /* are quicker to sort by insertion */
    THREAD_ROWS = 1 << 16, /* are worth a thread */
    PREFETCH_ROWS = 32,    /* ahead of the copy, since sorted rows come from all over memory */
};

/* A column, and what turns its values into unsigned keys of the same order. */
typedef struct {
    Column values;
    uint64_t sign;     /* the sign bit; or 0 for an unsigned type */
    uint64_t infinity; /* its bits; or 0 for an integer type */
} KeyColumn;

/* Entries whose rows tie on all that comes before one part of the key. */
typedef struct {
    size_t first, count;
    size_t column, lane, bit; /* where that part begins; `bit` counts from the top */
    bool has_keys;            /* whether the entries hold that part yet */
} Bucket;

typedef struct {
    Bucket *items;
    size_t count, capacity;
} Buckets;

typedef struct {
    KeyColumn *columns;
    size_t column_count, row_bits;
    uint64_t *entries, *spare;
    Buckets buckets; /* that are not sorted yet */
} Sort;

/* The part of a bucket that one thread takes. */
typedef struct {
    uint64_t any_set, any_clear; /* the bits that are so in some entry */
    size_t places[DIGITS];       /* first the count of each digit, then where its next entry goes */
} Slice;

/* The splitting of a bucket by the digit that lies `shift` bits up. */
typedef struct {
    const Sort *sort;
    Bucket bucket;
    Slice *slices;
    size_t slice_count, slice_rows, shift;
} Split;

static size_t row_of(const Sort *sort, uint64_t entry)
{
    return entry & ((UINT64_C(1) << sort->row_bits) - 1);
}

static inline uint64_t key_of(const KeyColumn *column, uint64_t bits)
{
    if (!column->infinity)
        return bits ^ column->sign;
    uint64_t magnitude = bits & ~column->sign;
    if (magnitude > column->infinity)
        return UINT64_MAX;
    return bits & column->sign ? column->sign - magnitude : column->sign + magnitude;
}

static void add_bucket(Buckets *buckets, Bucket bucket, size_t first, size_t end)
{
    if (end - first < 2)
        return;
    if (buckets->count == buckets->capacity) {
        buckets->capacity = 2 * buckets->capacity + DIGITS;
        buckets->items = reallocate(buckets->items, buckets->capacity, sizeof bucket);
    }
    bucket.count = end - first;
    bucket.first += first;
    buckets->items[buckets->count++] = bucket;
}

/* Adds some entries of a bucket that tie on its part of the key, if the key has another part. */
static void add_ties(const Sort *sort, Buckets *buckets, Bucket bucket, size_t first, size_t end)
{
    const Column *values = &sort->columns[bucket.column].values;
    bucket.has_keys = false;
    bucket.bit += 64 - sort->row_bits;
    if (bucket.bit >= 8 * scalar_size(values->scalar)) {
        bucket.bit = 0;
        bucket.lane = (bucket.lane + 1) % values->lanes;
        bucket.column += bucket.lane == 0;
    }
    if (bucket.column < sort->column_count)
        add_bucket(buckets, bucket, first, end);
}

static Slice *slice_at(const Split *split, LoopRange range)
{
    return &split->slices[range.first / split->slice_rows];
}

static Status read_keys(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Split *split = context;
    const Sort sort = *split->sort;
    const KeyColumn column = sort.columns[split->bucket.column];
    const char *lane = column_address(&column.values, split->bucket.lane);
    size_t size = scalar_size(column.values.scalar), shift = 64 - 8 * size + split->bucket.bit;
    uint64_t *entries = sort.entries + split->bucket.first, any_set = 0, any_clear = 0;
    for (size_t i = range.first; i < range.end; i++) {
        if (!split->bucket.has_keys) {
            uint64_t row = row_of(&sort, entries[i]);
            uint64_t bits = bits_load(lane + row * column.values.stride, size, false);
            entries[i] = key_of(&column, bits) << shift >> sort.row_bits << sort.row_bits | row;
        }
        any_set |= entries[i];
        any_clear |= ~entries[i];
    }
    slice_at(split, range)->any_set = any_set;
    slice_at(split, range)->any_clear = any_clear;
    return STATUS_OK;
}

static Status count_digits(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Split split = *(const Split *)context;
    const uint64_t *entries = split.sort->entries + split.bucket.first;
    size_t *counts = memset(slice_at(&split, range)->places, 0, DIGITS * sizeof *counts);
    for (size_t i = range.first; i < range.end; i++)
        counts[(entries[i] >> split.shift) % DIGITS]++;
    return STATUS_OK;
}

static Status deal_entries(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Split split = *(const Split *)context;
    const uint64_t *entries = split.sort->entries + split.bucket.first;
    uint64_t *spare = split.sort->spare + split.bucket.first;
    size_t *places = slice_at(&split, range)->places;
    for (size_t i = range.first; i < range.end; i++)
        spare[places[(entries[i] >> split.shift) % DIGITS]++] = entries[i];
    return STATUS_OK;
}

static Status copy_back(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Split *split = context;
    size_t first = split->bucket.first + range.first;
    memcpy(split->sort->entries + first, split->sort->spare + first,
           (range.end - range.first) * sizeof(uint64_t));
    return STATUS_OK;
}

/* These bodies cannot fail. Most buckets are too small to be worth the call of parallel_for. */
static void each_slice(Split *split, LoopBody *body)
{
    if (split->slice_count == 1)
        body(split, (LoopRange){.end = split->bucket.count}, NULL);
    else
        parallel_for(split->bucket.count, split->slice_rows, body, split, NULL);
}

static void sort_by_insertion(const Sort *sort, Bucket bucket, Buckets *left)
{
    uint64_t *entries = sort->entries + bucket.first;
    for (size_t i = 1; i < bucket.count; i++) {
        uint64_t entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1] > entry; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
    for (size_t first = 0, end = 1; first < bucket.count; end++)
        if (end == bucket.count || (entries[first] ^ entries[end]) >> sort->row_bits) {
            if (end - first > 1)
                add_ties(sort, left, bucket, first, end);
            first = end;
        }
}

static void split_by_digit(Split *split, Buckets *left)
{
    each_slice(split, count_digits);
    for (size_t digit = 0, end = 0; digit < DIGITS; digit++) {
        size_t first = end;
        for (size_t i = 0; i < split->slice_count; i++) {
            size_t count = split->slices[i].places[digit];
            split->slices[i].places[digit] = end;
            end += count;
        }
        add_bucket(left, split->bucket, first, end);
    }
    each_slice(split, deal_entries);
    each_slice(split, copy_back);
}

/* Orders a bucket by the first digit on which its entries differ, and adds its parts to `left`. */
static void split_bucket(Split split, Buckets *left)
{
    const Sort *sort = split.sort;
    size_t count = split.bucket.count;
    split.slice_rows = (count + split.slice_count - 1) / split.slice_count;
    each_slice(&split, read_keys);
    split.bucket.has_keys = true;
    uint64_t any_set = 0, any_clear = 0;
    for (size_t i = 0; i < split.slice_count; i++) {
        any_set |= split.slices[i].any_set;
        any_clear |= split.slices[i].any_clear;
    }
    uint64_t differing = (any_set & any_clear) >> sort->row_bits;
    if (!differing) {
        add_ties(sort, left, split.bucket, 0, count);
    } else if (count <= FEW_ROWS) {
        sort_by_insertion(sort, split.bucket, left);
    } else {
        split.shift =
            sort->row_bits + 64 - DIGIT_BITS - (size_t)__builtin_clzll(differing | (DIGITS - 1));
        split_by_digit(&split, left);
    }
}

static Status sort_buckets(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Sort *sort = context;
    Buckets left = {0};
    Slice slice;
    for (size_t i = range.first; i < range.end; i++) {
        add_bucket(&left, sort->buckets.items[i], 0, sort->buckets.items[i].count);
        while (left.count)
            split_bucket((Split){sort, left.items[--left.count], &slice, .slice_count = 1}, &left);
    }
    free(left.items);
    return STATUS_OK;
}

static Status number_rows(void *entries, LoopRange range, Error *error)
{
    (void)error;
    for (size_t i = range.first; i < range.end; i++)
        ((uint64_t *)entries)[i] = i;
    return STATUS_OK;
}

/* All threads work together on each bucket that is too large to leave to one of them. */
static void sort_entries(Sort *sort, size_t rows)
{
    size_t threads = parallel_threads();
    Slice *slices = reallocate(NULL, threads, sizeof *slices);
    parallel_for(rows, THREAD_ROWS, number_rows, sort->entries, NULL);
    sort->buckets.count = 0;
    add_bucket(&sort->buckets, (Bucket){0}, 0, rows);
    for (size_t i = 0; i < sort->buckets.count; i++) {
        Bucket bucket = sort->buckets.items[i];
        size_t worth = bucket.count / THREAD_ROWS;
        if (!worth || bucket.count < rows / (2 * threads))
            continue;
        sort->buckets.items[i].count = 0;
        split_bucket(
            (Split){sort, bucket, slices, .slice_count = worth < threads ? worth : threads},
            &sort->buckets);
    }
    parallel_for(sort->buckets.count, 1, sort_buckets, sort, NULL);
    free(slices);
}

typedef struct {
    const Sort *sort;
    Column from;
    char *to;
} Gather;

static Status gather_rows(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Gather gather = *(const Gather *)context;
    const Sort sort = *gather.sort;
    const Column from = gather.from;
    size_t size = scalar_size(from.scalar);
    for (size_t i = range.first; i < range.end; i++) {
        if (i + PREFETCH_ROWS < range.end)
            __builtin_prefetch(from.bytes +
                               row_of(&sort, sort.entries[i + PREFETCH_ROWS]) * from.stride);
        const char *row = from.bytes + row_of(&sort, sort.entries[i]) * from.stride;
        for (size_t lane = 0; lane < from.lanes; lane++)
            bits_store(
                gather.to + (i * from.lanes + lane) * size, size, false,
                bits_load(row + (from.offsets ? from.offsets[lane] : lane * size), size, false));
    }
    return STATUS_OK;
}

static KeyColumn key_column(Column values)
{
    KeyColumn column = {.values = values};
    if (scalar_least(values.scalar) < 0)
        column.sign = UINT64_C(1) << (8 * scalar_size(values.scalar) - 1);
    if (scalar_is_real(values.scalar))
        column.infinity = real_bits(values.scalar, INFINITY);
    return column;
}

static void sort_table(Sort *sort, ColumnPair *columns, const size_t *order, size_t side,
                       size_t rows)
{
    for (size_t i = 0; i < sort->column_count; i++)
        sort->columns[i] = key_column(columns[order[i]].values[side]);
    sort_entries(sort, rows);
    for (size_t i = 0; i < sort->column_count; i++) {
        Column *values = &columns[i].values[side];
        Gather gather = {sort, *values, columns[i].sorted[side]};
        parallel_for(rows, THREAD_ROWS / values->lanes + 1, gather_rows, &gather, NULL);
        *values = column_of(type_of(values->scalar, (unsigned)values->lanes), 0, gather.to);
    }
}

Status sort_tables(ColumnPair *columns, size_t column_count, size_t rows, Error *error)
{
    size_t widest = 0;
    for (size_t i = 0; i < column_count; i++)
        widest = columns[i].values[1].stride > widest ? columns[i].values[1].stride : widest;
    void *memory;
    TRY(host_allocate(2 * rows * sizeof(uint64_t) + widest, &memory, error));
    Sort sort = {reallocate(NULL, column_count, sizeof(KeyColumn)), column_count,
                 .row_bits = 64 - (size_t)__builtin_clzll(rows | 1), .entries = memory,
                 .spare = (uint64_t *)memory + rows};
    size_t *order = reallocate(NULL, column_count, sizeof *order), *next = order;
    for (int reals = 0; reals <= 1; reals++)
        for (size_t i = 0; i < column_count; i++)
            if (scalar_is_real(columns[i].values->scalar) == reals)
                *next++ = i;
    for (size_t side = 0; side < 2; side++)
        sort_table(&sort, columns, order, side, rows);
    pair_near_ties(columns, order, column_count, rows, memory);
    free(order);
    free(sort.buckets.items);
    free(sort.columns);
    free(memory);
    return STATUS_OK;
}
