/* A hash table from a handle or a hash to a number or a pointer, where 0 means absent. */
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

#endif
