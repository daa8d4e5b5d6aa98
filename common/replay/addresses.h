/* Finding addresses inside bytes, and changing them where memory lies elsewhere than it did. An
 * address is any eight aligned bytes that point into a known range, or just past its end. */
#ifndef TWINBENCH_REPLAY_ADDRESSES_H
#define TWINBENCH_REPLAY_ADDRESSES_H

#include "recording/recording.h"

typedef struct {
    uint64_t start, size;
    uint64_t target; /* what `start` becomes */
    const Allocation *allocation;
} AddressRange;

/* Empty when zeroed. */
typedef struct {
    void *tree; /* of AddressRange, for tsearch */
    size_t count;
    uint64_t lowest, highest; /* no range lies outside these */
} AddressMap;

/* It replaces every range that it overlaps. */
void addresses_add(AddressMap *map, AddressRange range);
void addresses_release(AddressMap *map);

/* The range that holds the address; or NULL. */
const AddressRange *addresses_find(const AddressMap *map, uint64_t address);

/* Looks at `*at`, `*at` + 8 and so on, and stops at the first address. NULL if there is none. */
const AddressRange *addresses_next(const AddressMap *map, const void *bytes, size_t size,
                                   size_t *at);

/* `offset` is where the bytes lie in their allocation, which decides their alignment. */
bool addresses_occur(const AddressMap *map, const void *bytes, size_t size, uint64_t offset);
void addresses_translate(const AddressMap *map, void *bytes, size_t size, uint64_t offset);

#endif
