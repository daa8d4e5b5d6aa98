/* A hash table from a handle or a hash to a number or a pointer, where 0 means absent; and a sorted
 * list of address ranges. */
#ifndef TWINBENCH_CAPTURE_TABLE_H
#define TWINBENCH_CAPTURE_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef union {
    uint64_t number;
    void *pointer;
} TableValue;

/* Empty when zeroed. */
typedef struct {
    struct TableSlot *slots;
    size_t capacity, used;
} Table;

TableValue table_get(const Table *table, uint64_t key);

/* Where the key's value is, until the next call. Storing 0 there removes it. */
TableValue *table_place(Table *table, uint64_t key);

/* Makes the value a pointer to a copy of the bytes, and frees the copy that it had. */
void table_put_copy(Table *table, uint64_t key, const void *bytes, size_t size);

void table_release(Table *table);

typedef struct {
    uint64_t start, end;
    void *item;
} Range;

/* Empty when zeroed. Changing it moves the ranges. */
typedef struct {
    Range *items;
    size_t count, capacity;
    uint64_t longest;
} Ranges;

void ranges_add(Ranges *ranges, Range range);
void ranges_remove(Ranges *ranges, uint64_t start, const void *item);

/* The item whose range holds the address, where no two ranges overlap; or NULL. */
void *ranges_find(const Ranges *ranges, uint64_t address);

/* Returns the item of each range that overlaps this one, and then NULL. `*cursor` starts as
 * SIZE_MAX. The item that was returned may be removed. */
void *ranges_next(const Ranges *ranges, uint64_t start, uint64_t end, size_t *cursor);

#endif
