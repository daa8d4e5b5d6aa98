#include "extract/launch_memory.h"

#include <stdlib.h>
#include <string.h>

static const Allocation *allocation_of(const Reached *reached)
{
    return reached->snapshot->allocation;
}

static int compare_places(const Allocation *a, const Allocation *b)
{
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : (a->index > b->index) - (a->index < b->index);
}

static int by_place(const void *first, const void *second)
{
    return compare_places(allocation_of(first), allocation_of(second));
}

static int at_place(const void *allocation, const void *reached)
{
    return compare_places(allocation, allocation_of(reached));
}

Reached *memory_reached(const LaunchMemory *memory, const Allocation *allocation)
{
    return allocation && memory->count
               ? bsearch(allocation, memory->items, memory->count, sizeof(Reached), at_place)
               : NULL;
}

static bool is_written(const Reached *reached)
{
    return !same_content(reached->snapshot->before, reached->snapshot->after);
}

/* Returns true if the bytes hold any address. */
static bool follow_addresses(LaunchMemory *memory, const void *bytes, uint64_t size)
{
    const Relocation *range;
    bool found = false;
    uint64_t word;
    for (size_t at = 0;
         bytes && (range = relocations_next(&memory->addresses, bytes, size, &at, &word));
         at += sizeof word) {
        Reached *target = &memory->items[range->id];
        target->splitting = SPLIT_NEVER;
        found = target->is_pointed_to = true;
        target->start_is_stored |= word == range->start;
        target->start_uses += word == range->start;
    }
    return found;
}

static bool overlaps_another(const RecordedCall *call, const RecordedArgument *own)
{
    for (const RecordedArgument *at = call->arguments;
         at && at < call->arguments + call->argument_count; at++)
        if (at->kind == PASSED_POINTER && at->allocation == own->allocation &&
            at->offset > own->offset && at->offset - own->offset < own->size)
            return true;
    return false;
}

static void follow_arguments(LaunchMemory *memory)
{
    const RecordedCall *call = memory->launch->launch.call;
    for (const RecordedArgument *at = call->arguments;
         at && at < call->arguments + call->argument_count; at++) {
        Reached *target = memory_reached(memory, at->view ? at->view->allocation : at->allocation);
        if (at->kind == PASSED_VALUE)
            follow_addresses(memory, at->bytes, at->size);
        if (!target)
            continue;
        target->is_passed = target->is_pointed_to = true;
        target->start_uses += at->kind == PASSED_POINTER && at->offset == 0;
        if (at->view || (at->size == 0 && at->offset))
            target->splitting = SPLIT_NEVER;
        else if (target->splitting == SPLIT_FREELY && overlaps_another(call, at))
            target->splitting = SPLIT_TO_PAIR;
    }
}

static void follow_contents(LaunchMemory *memory, Reached *reached)
{
    const Snapshot *snapshot = reached->snapshot;
    uint64_t size = snapshot->allocation->size;
    if (snapshot->allocation->kind == ALLOCATION_IMAGE || !memory->addresses.count)
        return;
    reached->holds_addresses =
        follow_addresses(memory, diff_bytes(memory->diff, snapshot->before, 0), size);
    if (is_written(reached))
        reached->holds_addresses |=
            follow_addresses(memory, diff_bytes(memory->diff, snapshot->after, 0), size);
    if (reached->holds_addresses)
        reached->splitting = SPLIT_NEVER;
}

/* The pieces of a mapped array are joined. So are neighbours where the second's start may be meant
 * as the first's end, as in a range, unless that would keep a pair from sharing them. */
static bool continues(const Reached *first, const Reached *second, bool is_alone)
{
    const Allocation *a = allocation_of(first), *b = allocation_of(second);
    if (!a->address || a->address + a->size != b->address || a->symbol || b->symbol)
        return false;
    return a->flags & b->flags & ALLOCATION_PIECE ||
           (is_alone &&
            (second->start_uses > 1 || (second->start_is_stored && !is_written(second))));
}

static bool is_loose(const Reached *reached)
{
    return !reached->is_passed && allocation_of(reached)->address &&
           !allocation_of(reached)->symbol;
}

/* A table may lead to more allocations than a case has buffers. Those then share blocks too, with
 * the gaps between them shortened so that each is aligned as it was. */
static void join_blocks(LaunchMemory *memory, bool is_alone)
{
    enum { MOST_LOOSE = 128, ALIGNMENT = 512 };
    size_t loose = 0;
    for (size_t i = 0; i < memory->count; i++)
        loose += is_loose(&memory->items[i]);
    for (Reached *at = memory->items; at < memory->items + memory->count; at++) {
        bool is_first = at == memory->items;
        bool is_packed = !is_first && loose > MOST_LOOSE && is_loose(at - 1) && is_loose(at);
        at->block = is_packed || (!is_first && continues(at - 1, at, is_alone)) ? at[-1].block : at;
        uint64_t end = at->block->block_size;
        const Allocation *before = is_packed ? allocation_of(at - 1) : NULL;
        uint64_t gap = before ? allocation_of(at)->address - before->address - before->size : 0;
        at->start = end + (gap > ALIGNMENT ? ALIGNMENT + gap % ALIGNMENT : gap);
        at->block->block_size = at->start + allocation_of(at)->size;
        if (at->block != at)
            at->block->splitting = SPLIT_NEVER;
    }
}

static bool is_in_a_value(const RecordedCall *call, uint64_t handle)
{
    for (const RecordedArgument *at = call->arguments;
         at && at < call->arguments + call->argument_count; at++)
        for (size_t i = 0; at->kind == PASSED_VALUE && i + sizeof handle <= at->size;
             i += sizeof handle)
            if (memcmp((const char *)at->bytes + i, &handle, sizeof handle) == 0)
                return true;
    return false;
}

/* A later view with the same handle replaces an earlier one. */
static void find_hidden_views(LaunchMemory *memory, const Recording *recording, Arena *arena)
{
    const ImageView **views = NULL;
    size_t count = 0;
    for (const Event *at = recording->events; recording->view_count && at < memory->launch; at++) {
        if (recording_visit(recording, at)->kind != EVENT_VIEW || !at->view || !at->view->handle)
            continue;
        for (size_t i = 0; i < count; i++)
            views[i] = views[i] && views[i]->handle == at->view->handle ? NULL : views[i];
        const Reached *under = memory_reached(memory, at->view->allocation);
        if (under &&
            (!under->is_pointed_to || is_in_a_value(memory->launch->launch.call, at->view->handle)))
            *ARENA_PUSH(arena, views, count) = at->view; // NOLINT(bugprone-sizeof-expression)
    }
    memory->hidden_views = views;
    for (size_t i = 0; i < count; i++)
        if (views[i]) {
            memory_reached(memory, views[i]->allocation)->block->splitting = SPLIT_NEVER;
            views[memory->hidden_view_count++] = views[i];
        }
}

LaunchMemory launch_memory_find(Diff *diff, size_t side, const Event *launch, bool is_alone,
                                Arena *arena)
{
    size_t count = launch->launch.snapshot_count;
    LaunchMemory memory = {diff, launch, kernel_of(&diff->kernels[side], launch),
                           arena_allocate(arena, count, sizeof(Reached)), .count = count};
    for (size_t i = 0; i < count; i++)
        memory.items[i].snapshot = &launch->launch.snapshots[i];
    qsort(memory.items, count, sizeof(Reached), by_place);
    for (size_t i = 0; i < count; i++) {
        const Allocation *allocation = allocation_of(&memory.items[i]);
        memory.items[i].splitting = allocation->symbol    ? SPLIT_NEVER
                                    : allocation->address ? SPLIT_TO_PAIR
                                                          : SPLIT_FREELY;
        if (allocation->address)
            *ARENA_PUSH(arena, memory.addresses.items, memory.addresses.count) =
                (Relocation){allocation->address, allocation->size, allocation->address, i};
    }
    follow_arguments(&memory);
    for (size_t i = 0; i < count; i++)
        follow_contents(&memory, &memory.items[i]);
    join_blocks(&memory, is_alone);
    find_hidden_views(&memory, diff->recordings[side], arena);
    return memory;
}

/* The region of an operand, with its offset in the block; or with no allocation, if it is not in
 * that block. */
static Region region_in(const LaunchMemory *memory, const Reached *block, const Operand *operand)
{
    Region region = operand_region(operand, memory->launch);
    const Reached *own = memory_reached(memory, region.allocation);
    if (!own || own->block != block)
        return (Region){0};
    region.offset += own->start;
    return region;
}

/* Where the operands' types differ, what is written decides, since that is what is compared. */
static Type block_type(const LaunchMemory *memory, const BufferState *whole, const Reached *block)
{
    Type unknown = type_of(SCALAR_UNKNOWN, 1), any = unknown, written = unknown;
    bool all_agree = true, written_agree = true;
    uint64_t offsets = 0;
    size_t count = 0, writers = 0;
    for (size_t i = 0; i < memory->kernel->operand_count; i++) {
        Region own = region_in(memory, block, &memory->kernel->operands[i]);
        if (!own.allocation || (own.size == 0 && own.offset))
            continue;
        all_agree &= !count || (types_equal(own.type, any) && own.type.lanes == any.lanes);
        any = count++ ? any : own.type;
        offsets |= own.offset % type_size(any);
        if (!memcmp(whole->bytes[BEFORE] + own.offset, whole->bytes[AFTER] + own.offset, own.size))
            continue;
        written_agree &= !writers++ || own.type.scalar == written.scalar;
        written = type_of(own.type.scalar, 1);
    }
    return all_agree && !offsets ? any : written_agree ? written : unknown;
}

/* A pointer is spelled as a number of elements. */
static bool is_aligned(const LaunchMemory *memory, const Reached *block, Type type)
{
    const RecordedCall *call = memory->launch->launch.call;
    for (const RecordedArgument *at = call->arguments;
         at && at < call->arguments + call->argument_count; at++) {
        const Reached *own = memory_reached(memory, at->allocation);
        if (own && own->block == block && (own->start + at->offset) % type_size(type))
            return false;
    }
    return true;
}

static const char *block_bytes(const LaunchMemory *memory, const Reached *block, Moment moment,
                               Arena *arena)
{
    bool is_one = block->block_size == allocation_of(block)->size;
    char *joined = is_one ? NULL : arena_allocate(arena, block->block_size, 1);
    for (const Reached *at = block; at < memory->items + memory->count && at->block == block;
         at++) {
        const char *bytes = diff_bytes(
            memory->diff, moment == BEFORE ? at->snapshot->before : at->snapshot->after, 0);
        if (is_one || !bytes)
            return bytes;
        memcpy(joined + at->start, bytes, allocation_of(at)->size);
    }
    return joined;
}

BufferState memory_block_state(const LaunchMemory *memory, const Reached *block, Arena *arena)
{
    BufferState state = {.region = {allocation_of(block), 0, block->block_size,
                                    .before = block->snapshot->before,
                                    .after = block->snapshot->after}};
    for (const Reached *at = block; at < memory->items + memory->count && at->block == block; at++)
        state.is_written |= is_written(at);
    state.bytes[BEFORE] = block_bytes(memory, block, BEFORE, arena);
    state.bytes[AFTER] =
        state.is_written ? block_bytes(memory, block, AFTER, arena) : state.bytes[BEFORE];
    if (!state.bytes[BEFORE] || !state.bytes[AFTER])
        return state;
    Type type = block_type(memory, &state, block), lane = type_of(type.scalar, 1);
    state.region.type = is_aligned(memory, block, type)   ? type
                        : is_aligned(memory, block, lane) ? lane
                                                          : type_of(SCALAR_UNKNOWN, 1);
    return state;
}

bool memory_has_one_start(const LaunchMemory *memory, Region region)
{
    const Reached *own = memory_reached(memory, region.allocation);
    for (size_t i = 0; i < memory->kernel->operand_count; i++) {
        const Operand *operand = &memory->kernel->operands[i];
        Region other = region_in(memory, own->block, operand);
        if (other.allocation && other.offset != own->start + region.offset)
            return false;
    }
    return true;
}

bool memory_holds_addresses(const LaunchMemory *memory, Region region)
{
    const Reached *block = memory_reached(memory, region.allocation)->block;
    for (const Reached *at = block; at < memory->items + memory->count && at->block == block; at++)
        if (at->holds_addresses)
            return true;
    return false;
}

static int at_id(const void *id, const void *range)
{
    size_t a = *(const size_t *)id, b = ((const Relocation *)range)->id;
    return (a > b) - (a < b);
}

void memory_place(LaunchMemory *memory, Region region, size_t buffer, const char *name,
                  Arena *arena)
{
    Reached *own = memory_reached(memory, region.allocation), *block = own->block;
    uint64_t start = own->start + region.offset;
    block->is_placed = true;
    *ARENA_PUSH(arena, memory->parts, memory->part_count) =
        (CasePart){block, start, region.size, buffer};
    for (const Reached *at = block; at < memory->items + memory->count && at->block == block;
         at++) {
        if (!allocation_of(at)->address)
            continue;
        Relocation *range =
            bsearch(&(size_t){(size_t)(at - memory->items)}, memory->addresses.items,
                    memory->addresses.count, sizeof *range, at_id);
        range->moved_to = case_address(name) + at->start - start;
    }
}

const CasePart *memory_part(const LaunchMemory *memory, const Allocation *allocation,
                            uint64_t *offset)
{
    const Reached *own = memory_reached(memory, allocation);
    const CasePart *found = NULL;
    for (size_t i = 0; own && i < memory->part_count; i++) {
        const CasePart *at = &memory->parts[i];
        uint64_t inside = own->start + *offset - at->start;
        if (at->block == own->block && inside <= at->size && (!found || at->start > found->start))
            found = at;
    }
    if (found)
        *offset += own->start - found->start;
    return found;
}
