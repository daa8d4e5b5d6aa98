/* CUDA has addresses and no handles, so the live allocations are kept in order, and an interior
 * pointer is an offset into the one that holds it. Kernels reach memory through any such pointer,
 * wherever it is stored. */
#include "capture.h"

#include <stdlib.h>
#include <string.h>

static Ranges regions; /* under the lock; they own their items */

static uint64_t end_of(const Region *region)
{
    return region->start + region->allocation.size;
}

/* Most words that are looked up are no address at all. */
static const Region *holding(uint64_t address)
{
    bool is_near = regions.count && address >= regions.items[0].start &&
                   address < regions.items[regions.count - 1].end;
    return is_near ? ranges_find(&regions, address) : NULL;
}

Region find_region(uint64_t address)
{
    HOLD_LOCK();
    const Region *region = holding(address);
    return region ? *region : (Region){0};
}

Location place_in(Region region, uint64_t address)
{
    return region.allocation.number ? (Location){region.allocation, address - region.start}
                                    : (Location){0};
}

Region region_within(uint64_t start, uint64_t size)
{
    HOLD_LOCK();
    const Region *region = ranges_next(&regions, start, start + size, &(size_t){SIZE_MAX});
    return region ? *region : (Region){0};
}

Region region_in_context(CUcontext context)
{
    HOLD_LOCK();
    for (size_t i = regions.count; i-- > 0;) {
        const Region *region = regions.items[i].item;
        if (region->context && region->context == context)
            return *region;
    }
    return (Region){0};
}

void narrow_to_gap(uint64_t address, uint64_t *start, uint64_t *end)
{
    const uint64_t first = *start, last = *end;
    size_t cursor = SIZE_MAX;
    HOLD_LOCK();
    for (const Region *at; (at = ranges_next(&regions, first, last, &cursor));)
        if (at->start > address && at->start < *end)
            *end = at->start;
        else if (at->start <= address && end_of(at) > *start)
            *start = end_of(at);
}

void add_region(Region region)
{
    Region *kept = reallocate(NULL, 1, sizeof *kept);
    *kept = region;
    HOLD_LOCK();
    ranges_add(&regions, (Range){region.start, end_of(kept), kept});
}

static bool remove_at(uint64_t start, CapturedAllocation allocation)
{
    Region *region = ranges_find(&regions, start);
    if (!region || region->allocation.number != allocation.number)
        return false;
    ranges_remove(&regions, region->start, region);
    free(region);
    return true;
}

bool remove_region(Region region)
{
    HOLD_LOCK();
    if (region.host && (uintptr_t)region.host != region.allocation.address)
        remove_at((uintptr_t)region.host, region.allocation);
    return remove_at(region.allocation.address, region.allocation);
}

static const Region *piece_at(uint64_t address)
{
    const Region *region = holding(address);
    return region && region->allocation.flags & ALLOCATION_PIECE ? region : NULL;
}

void reach_pieces(CapturedLaunch *launch, CapturedAllocation allocation)
{
    if (!(allocation.flags & ALLOCATION_PIECE))
        return;
    HOLD_LOCK();
    for (const Region *at = piece_at(allocation.address - 1); at; at = piece_at(at->start - 1))
        launch_reaches(launch, at->allocation);
    for (const Region *at = piece_at(allocation.address + allocation.size); at;
         at = piece_at(end_of(at)))
        launch_reaches(launch, at->allocation);
}

void reach_pointers(CapturedLaunch *launch, const char *bytes, size_t size)
{
    HOLD_LOCK();
    uint64_t word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        const Region *region = holding(word);
        if (!region)
            continue;
        /* A replay knows an allocation by one address. */
        if (region->start != region->allocation.address)
            capture_unfollowed("the host's address of pinned memory in a kernel's struct");
        launch_reaches(launch, region->allocation);
        reach_pieces(launch, region->allocation);
    }
}
