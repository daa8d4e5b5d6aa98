/* Each program's replay by itself: its self-check, and snapshots of all its launches. */
#include "diff/walk.h"

#include "base/random.h"
#include "run/progress.h"

#include <stdlib.h>

/* Pairing needs the bytes of each kernel's first launch, and those of the earliest launches help to
 * line them up. The least charge bounds the number of small reads. */
static const uint64_t FIRST_LAUNCHES_ROOM = 512 << 20, EARLY_LAUNCHES_ROOM = 64 << 20;
static const uint64_t LEAST_CHARGE = 64 << 10;

typedef struct {
    Reader reader;
    size_t side;
    bool is_changed;
    const Content **latest; /* by allocation: what it holds; or NULL, if that may have changed */
    bool *was_launched;     /* by kernel */
    uint64_t first_spent, early_spent;
    bool keeps_bytes; /* of the present launch */
} FirstPass;

static Status take_content(FirstPass *pass, const Allocation *allocation, Error *error)
{
    Reader *reader = &pass->reader;
    const Content **latest = &pass->latest[allocation->index];
    Content *content = pass->keeps_bytes ? NULL : pool_take(&reader->store->pool, sizeof *content);
    if (!content)
        return reader_read(reader, pass->side, allocation, latest, error);
    content->size = allocation->size;
    *latest = content;
    return resident_hash(&reader->residents[pass->side], allocation, &content->hash, error);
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
    TRY(reader_begin(&pass->reader, pass->side, command, error));
    for (size_t i = 0; i < command->launch.snapshot_count; i++) {
        Snapshot *own = &command->launch.snapshots[i];
        const Content *latest = pass->latest[own->allocation->index];
        if (!latest || (pass->keeps_bytes && !latest->stored))
            TRY(take_content(pass, own->allocation, error));
        own->before = pass->latest[own->allocation->index];
    }
    return STATUS_OK;
}

static const Content **download_place(FirstPass *pass, const Event *download)
{
    const Reader *reader = &pass->reader;
    return &reader->taken[pass->side]
                .downloads[download - reader->sides[pass->side].recording->events];
}

/* Bytes with the recorded hash are the recorded bytes. */
static void take_download(FirstPass *pass, const Event *download, const void *received)
{
    Store *store = pass->reader.store;
    const Content *recorded = download->transfer->content, **own = download_place(pass, download);
    if (!recorded ||
        (!pass->is_changed && (recorded->stored || *own || recorded->size > store->room)))
        return;
    uint64_t hash = content_hash(0, received, recorded->size);
    *own = (hash == recorded->hash ? !recorded->stored : pass->is_changed)
               ? store_download(store, received, recorded->size, hash)
               : NULL;
}

static Status after_command(void *context, const Event *command, const void *received, Error *error)
{
    FirstPass *pass = context;
    if (received)
        take_download(pass, command, received);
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
    const Recording *recording = pass->reader.sides[pass->side].recording;
    Arena *arena = &pass->reader.arena;
    pass->latest = arena_allocate(arena, recording->allocation_count, sizeof(Content *));
    pass->was_launched = arena_allocate(arena, recording->kernel_count, sizeof(bool));
    pass->first_spent = pass->early_spent = 0;
}

typedef struct {
    Lockstep lockstep; /* a copy */
    size_t side;
} SideCheck;

static void take_cleaned(FirstPass *pass, CleanDownloads cleaned, bool is_wanted)
{
    Store *store = pass->reader.store;
    for (const CleanDownload *at = cleaned.items; at < cleaned.items + cleaned.count; at++) {
        uint64_t size = at->download->transfer->size;
        if (is_wanted && size <= store->room)
            *download_place(pass, at->download) =
                store_download(store, at->bytes, size, content_hash(0, at->bytes, size));
        free(at->bytes);
    }
    free(cleaned.items);
}

/* The check's first pass serves for the snapshots, unless the program relies on zeros. Another
 * device's values pass for the program's own only if all that it received shows them to be. */
static Status check_side(ReplaySide *side, void *context, Error *error)
{
    SideCheck *own = context;
    Lockstep *lockstep = &own->lockstep;
    SelfCheck *check = &lockstep->checks[own->side];
    ReplaySide sides[2] = {0};
    sides[own->side] = *side;
    FirstPass pass = {reader_open(sides, lockstep->store, lockstep->store->alone), own->side,
                      .is_changed = lockstep->is_changed[own->side]};
    ReplayObserver observer = {before_command, after_command, &pass};
    CleanDownloads cleaned;
    begin_pass(&pass);
    TRY(replay_check_and_clean(side->replay, side->queue, &observer, check, &cleaned, error));
    if (!side->is_recorded_device && !pass.is_changed &&
        (check->verdict != REPRODUCED_EXACTLY || check->unwritten_bytes))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "it was recorded on %s, and %s was not shown to give the same values",
                    side->recording->device, side->info.name.text);
    if (pass.is_changed)
        check->unwritten &= lockstep->checks[!own->side].unwritten;
    if (check->unwritten != REPLAY_POISON) {
        begin_pass(&pass);
        TRY(replay_pass(side->replay, side->queue, check->unwritten, &observer, error));
    }
    take_cleaned(&pass, cleaned, !pass.is_changed || !check->differing);
    TRY(resident_collect(&pass.reader.residents[own->side], error));
    first_pass_adopt(lockstep, own->side);
    return STATUS_OK;
}

static Status run_in(ReplayWorker *worker, Lockstep *lockstep, size_t side, Error *error)
{
    SideCheck own = {*lockstep, side};
    ReplayTask task = {{lockstep->worker.sides[side]}, 1,     check_side, &own, sizeof own,
                       lockstep->timeout_ns,           worker};
    ProgressLine progress =
        progress_announce(side ? "replaying the second program" : "replaying the first program");
    Status status = replay_supervise(&task, NULL, NULL, error);
    progress_clear(&progress);
    lockstep->checks[side] = own.lockstep.checks[side];
    return status;
}

/* The first's replay may have taken the room that the second needs, or its addresses. */
Status first_pass_run(Lockstep *lockstep, size_t side, Error *error)
{
    const Recording *recordings = lockstep->recordings;
    bool has_company = lockstep->worker.process.child;
    Status status = run_in(&lockstep->worker, lockstep, side, error);
    bool may_have_moved = recordings[0].api == API_CUDA && recordings[1].api == API_CUDA &&
                          !lockstep->is_changed[side] &&
                          (status == STATUS_FAILED || lockstep->checks[side].differing);
    if (!has_company || (status != STATUS_UNAVAILABLE && !may_have_moved))
        return status;
    replay_worker_release(&lockstep->worker);
    memset(lockstep->store->alone[side].downloads, 0,
           recordings[side].event_count * sizeof(Content *));
    return run_in(NULL, lockstep, side, error);
}

void first_pass_adopt(const Lockstep *lockstep, size_t side)
{
    Recording *recording = &lockstep->recordings[side];
    Notes notes = {0};
    if (!lockstep->first_is_stored)
        taken_give_snapshots(&lockstep->store->alone[side], recording);
    taken_give_downloads(&lockstep->store->alone[side], recording, NULL);
    self_check_notes(&lockstep->checks[side], &notes, &recording->arena);
    for (const Note *note = notes.items; note < notes.items + notes.count; note++)
        if (!notes_find(&recording->notes, note->code) &&
            !(lockstep->is_changed[side] && note->severity == NOTE_WARNING))
            notes_add(&recording->notes, &recording->arena, note->severity, note->code, "%s",
                      note->text);
}
