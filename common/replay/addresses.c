#include "replay/addresses.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { ADDRESS_BYTES = sizeof(uint64_t) };

/* Ranges that overlap count as equal. No two in a map do. */
static int by_place(const void *first, const void *second)
{
    const AddressRange *a = first, *b = second;
    return a->start < b->start ? -(b->start - a->start >= a->size) : a->start - b->start >= b->size;
}

static AddressRange *find_overlap(const AddressMap *map, AddressRange range)
{
    AddressRange **node = tfind(&range, &map->tree, by_place);
    return node ? *node : NULL;
}

const AddressRange *addresses_find(const AddressMap *map, uint64_t address)
{
    return find_overlap(map, (AddressRange){address, .size = 1});
}

void addresses_add(AddressMap *map, AddressRange range)
{
    uint64_t end = range.start + range.size;
    if (end <= range.start)
        return;
    for (AddressRange *old; (old = find_overlap(map, range)); map->count--) {
        tdelete(old, &map->tree, by_place);
        free(old);
    }
    if (!tsearch(memcpy(reallocate(NULL, 1, sizeof range), &range, sizeof range), &map->tree,
                 by_place))
        memory_exhausted();
    if (!map->count++ || range.start < map->lowest)
        map->lowest = range.start;
    if (end > map->highest)
        map->highest = end;
}

void addresses_release(AddressMap *map)
{
    tdestroy(map->tree, free);
    *map = (AddressMap){0};
}

const AddressRange *addresses_next(const AddressMap *map, const void *bytes, size_t size,
                                   size_t *at)
{
    if (!map->count)
        return NULL;
    uint64_t lowest = map->lowest, span = map->highest - lowest, address;
    for (size_t i = *at; i + ADDRESS_BYTES <= size; i += ADDRESS_BYTES) {
        memcpy(&address, (const char *)bytes + i, sizeof address);
        if (address - lowest > span)
            continue;
        const AddressRange *range = addresses_find(map, address);
        range = range ? range : addresses_find(map, address - 1);
        if (range) {
            *at = i;
            return range;
        }
    }
    return NULL;
}

bool addresses_occur(const AddressMap *map, const void *bytes, size_t size, uint64_t offset)
{
    return addresses_next(map, bytes, size, &(size_t){-offset % ADDRESS_BYTES}) != NULL;
}

void addresses_translate(const AddressMap *map, void *bytes, size_t size, uint64_t offset)
{
    const AddressRange *range;
    for (size_t at = -offset % ADDRESS_BYTES; (range = addresses_next(map, bytes, size, &at));
         at += ADDRESS_BYTES) {
        uint64_t address;
        memcpy(&address, (char *)bytes + at, sizeof address);
        address += range->target - range->start;
        memcpy((char *)bytes + at, &address, sizeof address);
    }
}
