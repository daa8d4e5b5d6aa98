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

/* How many ranges start before the address. */
static size_t count_before(const Ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ranges_add(Ranges *ranges, Range range)
{
    if (ranges->count == ranges->capacity) {
        ranges->capacity = 2 * ranges->capacity + 1;
        ranges->items = reallocate(ranges->items, ranges->capacity, sizeof range);
    }
    if (!ranges->count || range.end - range.start > ranges->longest)
        ranges->longest = range.end - range.start;
    size_t at = count_before(ranges, range.start + 1);
    memmove(&ranges->items[at + 1], &ranges->items[at], (ranges->count++ - at) * sizeof range);
    ranges->items[at] = range;
}

void ranges_remove(Ranges *ranges, uint64_t start, const void *item)
{
    Range *items = ranges->items;
    for (size_t at = count_before(ranges, start + 1); at-- > 0 && items[at].start == start;)
        if (items[at].item == item) {
            memmove(&items[at], &items[at + 1], (--ranges->count - at) * sizeof *items);
            return;
        }
}

void *ranges_find(const Ranges *ranges, uint64_t address)
{
    size_t at = count_before(ranges, address + 1);
    return at && address < ranges->items[at - 1].end ? ranges->items[at - 1].item : NULL;
}

void *ranges_next(const Ranges *ranges, uint64_t start, uint64_t end, size_t *cursor)
{
    if (*cursor == SIZE_MAX)
        *cursor = count_before(ranges, end);
    while (*cursor && ranges->items[*cursor - 1].start + ranges->longest > start)
        if (ranges->items[--*cursor].end > start)
            return ranges->items[*cursor].item;
    return NULL;
}
