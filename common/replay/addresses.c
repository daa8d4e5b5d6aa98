#include "replay/addresses.h"

#include <stdlib.h>
#include <string.h>

enum { ADDRESS_BYTES = sizeof(uint64_t) };

void addresses_add(AddressMap *map, AddressRange range)
{
    uint64_t end = range.start + range.size;
    size_t cursor = SIZE_MAX;
    if (end <= range.start)
        return;
    for (AddressRange *old; (old = ranges_next(map, range.start, end, &cursor)); free(old))
        ranges_remove(map, old->start, old);
    void *copy = memcpy(reallocate(NULL, 1, sizeof range), &range, sizeof range);
    ranges_add(map, (Range){range.start, end, copy});
}

void addresses_release(AddressMap *map)
{
    for (size_t i = 0; i < map->count; i++)
        free(map->items[i].item);
    free(map->items);
    *map = (AddressMap){0};
}

const AddressRange *addresses_next(const AddressMap *map, const void *bytes, size_t size,
                                   size_t *at)
{
    if (!map->count)
        return NULL;
    uint64_t lowest = map->items->start, span = map->items[map->count - 1].end - lowest, address;
    for (size_t i = *at; i + ADDRESS_BYTES <= size; i += ADDRESS_BYTES) {
        memcpy(&address, (const char *)bytes + i, sizeof address);
        if (address - lowest > span)
            continue;
        const AddressRange *range = ranges_find(map, address);
        range = range ? range : ranges_find(map, address - 1);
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
