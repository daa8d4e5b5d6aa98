#include "diff/receipts.h"

#include "base/random.h"
#include "replay/unwritten.h"

#include <stdlib.h>

/* What is known of one allocation, at some point in the run. */
typedef struct {
    Writer *writers; /* the latest for each offset, by offset */
    size_t writer_count;
    const Content *initial;   /* as the host left it, before any kernel; or NULL */
    const Content *current;   /* or NULL */
    const Content *last_kept; /* the latest snapshot whose bytes were stored */
    uint64_t story;           /* see Receipt */
    bool is_in_doubt;         /* something outside that story changed it */
    bool is_computed;         /* a launch may have changed it, since the host last replaced it */
    uint32_t snapshot_launch; /* of `current`; or 0 */
    bool was_changed;         /* by a launch */
    bool is_unread;           /* the device wrote it after the host last received all of it */
    uint32_t last_received;   /* the launches before that */
    const Event *last_read;   /* the run's last call that downloads all of it; or NULL */
} History;

typedef struct {
    const DiffSearch *search;
    Diff *diff;
    size_t side;
    Arena *arena;
    History *history; /* by Allocation.index */
    Receipts receipts;
    uint32_t launches;    /* so far */
    uint32_t last_unseen; /* the last launch that may have written anything, with no snapshot */
    size_t key_count;
    bool is_exact; /* the snapshots are known to hold what the program's own run did */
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

/* A replay's snapshot is what was downloaded only if the replay was checked against that. The host
 * may have changed memory that it shares since the last launch. */
static bool snapshot_stands_in(const Walk *walk, const Receipt *receipt)
{
    AllocationKind kind = receipt->allocation->kind;
    bool is_replayed = !walk->diff->recordings[walk->side]->unreplayable;
    bool is_shared = kind == ALLOCATION_HOST || kind == ALLOCATION_MANAGED ||
                     receipt->allocation->flags & ALLOCATION_SHARED;
    return walk->is_exact && (receipt->content || !is_replayed) &&
           (!is_shared || receipt->download->flags & EVENT_SHARED);
}

/* What nothing wrote is poison in a snapshot, and may be zeros in a download. */
static const char *initial_bytes(const Walk *walk, const Receipt *receipt, const Content *initial)
{
    const char *before = diff_bytes(walk->diff, initial, receipt->offset);
    const char *after = before ? diff_bytes(walk->diff, receipt->memory, receipt->offset) : NULL;
    if (!after || !receipt->bytes || !has_poison(after, receipt->size))
        return before;
    const uint32_t poison = REPLAY_POISON;
    char *copy = arena_copy(walk->arena, before, receipt->size);
    for (uint64_t at = -receipt->offset % sizeof poison; at + sizeof poison <= receipt->size;
         at += sizeof poison)
        if (!memcmp(before + at, &poison, sizeof poison) &&
            !memcmp(after + at, &poison, sizeof poison))
            memcpy(copy + at, receipt->bytes + at, sizeof poison);
    return copy;
}

/* A snapshot of the allocation stands in for bytes that were not kept. */
static void add_history(const Walk *walk, Receipt *receipt)
{
    const History *history = &walk->history[receipt->allocation->index];
    receipt->writer = writer_of(walk, receipt->allocation, receipt->offset, receipt->size);
    receipt->is_as_launched = history->current != NULL;
    receipt->is_uncomputed = !history->is_computed && !walk->last_unseen && walk->is_exact;
    if (receipt->is_strided)
        return;
    if (!receipt->bytes)
        receipt->last_kept = diff_bytes(walk->diff, history->last_kept, receipt->offset);
    if (history->snapshot_launch > walk->last_unseen &&
        (!receipt->download || snapshot_stands_in(walk, receipt))) {
        receipt->memory = history->current;
        receipt->story = history->is_in_doubt ? 0 : history->story;
    }
    if (!receipt->bytes)
        receipt->bytes = diff_bytes(walk->diff, receipt->memory, receipt->offset);
    if (!receipt->content && receipt->size == receipt->allocation->size)
        receipt->content = receipt->memory;
    receipt->initial = initial_bytes(walk, receipt, history->initial);
}

static void add_receipt(Walk *walk, Receipt receipt)
{
    receipt.bytes = diff_bytes(walk->diff, receipt.content, 0);
    receipt.after = receipt.writer.number = walk->launches;
    if (receipt.allocation)
        add_history(walk, &receipt);
    if (!receipt.writer.is_ignored)
        *ARENA_PUSH(walk->arena, walk->receipts.items, walk->receipts.count) = receipt;
}

/* A launch changed the region, or may have. */
static void extend_story(const Walk *walk, const Operand *operand, Region region)
{
    History *history = &walk->history[region.allocation->index];
    uint32_t first = walk->side ? walk->diff->partners[1][walk->launches] : walk->launches;
    const uint64_t step[] = {first, (uintptr_t)operand->pair, region.offset};
    history->story = content_hash(history->story, step, sizeof step);
    history->is_in_doubt |= !operand->pair || !search_agreed(walk->search, first);
}

static bool is_operand(const Kernel *kernel, const Event *launch, const Allocation *allocation)
{
    for (const Operand *own = kernel->operands; own < kernel->operands + kernel->operand_count;
         own++)
        if (!own->is_const && operand_region(own, launch).allocation == allocation)
            return true;
    return false;
}

static void follow_launch(Walk *walk, const Event *event)
{
    const Kernel *kernel = kernel_of(&walk->diff->kernels[walk->side], event);
    const RecordedLaunch *launch = &event->launch;
    walk->launches = launch->number;
    for (size_t i = 0; i < launch->snapshot_count; i++) {
        const Snapshot *snapshot = &launch->snapshots[i];
        History *history = &walk->history[snapshot->allocation->index];
        if (!history->is_computed && !walk->last_unseen &&
            (snapshot->before->stored || !history->initial))
            history->initial = snapshot->before;
        history->current = snapshot->after;
        if (snapshot->after->stored)
            history->last_kept = snapshot->after;
        history->snapshot_launch = launch->number;
        if (same_content(snapshot->before, snapshot->after))
            continue;
        history->was_changed = history->is_unread = history->is_computed = true;
        history->is_in_doubt |= !is_operand(kernel, event, snapshot->allocation);
    }
    if (!launch->snapshot_count || launch->call->unreplayable >> FEATURE_POINTERS_IN_BUFFERS & 1)
        walk->last_unseen = launch->number;
    for (const Operand *own = kernel->operands; own < kernel->operands + kernel->operand_count;
         own++) {
        Region region = operand_region(own, event);
        if (!region.allocation || own->is_const)
            continue;
        History *history = &walk->history[region.allocation->index];
        history->was_changed |= !region.before;
        bool changes = !region.before || !same_content(region.before, region.after);
        if (changes)
            extend_story(walk, own, region);
        if (changes || !history->writer_count)
            set_writer(history,
                       (Writer){region.offset, launch->number, own, own->pair, region.type,
                                own->is_ignored},
                       walk->arena);
    }
}

static void follow_write(Walk *walk, const Event *event)
{
    const RecordedTransfer *transfer = event->transfer;
    History *history = &walk->history[transfer->to->index];
    const History *source = transfer->from ? &walk->history[transfer->from->index] : &(History){0};
    bool is_whole = transfer->size == transfer->to->size;
    if (is_whole && !transfer->from)
        history->initial = transfer->content;
    else if (is_whole || !history->is_computed)
        history->initial =
            is_whole && transfer->size == transfer->from->size ? source->initial : NULL;
    history->story = is_whole ? 0 : history->story;
    history->is_in_doubt = source->is_computed || (!is_whole && history->is_computed);
    history->is_computed = history->is_in_doubt;
    history->is_unread |= transfer->direction == DIRECTION_COPY;
    history->current = NULL;
    if (!transfer->from || !walk->history[transfer->from->index].writer_count)
        return;
    Writer writer = writer_of(walk, transfer->from, transfer->from_offset, transfer->size);
    writer.offset = transfer->to_offset;
    set_writer(history, writer, walk->arena);
}

/* The recorder reads shared memory after each wait. That brings the host nothing if the device has
 * not changed it. Nor does it count for a buffer of host memory that is read or mapped whole later,
 * since OpenCL promises its values only through such a call. */
static bool is_idle_look(const Walk *walk, const Event *event)
{
    const Allocation *from = event->transfer->from;
    if (!(event->flags & EVENT_SHARED) || !from)
        return false;
    const History *history = &walk->history[from->index];
    return (walk->is_exact && !history->is_unread && walk->last_unseen <= history->last_received) ||
           (!from->address && history->last_read && history->last_read > event);
}

static bool is_whole_download(const Event *event)
{
    const RecordedTransfer *transfer = event->transfer;
    return event->kind == EVENT_TRANSFER && transfer->direction == DIRECTION_DOWNLOAD &&
           !transfer->is_discarded && transfer->from && transfer->size == transfer->from->size;
}

static void add_download(Walk *walk, const Event *event)
{
    const RecordedTransfer *transfer = event->transfer;
    if (transfer->is_discarded || is_idle_look(walk, event))
        return;
    bool is_whole = is_whole_download(event);
    add_receipt(walk,
                (Receipt){event, walk->key_count++, transfer->from, transfer->from_offset,
                          transfer->size, .is_strided = event->flags & EVENT_STRIDED && !is_whole,
                          .content = transfer->content});
    if (is_whole && transfer->content) {
        walk->history[transfer->from->index].is_unread = false;
        walk->history[transfer->from->index].last_received = walk->launches;
    }
}

static int by_writer_and_address(const void *first, const void *second)
{
    const Receipt *a = first, *b = second;
    const uint64_t keys[][2] = {{a->writer.number, b->writer.number},
                                {a->allocation ? a->allocation->index : SIZE_MAX,
                                 b->allocation ? b->allocation->index : SIZE_MAX},
                                {a->offset, b->offset},
                                {a->key, b->key}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? 1 : -1;
    return 0;
}

Receipts receipts_find(const DiffSearch *search, size_t side, bool with_buffers, Arena *arena)
{
    Diff *diff = search->diff;
    const Recording *recording = diff->recordings[side];
    Walk walk = {search,
                 diff,
                 side,
                 arena,
                 arena_allocate(arena, recording->allocation_count, sizeof(History)),
                 .key_count = recording->allocation_count,
                 .is_exact = !not_reproduced(recording) &&
                             !notes_find(&recording->notes, NOTE_REPLAY_UNCHECKED) &&
                             !notes_find(&recording->notes, NOTE_REPLAYS_VARY)};
    for (const Event *at = recording->events; at < recording->events + recording->event_count; at++)
        if (is_whole_download(recording_visit(recording, at)) && !(at->flags & EVENT_SHARED))
            walk.history[at->transfer->from->index].last_read = at;
    for (size_t i = 0; i < recording->event_count; i++) {
        const Event *event = recording_visit(recording, &recording->events[i]);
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
    found.has_downloads = walk.key_count > recording->allocation_count;
    return found;
}
