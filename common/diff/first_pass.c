/* Each program's replay by itself: its self-check, and snapshots of all its launches. */
#include "diff/walk.h"

#include "base/host.h"
#include "base/random.h"
#include "run/progress.h"

#include <stdlib.h>

/* Pairing needs the bytes of each kernel's first launch, and those of the earliest launches help to
 * line them up. The least charge bounds the number of small reads. */
static const uint64_t FIRST_LAUNCHES_ROOM = 512 << 20, EARLY_LAUNCHES_ROOM = 64 << 20;
static const uint64_t LEAST_CHARGE = 64 << 10;

enum { MEMORY_SHARE = 8 }; /* of what is free, for one side's bytes */

typedef struct {
    Store *store;
    SelfCheck check;
} SideCheck;

typedef struct {
    Reader reader;
    const Content **latest; /* by allocation: what it holds; or NULL, if that may have changed */
    bool *was_launched;     /* by kernel */
    uint64_t first_spent, early_spent;
    bool keeps_bytes; /* of the present launch */
} FirstPass;

static Status take_content(FirstPass *pass, const Allocation *allocation, Error *error)
{
    Reader *reader = &pass->reader;
    const Content **latest = &pass->latest[allocation->index];
    if (pass->keeps_bytes)
        return reader_read(reader, 0, allocation, latest, error);
    Content *content = store_take(reader->store, sizeof *content);
    if (!content)
        return reader_hash(reader, 0, allocation, latest, error);
    content->size = allocation->size;
    *latest = content;
    return resident_hash(reader->resident, 0, whole_of(allocation), &content->hash, error);
}

static bool deserves_bytes(FirstPass *pass, const Event *launch)
{
    bool *was_launched = &pass->was_launched[launch->launch.call->kernel->index];
    bool is_first = !*was_launched;
    uint64_t bytes = launch_bytes(launch);
    *was_launched = true;
    if (is_first && pass->first_spent + bytes <= FIRST_LAUNCHES_ROOM) {
        pass->first_spent += bytes;
        return true;
    }
    pass->early_spent += bytes > LEAST_CHARGE ? bytes : LEAST_CHARGE;
    return pass->early_spent <= EARLY_LAUNCHES_ROOM;
}

static Status before_command(void *context, const Event *command, Error *error)
{
    FirstPass *pass = context;
    if (command->kind != EVENT_LAUNCH)
        return STATUS_OK;
    pass->keeps_bytes = deserves_bytes(pass, command);
    TRY(reader_begin(&pass->reader, 0, command, error));
    for (size_t i = 0; i < command->launch.snapshot_count; i++) {
        Snapshot *own = &command->launch.snapshots[i];
        const Content *latest = pass->latest[own->allocation->index];
        if (!latest || (pass->keeps_bytes && !latest->stored))
            TRY(take_content(pass, own->allocation, error));
        own->before = pass->latest[own->allocation->index];
    }
    return STATUS_OK;
}

/* Bytes with the recorded hash are the recorded bytes. */
static void complete_download(FirstPass *pass, const Event *download, const void *received)
{
    Store *store = pass->reader.store;
    const Content *recorded = download->transfer->content;
    const Content **own = &store->downloads[0][download - pass->reader.sides->recording->events];
    if (recorded && !recorded->stored && !*own && recorded->size <= store->room &&
        content_hash(0, received, recorded->size) == recorded->hash)
        *own = store_download(store, received, recorded->size, recorded->hash);
}

static Status after_command(void *context, const Event *command, const void *received, Error *error)
{
    FirstPass *pass = context;
    if (received)
        complete_download(pass, command, received);
    if (command->kind == EVENT_TRANSFER && command->transfer->to)
        pass->latest[command->transfer->to->index] = NULL;
    for (size_t i = 0; command->kind == EVENT_LAUNCH && i < command->launch.snapshot_count; i++) {
        Snapshot *own = &command->launch.snapshots[i];
        TRY(take_content(pass, own->allocation, error));
        own->after = pass->latest[own->allocation->index];
    }
    return STATUS_OK;
}

static void begin_pass(FirstPass *pass)
{
    const Recording *recording = pass->reader.sides->recording;
    Arena *arena = &pass->reader.arena;
    pass->latest = arena_allocate(arena, recording->allocation_count, sizeof(Content *));
    pass->was_launched = arena_allocate(arena, recording->kernel_count, sizeof(bool));
    pass->first_spent = pass->early_spent = 0;
}

/* The check's first pass serves for the snapshots, unless the program relies on zeros. Another
 * device's values pass for the program's own only if all that it received shows them to be. */
static Status check_side(ReplaySide *side, void *context, Error *error)
{
    SideCheck *own = context;
    const SelfCheck *check = &own->check;
    FirstPass pass = {.reader = {side, own->store, .resident = resident_open(side)}};
    ReplayObserver observer = {before_command, after_command, &pass};
    CleanDownloads cleaned;
    begin_pass(&pass);
    TRY(replay_check_and_clean(side->replay, side->queue, &observer, &own->check, &cleaned, error));
    if (!side->is_recorded_device &&
        (check->verdict != REPRODUCED_EXACTLY || check->unwritten_bytes))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "it was recorded on %s, and %s was not shown to give the same values",
                    side->recording->device, side->info.name.text);
    for (const CleanDownload *at = cleaned.items; at < cleaned.items + cleaned.count; at++) {
        uint64_t size = at->download->transfer->size;
        if (size <= own->store->room)
            own->store->downloads[0][at->download - side->recording->events] =
                store_download(own->store, at->bytes, size, content_hash(0, at->bytes, size));
    }
    if (check->unwritten != REPLAY_POISON) {
        begin_pass(&pass);
        TRY(replay_pass(side->replay, side->queue, check->unwritten, &observer, error));
    }
    return resident_collect(pass.reader.resident, error);
}

static Status replay_alone(Lockstep *lockstep, size_t side, Error *error)
{
    const Recording *recording = &lockstep->recordings[side];
    TRY(store_open((const Recording *[]){recording, NULL}, host_free_bytes() / MEMORY_SHARE, 0,
                   &lockstep->stores[side], error));
    SideCheck own = {.store = lockstep->stores[side]};
    ReplayTask task = {{{recording, .named = lockstep->targets[side]}},
                       1,
                       check_side,
                       &own,
                       sizeof own,
                       lockstep->timeout_ns};
    ProgressLine progress =
        progress_announce(side ? "replaying the second program" : "replaying the first program");
    Status status = replay_supervise(&task, NULL, NULL, error);
    progress_clear(&progress);
    lockstep->checks[side] = own.check;
    return status;
}

static void adopt(Lockstep *lockstep, size_t side)
{
    Recording *recording = &lockstep->recordings[side];
    Notes notes = {0};
    store_give_snapshots(lockstep->stores[side], 0, recording);
    store_swap_downloads(lockstep->stores[side], 0, recording);
    self_check_notes(&lockstep->checks[side], &notes, &recording->arena);
    for (const Note *note = notes.items; note < notes.items + notes.count; note++)
        if (!notes_find(&recording->notes, note->code))
            notes_add(&recording->notes, &recording->arena, note->severity, note->code, "%s",
                      note->text);
}

/* A first pass's hashes cannot be compared with those of recorded snapshots, so both or neither of
 * the recordings lose theirs. */
Status lockstep_prepare(Lockstep *lockstep, Error *error)
{
    Recording *recordings = lockstep->recordings;
    bool is_done[2] = {0};
    if (!recordings[0].data_cap || !recordings[1].data_cap)
        return STATUS_OK;
    for (size_t side = 0; side < 2; side++) {
        recording_make_editable(&recordings[side]);
        Status status =
            recordings[side].launch_count ? replay_alone(lockstep, side, error) : STATUS_OK;
        if (status == STATUS_INTERRUPTED || status == STATUS_USAGE)
            return status;
        is_done[side] = status == STATUS_OK && recordings[side].launch_count;
        if (status != STATUS_OK && !lockstep->has_no_snapshots) {
            lockstep->failure = *error;
            return STATUS_OK;
        }
        if (status != STATUS_OK)
            note_not_replayed(&recordings[side], error, &recordings[side].notes,
                              &recordings[side].arena);
    }
    lockstep->has_replayed = is_done[0] && is_done[1];
    for (size_t side = 0; side < 2; side++)
        if (lockstep->has_replayed || (is_done[side] && lockstep->has_no_snapshots))
            adopt(lockstep, side);
    return STATUS_OK;
}

void lockstep_release(Lockstep *lockstep)
{
    for (size_t i = 0; i < COUNT_OF(lockstep->stores); i++)
        store_close(lockstep->stores[i]);
    *lockstep = (Lockstep){0};
}
