#include "diff/receipts.h"

#include <stdlib.h>
#include <string.h>

/* What is known of one allocation, at some point in the run. */
typedef struct {
    Writer *writers; /* the latest for each offset, by offset */
    size_t writer_count;
    const Content *initial, *current; /* NULL where unknown */
    uint64_t uploaded;
    bool was_reached, was_changed; /* by a launch */
} History;

typedef struct {
    const DiffSearch *search;
    size_t side;
    Arena *arena;
    History *history; /* by Allocation.index */
    Receipts receipts;
    uint32_t launches;      /* so far */
    bool has_unseen_writes; /* so that a snapshot may be out of date */
} Walk;

/* The number of writers whose offset is at most `offset`. */
static size_t writers_up_to(const History *history, uint64_t offset)
{
    size_t low = 0, high = history->writer_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (history->writers[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void set_writer(History *history, Writer writer, Arena *arena)
{
    size_t at = writers_up_to(history, writer.offset);
    if (at == 0 || history->writers[at - 1].offset != writer.offset) {
        (void)ARENA_PUSH(arena, history->writers, history->writer_count);
        memmove(&history->writers[at + 1], &history->writers[at],
                (history->writer_count - at - 1) * sizeof(Writer));
        at++;
    }
    history->writers[at - 1] = writer;
}

/* A range that holds values of several types has no known type. */
static Writer writer_of(const Walk *walk, const Allocation *allocation, uint64_t offset,
                        uint64_t size)
{
    const History *history = &walk->history[allocation->index];
    size_t first = writers_up_to(history, offset), end = writers_up_to(history, offset + size - 1);
    if (end == 0)
        return (Writer){.number = walk->launches};
    Writer writer = history->writers[first ? first - 1 : 0];
    for (size_t i = first; i < end; i++) {
        if (!types_equal(history->writers[i].type, writer.type))
            writer.type = (Type){0};
        if (!history->writers[i].is_ignored)
            writer.is_ignored = false;
    }
    return writer;
}

/* How many of a receipt's bytes agreed with the other program's buffer at the writer's launch. */
static uint64_t bytes_checked(const Walk *walk, const Receipt *receipt)
{
    const Writer *writer = &receipt->writer;
    const Diff *diff = walk->search->diff;
    if (!writer->launch || !writer->buffer || receipt->offset < writer->offset)
        return 0;
    uint32_t partner = diff->partners[walk->side][writer->number];
    if (!partner || !search_agreed(walk->search, walk->side ? partner : writer->number))
        return 0;
    Region own = operand_region(writer->buffer->operands[walk->side], writer->launch);
    Region other = operand_region(writer->buffer->operands[!walk->side],
                                  diff_launch(diff, !walk->side, partner));
    Arrays both = arrays_of((const char *[2]){0}, (uint64_t[]){own.size, other.size},
                            (Type[]){own.type, other.type});
    uint64_t end = own.offset + both.count * type_size(both.types[0]);
    return end <= receipt->offset ? 0 : least(end - receipt->offset, receipt->size);
}

/* A snapshot of the allocation stands in for bytes that were not kept. */
static void add_history(const Walk *walk, Receipt *receipt)
{
    const History *history = &walk->history[receipt->allocation->index];
    receipt->writer = writer_of(walk, receipt->allocation, receipt->offset, receipt->size);
    receipt->checked = bytes_checked(walk, receipt);
    if (receipt->is_strided)
        return;
    receipt->uploaded = history->uploaded - least(history->uploaded, receipt->offset);
    if (history->initial && history->initial->stored)
        receipt->initial = (const char *)history->initial->stored + receipt->offset;
    AllocationKind kind = receipt->allocation->kind;
    if (walk->has_unseen_writes ||
        (receipt->download && (kind == ALLOCATION_HOST || kind == ALLOCATION_MANAGED)))
        return;
    receipt->memory = history->current;
    if (!receipt->bytes)
        receipt->bytes = diff_bytes(walk->search->diff, receipt->memory, receipt->offset);
    if (!receipt->content && receipt->size == receipt->allocation->size)
        receipt->content = receipt->memory;
}

static void add_receipt(Walk *walk, Receipt receipt)
{
    receipt.bytes = diff_bytes(walk->search->diff, receipt.content, 0);
    receipt.after = receipt.writer.number = walk->launches;
    if (receipt.allocation)
        add_history(walk, &receipt);
    *ARENA_PUSH(walk->arena, walk->receipts.items, walk->receipts.count) = receipt;
}

static void follow_launch(Walk *walk, const Event *launch)
{
    const Kernel *kernel = kernel_of(&walk->search->diff->kernels[walk->side], launch);
    walk->launches = launch->launch.number;
    for (size_t i = 0; i < kernel->operand_count; i++) {
        const Operand *operand = &kernel->operands[i];
        Region region = operand_region(operand, launch);
        if (!region.allocation)
            continue;
        History *history = &walk->history[region.allocation->index];
        bool changed = region.before ? !same_content(region.before, region.after) : true;
        history->initial = history->was_reached ? history->initial : region.before;
        history->was_reached = true;
        history->current = region.after;
        if (operand->is_const || (!changed && history->writer_count))
            continue;
        set_writer(history,
                   (Writer){region.offset, launch, walk->launches, operand, operand->pair,
                            region.type, operand->is_ignored},
                   walk->arena);
        history->was_changed |= changed;
    }
    walk->has_unseen_writes |= launch->launch.call->unreplayable >> FEATURE_POINTERS_IN_BUFFERS & 1;
}

static void follow_write(Walk *walk, const Event *event)
{
    const RecordedTransfer *transfer = event->transfer;
    History *history = &walk->history[transfer->to->index];
    uint64_t end =
        event->flags & EVENT_STRIDED ? transfer->to->size : transfer->to_offset + transfer->size;
    history->uploaded = end > history->uploaded ? end : history->uploaded;
    history->current = NULL;
    if (!transfer->from || !walk->history[transfer->from->index].writer_count)
        return;
    Writer writer = writer_of(walk, transfer->from, transfer->from_offset, transfer->size);
    writer.offset = transfer->to_offset;
    writer.launch = NULL;
    set_writer(history, writer, walk->arena);
}

static void add_download(Walk *walk, const Event *event)
{
    const RecordedTransfer *transfer = event->transfer;
    bool is_whole = transfer->from && transfer->size == transfer->from->size;
    add_receipt(walk,
                (Receipt){event, walk->receipts.key_count++, transfer->from, transfer->from_offset,
                          transfer->size, .is_strided = event->flags & EVENT_STRIDED && !is_whole,
                          .content = transfer->content});
}

static int by_writer_and_address(const void *first, const void *second)
{
    const Receipt *both[2] = {first, second};
    uint64_t keys[2][4];
    for (size_t i = 0; i < 2; i++)
        memcpy(keys[i],
               (uint64_t[]){both[i]->writer.number,
                            both[i]->allocation ? both[i]->allocation->index : SIZE_MAX,
                            both[i]->offset, both[i]->key},
               sizeof keys[i]);
    for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] > keys[1][i] ? 1 : -1;
    return 0;
}

static bool repeats(const Receipt *a, const Receipt *b)
{
    return a->allocation && a->allocation == b->allocation && a->offset == b->offset &&
           a->writer.number == b->writer.number && a->content && b->content &&
           same_content(a->content, b->content);
}

Receipts receipts_find(const DiffSearch *search, size_t side, bool with_buffers, Arena *arena)
{
    const Recording *recording = search->diff->recordings[side];
    Walk walk = {search, side, arena,
                 arena_allocate(arena, recording->allocation_count, sizeof(History)),
                 .receipts.key_count = recording->allocation_count};
    for (size_t i = 0; i < recording->event_count; i++) {
        const Event *event = &recording->events[i];
        if (event->kind == EVENT_LAUNCH)
            follow_launch(&walk, event);
        else if (event->kind != EVENT_TRANSFER || event->transfer->size == 0)
            continue;
        else if (event->transfer->direction == DIRECTION_DOWNLOAD)
            add_download(&walk, event);
        else if (event->transfer->to)
            follow_write(&walk, event);
    }
    for (size_t i = 0; with_buffers && i < recording->allocation_count; i++)
        if (walk.history[i].was_changed)
            add_receipt(&walk, (Receipt){NULL, i, recording->allocations[i],
                                         .size = recording->allocations[i]->size});
    Receipts found = walk.receipts;
    if (found.count)
        qsort(found.items, found.count, sizeof(Receipt), by_writer_and_address);
    found.has_downloads = found.key_count > recording->allocation_count;
    found.count = 0;
    for (const Receipt *own = found.items; own < found.items + walk.receipts.count; own++)
        if (!own->writer.is_ignored &&
            !(found.count && repeats(&found.items[found.count - 1], own)))
            found.items[found.count++] = *own;
    return found;
}
