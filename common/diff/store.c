#include "diff/walk.h"

#include "data/pass.h"

#include <errno.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, SMALL_ALIGNMENT = 8 };

/* Reading so many bytes costs no more than waiting for their hash. */
enum { SMALL = 128 << 10 };

static uint64_t aligned(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* Only pages that are written take memory, so the lists' share can be generous. */
static size_t size_of_lists(const Recording *recording)
{
    enum { SPARE_ALLOCATIONS = 16, CONTENTS_EACH = 6, LEAST = 64 << 20 };
    size_t size = LEAST + recording->event_count * (sizeof(Content) + 2 * (size_t)ALIGNMENT);
    for (size_t i = 0; i < recording->launch_count; i++) {
        const RecordedCall *call = recording->launches[i]->launch.call;
        size += (call->argument_count + call->reached_count + SPARE_ALLOCATIONS) *
                (sizeof(Snapshot) + CONTENTS_EACH * sizeof(Content));
    }
    return size;
}

Status store_open(const Recording *const recordings[2], uint64_t room, uint64_t ring_size,
                  Store **opened, Error *error)
{
    size_t size = room + ring_size;
    for (size_t side = 0; side < 2 && recordings[side]; side++)
        size += size_of_lists(recordings[side]);
    Store *store =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (store == MAP_FAILED)
        return FAIL(error, STATUS_UNAVAILABLE, "the host has no room for a replay's values: %s",
                    strerror(errno));
    *store = (Store){size, sizeof *store, room, .ring_size = ring_size};
    store->ring = store_take(store, ring_size);
    for (size_t side = 0; side < 2 && recordings[side]; side++) {
        const Recording *own = recordings[side];
        store->launches[side] = store_take(store, (own->launch_count + 1) * sizeof(RecordedLaunch));
        store->downloads[side] = store_take(store, own->event_count * sizeof(Content *));
    }
    *opened = store;
    return STATUS_OK;
}

void store_close(Store *store)
{
    if (store)
        munmap(store, store->size);
}

void *store_take(Store *store, size_t size)
{
    size_t start = aligned(store->used, size < ALIGNMENT ? SMALL_ALIGNMENT : ALIGNMENT);
    if (start > store->size || size > store->size - start)
        return NULL;
    store->used = start + size;
    return (char *)store + start;
}

static void *take_for_good(Store *store, uint64_t size)
{
    if (size > store->room)
        return NULL;
    store->room -= size;
    return store_take(store, size);
}

static Status full(Error *error)
{
    return FAIL(error, STATUS_UNAVAILABLE, "the launches reach too many allocations to follow");
}

const Content *store_download(Store *store, const void *bytes, uint64_t size, uint64_t hash)
{
    Content *content = store_take(store, sizeof *content);
    void *copy = content ? take_for_good(store, size) : NULL;
    if (content)
        *content =
            (Content){hash, size, copy ? memcpy(copy, bytes, size) : NULL, .is_checked = true};
    return content;
}

void store_give_snapshots(const Store *store, size_t side, Recording *recording)
{
    for (Event *at = recording->events; at < recording->events + recording->event_count; at++) {
        const RecordedLaunch *taken =
            at->kind == EVENT_LAUNCH ? &store->launches[side][at->launch.number] : NULL;
        if (taken && taken->call) {
            at->launch.snapshots = taken->snapshots;
            at->launch.snapshot_count = taken->snapshot_count;
        }
    }
}

/* Equal transfers may share one RecordedTransfer. */
void store_swap_downloads(Store *store, size_t side, Recording *recording)
{
    for (size_t i = 0; i < recording->event_count; i++) {
        const Content *other = store->downloads[side][i];
        if (!other)
            continue;
        Event *download = &recording->events[i];
        RecordedTransfer *copy = arena_copy(&recording->arena, download->transfer, sizeof *copy);
        store->downloads[side][i] = copy->content;
        copy->content = other;
        download->transfer = copy;
    }
}

/* Looking for pointers reads every buffer. So a kernel is taken to follow none if its first launch
 * did not, and a large buffer is searched only once. What that misses still shows in the downloads.
 */
static Status find_reach(Reader *reader, size_t side, const Event *launch, Arena *arena,
                         Allocations *reached, Error *error)
{
    enum { UNKNOWN, NO, YES, LARGE = 1 << 20 };
    const ReplaySide *own = &reader->sides[side];
    size_t kernel = launch->launch.call->kernel->index;
    Allocations named = *reached = replay_named(launch->launch.call, arena);
    bool all_plain = true;
    for (size_t i = 0; i < named.count; i++)
        all_plain &= table_get(&reader->is_plain[side], named.items[i]->index).number != 0;
    if (all_plain || table_get(&reader->follows[side], kernel).number == NO)
        return STATUS_OK;
    TRY(replay_reach(own->replay, own->queue, launch, arena, reached, error));
    bool follows = reached->count > named.count;
    if (!table_get(&reader->follows[side], kernel).number)
        table_place(&reader->follows[side], kernel)->number = follows ? YES : NO;
    for (size_t i = 0; i < named.count && !follows; i++)
        table_place(&reader->is_plain[side], named.items[i]->index)->number =
            named.items[i]->size > LARGE;
    return STATUS_OK;
}

Status reader_begin(Reader *reader, size_t side, const Event *launch, Error *error)
{
    Arena arena = {0};
    Allocations reached;
    Status status = find_reach(reader, side, launch, &arena, &reached, error);
    Snapshot *snapshots = store_take(reader->store, reached.count * sizeof *snapshots);
    for (size_t i = 0; snapshots && i < reached.count; i++)
        snapshots[i].allocation = reached.items[i];
    arena_release(&arena);
    TRY(status);
    if (!snapshots)
        return full(error);
    RecordedLaunch *own = (RecordedLaunch *)&launch->launch; /* the worker's copy */
    own->snapshots = snapshots;
    own->snapshot_count = (uint32_t)reached.count;
    reader->store->launches[side][own->number] = *own;
    return STATUS_OK;
}

static Status find_content(Reader *reader, uint64_t hash, const Allocation *allocation,
                           const Content **content, Error *error)
{
    Content *known = table_get(&reader->contents, hash).pointer;
    if (!known || known->size != allocation->size) {
        if (!(known = store_take(reader->store, sizeof *known)))
            return full(error);
        *known = (Content){hash, allocation->size, .is_checked = true};
        table_place(&reader->contents, hash)->pointer = known;
    }
    *content = known;
    return STATUS_OK;
}

Status reader_hash(Reader *reader, size_t side, const Allocation *allocation,
                   const Content **content, Error *error)
{
    uint64_t hash = 0;
    reader_forget(reader, side, allocation);
    TRY(resident_hash(reader->resident, side, whole_of(allocation), &hash, error));
    TRY(resident_collect(reader->resident, error));
    return find_content(reader, hash, allocation, content, error);
}

static void *take_from_ring(Reader *reader, Content *content)
{
    const Store *store = reader->store;
    uint64_t size = aligned(content->size, ALIGNMENT), lap = store->ring_size;
    if (size > lap / 2)
        return NULL;
    uint64_t position = reader->head % lap + size > lap ? aligned(reader->head, lap) : reader->head;
    reader->head = position + size;
    for (; reader->oldest < reader->count; reader->oldest++) {
        const RingEntry *old = &reader->entries[reader->oldest];
        if (old->position + lap >= reader->head)
            break;
        if (old->content->stored == store->ring + old->position % lap)
            old->content->stored = NULL;
    }
    *ARENA_PUSH(&reader->arena, reader->entries, reader->count) = (RingEntry){content, position};
    table_place(&reader->positions, content->hash)->number = position + 1;
    return store->ring + position % lap;
}

/* Bytes in the older half of the ring are read again, so that they outlast the launch. */
static bool will_last(const Reader *reader, const Content *content)
{
    uint64_t position = table_get(&reader->positions, content->hash).number;
    return content->stored && (!position || position + reader->store->ring_size / 2 > reader->head);
}

void *reader_place(Reader *reader, const Content *content)
{
    Content *own = (Content *)content;
    if (will_last(reader, own))
        return NULL;
    void *place = reader->store->ring_size ? take_from_ring(reader, own)
                                           : take_for_good(reader->store, own->size);
    own->stored = place;
    return place;
}

static Status remember(Reader *reader, size_t side, const Allocation *allocation, const void *bytes,
                       const Content **content, Error *error)
{
    uint64_t hash;
    TRY(data_hash(&(Data){allocation->size, .bytes = (char *)bytes}, &hash, error));
    TRY(find_content(reader, hash, allocation, content, error));
    void *place = reader_place(reader, *content);
    if (place)
        memcpy(place, bytes, allocation->size);
    table_place(&reader->latest[side], allocation->index)->pointer = (void *)*content;
    return STATUS_OK;
}

Status reader_read(Reader *reader, size_t side, const Allocation *allocation,
                   const Content **content, Error *error)
{
    const ReplaySide *own = &reader->sides[side];
    if (allocation->size <= SMALL) {
        reader->small = reader->small ? reader->small : arena_allocate(&reader->arena, SMALL, 1);
        TRY(replay_read(own->replay, own->queue, allocation, reader->small, error));
        return remember(reader, side, allocation, reader->small, content, error);
    }
    TRY(reader_hash(reader, side, allocation, content, error));
    void *place = reader_place(reader, *content);
    return place ? replay_read(own->replay, own->queue, allocation, place, error) : STATUS_OK;
}

const Content *reader_recall(Reader *reader, size_t side, const Allocation *allocation)
{
    const Content *latest = table_get(&reader->latest[side], allocation->index).pointer;
    return latest && will_last(reader, latest) ? latest : NULL;
}

void reader_forget(Reader *reader, size_t side, const Allocation *allocation)
{
    if (allocation) {
        table_place(&reader->latest[side], allocation->index)->pointer = NULL;
        return;
    }
    table_release(&reader->latest[side]);
    reader->latest[side] = (Table){0};
}

Status reader_write(Reader *reader, size_t side, const Allocation *allocation, const void *bytes,
                    Error *error)
{
    const ReplaySide *own = &reader->sides[side];
    const Content *content;
    TRY(replay_write(own->replay, own->queue, allocation, bytes, error));
    return allocation->size <= SMALL ? remember(reader, side, allocation, bytes, &content, error)
                                     : STATUS_OK;
}
