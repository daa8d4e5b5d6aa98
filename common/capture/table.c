#include "capture/table.h"

#include "base/arena.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

/* The key 0 has the slot after the last, so that a key of 0 can mark a free one. */
typedef struct TableSlot {
    uint64_t key;
    TableValue value;
} TableSlot;

static TableSlot *find(const Table *table, uint64_t key)
{
    size_t mask = table->capacity - 1, at = key ? random_bits(key, 0) & mask : table->capacity;
    while (table->slots[at].key && table->slots[at].key != key)
        at = (at + 1) & mask;
    return &table->slots[at];
}

TableValue table_get(const Table *table, uint64_t key)
{
    return table->slots ? find(table, key)->value : (TableValue){0};
}

/* Also drops the keys whose values were removed. */
static void rebuild(Table *table)
{
    Table old = *table;
    size_t old_slots = old.slots ? old.capacity + 1 : 0;
    *table = (Table){.capacity = 16};
    for (size_t i = 0; i < old_slots; i++)
        table->used += old.slots[i].value.number != 0;
    while (table->capacity < 2 * table->used)
        table->capacity *= 2;
    table->slots = reallocate(NULL, table->capacity + 1, sizeof *table->slots);
    memset(table->slots, 0, (table->capacity + 1) * sizeof *table->slots);
    for (size_t i = 0; i < old_slots; i++)
        if (old.slots[i].value.number)
            *find(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

TableValue *table_place(Table *table, uint64_t key)
{
    if (!table->slots || table->used >= table->capacity / 4 * 3)
        rebuild(table);
    TableSlot *slot = find(table, key);
    table->used += slot->key != key;
    slot->key = key;
    return &slot->value;
}

void table_put_copy(Table *table, uint64_t key, const void *bytes, size_t size)
{
    TableValue *place = table_place(table, key);
    place->pointer = memcpy(reallocate(place->pointer, 1, size), bytes, size);
}

void table_release(Table *table)
{
    free(table->slots);
    *table = (Table){0};
}
