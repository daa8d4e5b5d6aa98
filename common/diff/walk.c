/* Both replays in step. The first runs a few launches ahead, since a device takes long to switch
 * between two programs. The second then catches up, and each pair of launches is judged. */
#include "diff/walk.h"

#include "base/host.h"
#include "base/random.h"

#include <stdlib.h>

enum {
    MOST_AHEAD = 64, /* launches */
    LARGE = 1 << 20  /* bytes of a launch that are left on the device, unless they are suspect */
};

typedef struct {
    Walk walk;
    WalkRequest *request;
    size_t ahead;        /* the first's launches that wait for the second's */
    const Event *unread; /* one of those, whose bytes are on the device alone; or NULL */
    Table downloads;     /* their contents, by hash */
    char *received;
} Walker;

static Status take(Walker *walker, size_t side, const Event *launch, Moment moment, bool reads,
                   Error *error)
{
    Reader *reader = &walker->walk.reader;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++) {
        Snapshot *own = &launch->launch.snapshots[i];
        own->after = moment == BEFORE ? reader_recall(reader, side, own->allocation) : NULL;
        if (!own->after)
            TRY((reads ? reader_read : reader_hash)(reader, side, own->allocation, &own->after,
                                                    error));
        own->before = moment == BEFORE ? own->after : own->before;
    }
    return STATUS_OK;
}

static Status run(Walker *walker, size_t side, const Event *launch, bool reads, Error *error)
{
    Reader *reader = &walker->walk.reader;
    for (size_t i = 0; !reads && i < launch->launch.snapshot_count; i++)
        TRY(resident_keep(reader->resident, side, i,
                          whole_of(launch->launch.snapshots[i].allocation), error));
    TRY(replay_command(reader->sides[side].replay, reader->sides[side].queue, launch, NULL, error));
    return take(walker, side, launch, AFTER, reads, error);
}

/* For a side's latest launch, which ran without being read. */
static Status read_late(Walker *walker, size_t side, const Event *launch, Error *error)
{
    Reader *reader = &walker->walk.reader;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++) {
        void *place = reader_place(reader, launch->launch.snapshots[i].before);
        if (place)
            TRY(resident_kept(reader->resident, side, i, place, error));
    }
    return take(walker, side, launch, AFTER, true, error);
}

static Status lead(Walker *walker, size_t side, const Event *launch, Error *error)
{
    bool reads = side == 1 || launch_bytes(launch) < LARGE;
    walker->ahead += side == 0;
    walker->unread = reads ? walker->unread : launch;
    TRY(take(walker, side, launch, BEFORE, reads, error));
    return run(walker, side, launch, reads, error);
}

static bool inputs_are_same(Diff *diff, const LaunchPair *pair)
{
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        if (buffer_compare(diff, &pair->kernels->buffers[i], pair, BEFORE, (Region[2]){0},
                           &(Arrays){0}) != VALUES_EQUAL)
            return false;
    return true;
}

/* Sets `*gap` to the widest, or to infinity if the host must judge. Only whole allocations of plain
 * reals are screened. */
static Status screen(Walker *walker, const LaunchPair *pair, double *gap, Error *error)
{
    Diff *diff = walker->walk.search->diff;
    for (size_t i = 0; i < pair->kernels->buffer_count && isfinite(*gap); i++) {
        Region own[2];
        if (buffer_compare(diff, &pair->kernels->buffers[i], pair, AFTER, own, &(Arrays){0}) ==
            VALUES_EQUAL)
            continue;
        Arrays both =
            arrays_of((const char *[2]){0}, (uint64_t[2]){0}, (Type[]){own[0].type, own[1].type});
        const Bytes bytes[2] = {whole_of(own[0].allocation), whole_of(own[1].allocation)};
        size_t slot = 0;
        while (pair->launches[0]->launch.snapshots[slot].allocation != own[0].allocation)
            slot++;
        Screening found = {.is_suspect = true};
        if (own[0].size == bytes[0].size && own[1].size == bytes[0].size &&
            types_equal(both.types[0], both.types[1]) && scalar_is_real(both.types[0].scalar))
            TRY(resident_screen(walker->walk.reader.resident, bytes, slot, both.types[0],
                                diff->rtol, &found, error));
        *gap = found.is_suspect ? INFINITY : fmax(*gap, found.largest);
    }
    for (size_t i = 0; i < pair->kernels->buffer_count && isfinite(*gap); i++) {
        Region own[2];
        if (buffer_compare(diff, &pair->kernels->buffers[i], pair, AFTER, own, &(Arrays){0}) !=
            VALUES_EQUAL)
            TRY(resident_equalise(
                walker->walk.reader.resident,
                (Bytes[]){whole_of(own[0].allocation), whole_of(own[1].allocation)}, error));
    }
    return STATUS_OK;
}

static Status judge(Walker *walker, const LaunchPair *pair, size_t follower, Error *error)
{
    Walk *walk = &walker->walk;
    Arena arena = {0};
    bool *is_close = arena_allocate(&arena, pair->kernels->buffer_count, sizeof(bool));
    Divergence found = search_judge(walk->search, pair, is_close);
    Status status = walk->search->diff->status;
    walker->request->found = found;
    for (size_t i = 0; i < pair->kernels->buffer_count && !status && !found.events[0]; i++)
        if (is_close[i])
            status = equalise_output(walk, pair, follower, &pair->kernels->buffers[i], error);
    arena_release(&arena);
    return status;
}

static Status follow(Walker *walker, const LaunchPair *pair, size_t side, Error *error)
{
    DiffSearch *search = walker->walk.search;
    const Event *launch = pair->launches[side];
    bool is_unread = walker->unread == pair->launches[0], rest_differs = false;
    float *drift = &search->drift[pair->launches[0]->launch.number];
    double gap = 0;
    walker->ahead -= side == 1;
    walker->unread = is_unread ? NULL : walker->unread;
    TRY(take(walker, side, launch, BEFORE, !is_unread, error));
    if (is_unread && !inputs_are_same(search->diff, pair)) {
        is_unread = false;
        TRY(read_late(walker, 0, pair->launches[0], error));
        TRY(take(walker, side, launch, BEFORE, true, error));
    }
    TRY(equalise_inputs(&walker->walk, pair, side, &rest_differs, error));
    TRY(run(walker, side, launch, !is_unread, error));
    if (is_unread)
        TRY(screen(walker, pair, &gap, error));
    for (size_t i = 0; i < 2 && isinf(gap); i++)
        TRY(read_late(walker, i, pair->launches[i], error));
    if (!is_unread || isinf(gap))
        TRY(judge(walker, pair, side, error));
    else if (pair->kernels->buffer_count)
        *drift = (float)gap;
    if (rest_differs && *drift > 0)
        search_note_sign(search, SIGN_UNEQUAL_INPUTS, pair);
    return STATUS_OK;
}

static Status step_launch(Walker *walker, size_t side, const Event *launch, Error *error)
{
    Walk *walk = &walker->walk;
    const Diff *diff = walk->search->diff;
    const ReplaySide *own = &walk->reader.sides[side];
    uint32_t number = launch->launch.number, partner = diff->partners[side][number];
    uint32_t first = side ? partner : number;
    walk->sides[side].ran_at[number] = walk->sides[side].next;
    if (partner ? first < walker->request->start
                : walker->unread || launch_bytes(launch) >= LARGE) {
        reader_forget(&walk->reader, side, NULL);
        return replay_command(own->replay, own->queue, launch, NULL, error);
    }
    TRY(reader_begin(&walk->reader, side, launch, error));
    if (!partner) {
        TRY(take(walker, side, launch, BEFORE, true, error));
        return run(walker, side, launch, true, error);
    }
    if (!walk->sides[!side].ran_at[partner])
        return lead(walker, side, launch, error);
    LaunchPair pair = diff_launch_pair(diff, first);
    return follow(walker, &pair, side, error);
}

/* Keeps what a download gives in step, and notes how far that is from what the program got. */
static Status receive(Walker *walker, size_t side, const Event *download, Error *error)
{
    Walk *walk = &walker->walk;
    const RecordedTransfer *transfer = download->transfer;
    const Content *recorded = transfer->content;
    uint64_t size = transfer->size, hash = content_hash(0, walker->received, size);
    if (hash == recorded->hash)
        return STATUS_OK;
    const Content *own = table_get(&walker->downloads, hash).pointer;
    if (!own && !(own = store_download(walk->reader.store, walker->received, size, hash)))
        return FAIL(error, STATUS_UNAVAILABLE, "the host has no room for the downloads");
    table_place(&walker->downloads, hash)->pointer = (void *)own;
    walk->reader.store->downloads[side][download - walk->reader.sides[side].recording->events] =
        own;
    Type type = walk->sides[side].types[transfer->from->index];
    const char *values[2] = {walker->received, diff_bytes(walk->search->diff, recorded, 0)};
    if (values[1] && type_is_known(type)) {
        double drift =
            arrays_distance(arrays_of(values, (uint64_t[]){size, size}, (Type[]){type, type}));
        walk->search->received_drift = fmax(walk->search->received_drift, drift);
    }
    return walk->search->diff->status;
}

static Status step(Walker *walker, size_t side, Error *error)
{
    const ReplaySide *replay = &walker->walk.reader.sides[side];
    WalkSide *own = &walker->walk.sides[side];
    const Event *command = replay_commands(replay->replay).items[own->next++];
    if (command->kind == EVENT_LAUNCH)
        return step_launch(walker, side, command, error);
    if (command->kind == EVENT_FREE || command->kind == EVENT_VIEW)
        own->last_release = own->next;
    const RecordedTransfer *transfer = command->kind == EVENT_TRANSFER ? command->transfer : NULL;
    bool receives = is_download(command) && transfer->from && transfer->content && transfer->size;
    TRY(replay_command(replay->replay, replay->queue, command, receives ? walker->received : NULL,
                       error));
    if (transfer && transfer->to)
        reader_forget(&walker->walk.reader, side, transfer->to);
    if (transfer && transfer->to && transfer->direction != DIRECTION_FILL)
        own->sent_drift[transfer->to->index] = walker->walk.search->received_drift;
    if (transfer && transfer->to && transfer->from)
        own->types[transfer->to->index] = own->types[transfer->from->index];
    return receives ? receive(walker, side, command, error) : STATUS_OK;
}

/* A launch can be run again only while its memory and its views are there. */
static size_t side_to_step(const Walker *walker, bool is_catching_up)
{
    Commands commands = replay_commands(walker->walk.reader.sides[0].replay);
    size_t next = walker->walk.sides[0].next;
    if (next == commands.count)
        return 1;
    EventKind kind = commands.items[next]->kind;
    return walker->ahead && (is_catching_up || walker->ahead >= MOST_AHEAD || walker->unread ||
                             kind == EVENT_FREE || kind == EVENT_VIEW);
}

/* Returns the size of its largest download. */
static uint64_t prepare_side(Walker *walker, size_t side)
{
    Reader *reader = &walker->walk.reader;
    const Diff *diff = walker->walk.search->diff;
    const Recording *recording = diff->recordings[side];
    Arena *arena = &reader->arena;
    uint64_t largest = 1;
    walker->walk.sides[side] = (WalkSide){
        .ran_at = arena_allocate(arena, recording->launch_count + 1, sizeof(size_t)),
        .keeps_state = kernels_keep_state(recording, &diff->kernels[side], arena),
        .types = arena_allocate(arena, recording->allocation_count, sizeof(Type)),
        .sent_drift = arena_allocate(arena, recording->allocation_count, sizeof(double))};
    for (const Event *at = recording->events; at < recording->events + recording->event_count;
         at++) {
        for (size_t i = 0; at->kind == EVENT_LAUNCH && i < 2 * (size_t)at->launch.snapshot_count;
             i++) {
            const Snapshot *snapshot = &at->launch.snapshots[i / 2];
            const Content *content = i % 2 ? snapshot->after : snapshot->before;
            if (content->stored)
                table_place(&reader->contents, content->hash)->pointer = (void *)content;
        }
        const Content *content = is_download(at) ? at->transfer->content : NULL;
        largest = content && at->transfer->size > largest ? at->transfer->size : largest;
        if (content && content->stored)
            table_place(&walker->downloads, content->hash)->pointer = (void *)content;
    }
    return largest;
}

Status walk_in_step(ReplaySide *sides, void *context, Error *error)
{
    WalkRequest *request = context;
    Diff *diff = request->search.diff;
    Walker walker = {.walk = {&request->search,
                              .reader = {sides, request->store, .resident = resident_open(sides)}},
                     .request = request};
    Walk *walk = request->search.walk = &walker.walk;
    request->search.reruns = &RERUNS;
    diff->error = error;
    walk->steady_launches =
        arena_allocate(&walk->reader.arena, diff->kernels[0].count, sizeof(unsigned));
    uint64_t largest = 0;
    for (size_t side = 0; side < 2; side++) {
        uint64_t own = prepare_side(&walker, side);
        largest = own > largest ? own : largest;
        TRY(replay_begin(sides[side].replay, sides[side].queue, request->unwritten, error));
    }
    Status status = host_allocate(largest, (void **)&walker.received, error);
    for (size_t side = 0; status == STATUS_OK && !request->found.events[0];) {
        side = side_to_step(&walker, side == 1);
        if (walk->sides[side].next == replay_commands(sides[side].replay).count)
            break;
        status = step(&walker, side, error);
    }
    free(walker.received);
    request->search.walk = NULL;
    return status;
}
