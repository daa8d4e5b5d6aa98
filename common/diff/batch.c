/* A run of paired launches, with no wait between them and no data on the host. The first runs them
 * all, and logs the reals that each leaves. The second then runs them, and after each launch
 * screens its own reals against the log and takes the first's. Other values must have equal hashes.
 * If anything is suspect, both go back to the start, and repeat the launches before that one. */
#include "diff/walk.h"

#include <sys/param.h>

enum {
    FEWEST_LAUNCHES = 32, /* for which a batch of small ones pays */
    MOST_LAUNCHES = 2048,
    MOST_TRACKS = RESIDENT_COUNTERS - 1,
    MOST_LOGGED = 256 << 20, /* bytes, unless one launch leaves more */
    ROOM_STEP = 64 << 20
};

/* Two paired allocations, which hold the same bytes between launches; or one side's own. */
typedef struct {
    const Allocation *allocations[2];
    Type type;          /* of reals that are screened; otherwise unknown */
    size_t first_entry; /* that reaches it */
    size_t changes;     /* the entries that change it */
    size_t last_change; /* from 1 */
    uint64_t stride, kept_at[2], logged_at;
    uint64_t hashes[2][2]; /* by side, before and after the batch */
    ResidentJob keepers[2], loggers[2], restorers[2];
} Track;

/* One launch's change to a pair of allocations. */
typedef struct {
    Track *track;
    uint64_t hashes[2];
    Share screened;
} Check;

typedef struct {
    LaunchPair pair;
    size_t end_of_checks;
    bool arguments_differ;
} Entry;

typedef struct {
    Walk *walk;
    Arena arena;
    Track tracks[MOST_TRACKS];
    Entry *entries;
    Check *checks;
    size_t track_count, entry_count, check_count;
    uint64_t logged_bytes;
} Batch;

static uint64_t rounded_up(uint64_t size, uint64_t step)
{
    return size + -size % step;
}

static Resident *resident_of(const Batch *batch, size_t side)
{
    return &batch->walk->reader.residents[side];
}

static bool is_paired(const Track *track)
{
    return track->allocations[0] && track->allocations[1];
}

static bool is_screened(const Track *track)
{
    return track->type.scalar != SCALAR_UNKNOWN;
}

static Track *track_find(Batch *batch, size_t side, const Allocation *allocation)
{
    for (Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++)
        if (own->allocations[side] == allocation)
            return own;
    return NULL;
}

static Track *track_add(Batch *batch, Track track, uint64_t size)
{
    track.first_entry = batch->entry_count;
    track.stride = rounded_up(size, BORROW_ALIGNMENT);
    if (batch->track_count == MOST_TRACKS)
        return NULL;
    batch->tracks[batch->track_count] = track;
    return &batch->tracks[batch->track_count++];
}

static Type screened_type(const Region regions[2])
{
    Arrays both = arrays_of((const char *[2]){0}, (uint64_t[2]){0},
                            (Type[]){regions[0].type, regions[1].type});
    Scalar scalar = both.types[0].scalar;
    uint64_t size = regions->allocation->size;
    bool is_plain = (scalar == SCALAR_FLOAT || scalar == SCALAR_DOUBLE) &&
                    !both.types[0].field_count && types_equal(both.types[0], both.types[1]) &&
                    regions[0].size == size && regions[1].size == size &&
                    size % scalar_size(scalar) == 0 && size < ONE_STEEP * scalar_size(scalar);
    return type_of(is_plain ? scalar : SCALAR_UNKNOWN, (unsigned)MAX(both.lanes, 1));
}

/* The functions that plan return false if the launch cannot be in this batch. */
static bool plan_buffer(Batch *batch, const LaunchPair *pair, const BufferPair *buffer)
{
    Region own[2] = {operand_region(buffer->operands[0], pair->launches[0]),
                     operand_region(buffer->operands[1], pair->launches[1])};
    if (buffer->operands[0]->is_ignored || !own[0].allocation || !own[1].allocation)
        return true;
    if (own[0].allocation->size != own[1].allocation->size || own[0].offset != own[1].offset)
        return false;
    walk_note_types(batch->walk, own);
    Track fresh = {{own[0].allocation, own[1].allocation}, .type = screened_type(own)};
    const Track *known = track_find(batch, 0, own[0].allocation);
    if (known != track_find(batch, 1, own[1].allocation))
        return false;
    return known ? !is_screened(known) || types_equal(known->type, fresh.type)
                 : track_add(batch, fresh, own->allocation->size) != NULL;
}

static bool plan_change(Batch *batch, size_t side, const Allocation *allocation)
{
    Track *track = track_find(batch, side, allocation), fresh = {0};
    fresh.allocations[side] = allocation;
    if (!track && !(track = track_add(batch, fresh, allocation->size)))
        return false;
    if (track->last_change == batch->entry_count + 1)
        return true;
    for (size_t i = 0; i < 2 && !track->changes; i++)
        if (track->allocations[i] && !resident_borrow(resident_of(batch, i), track->allocations[i]))
            return false;
    uint64_t logged = is_screened(track) ? track->stride * (track->changes ? 1 : 2) : 0;
    if (batch->entry_count && logged && batch->logged_bytes + logged > MOST_LOGGED)
        return false;
    batch->logged_bytes += logged;
    track->changes++;
    track->last_change = batch->entry_count + 1;
    if (is_paired(track))
        ARENA_PUSH(&batch->arena, batch->checks, batch->check_count)->track = track;
    return true;
}

/* A launch is taken to change what it did in either first pass. */
static bool plan_launch(Batch *batch)
{
    Entry entry = {0};
    if (!walk_pair_ahead(batch->walk, batch->entry_count, &entry.pair))
        return false;
    const LaunchPair *pair = &entry.pair;
    if (!walk_can_repeat(batch->walk, pair, 0) || !walk_can_repeat(batch->walk, pair, 1))
        return false;
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        if (!plan_buffer(batch, pair, &pair->kernels->buffers[i]))
            return false;
    for (size_t side = 0; side < 2; side++) {
        const RecordedLaunch *launch = &pair->launches[side]->launch;
        for (const Snapshot *own = launch->snapshots;
             own < launch->snapshots + launch->snapshot_count; own++)
            if (!same_content(own->before, own->after) &&
                !plan_change(batch, side, own->allocation))
                return false;
    }
    entry.arguments_differ = !equalise_arguments(batch->walk, pair, 1);
    entry.end_of_checks = batch->check_count;
    *ARENA_PUSH(&batch->arena, batch->entries, batch->entry_count) = entry;
    return true;
}

static Status make_jobs(Batch *batch, Track *track, size_t side, Error *error)
{
    Resident *resident = resident_of(batch, side);
    const BatchRoom *room = &batch->walk->room;
    Buffer *buffer = resident_borrow(resident, track->allocations[side]);
    ResidentPass pass = {RESIDENT_KEEP, (uint32_t)(track - batch->tracks) + 1,
                         track->allocations[side]->size, .start = track->kept_at[side]};
    Buffer *kept = room->kept[side].buffer;
    TRY(resident_job(resident, pass, buffer, kept, &track->keepers[side], error));
    pass.rule = RESIDENT_RESTORE;
    TRY(resident_job(resident, pass, buffer, kept, &track->restorers[side], error));
    if (!is_screened(track))
        return STATUS_OK;
    Column column = column_of(type_of(track->type.scalar, 1), 0, NULL);
    double allowed = rounding_allowed(column.scalar, batch->walk->search->diff->rtol);
    pass.rule = side ? RESIDENT_SCREEN : RESIDENT_KEEP;
    pass.start = track->logged_at + side * track->stride;
    pass.stride = track->stride;
    pass.bounds = bounds_between(&column, &column, (Tolerance){allowed, .allow_flush = true});
    pass.steepness = steepness_for(column.scalar, allowed);
    return resident_job(resident, pass, buffer, room->logs[side].buffer, &track->loggers[side],
                        error);
}

/* STATUS_UNAVAILABLE if the devices have no room. */
static Status prepare(Batch *batch, Error *error)
{
    uint64_t kept[2] = {0}, logged = 0;
    for (Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++) {
        own->logged_at = logged;
        logged += is_screened(own) && own->changes ? (own->changes + 1) * own->stride : 0;
        for (size_t side = 0; side < 2; side++) {
            own->kept_at[side] = kept[side];
            kept[side] += own->allocations[side] && own->changes ? own->stride : 0;
        }
    }
    TRY(batch_room_reserve(&batch->walk->room, batch->walk->reader.residents,
                           rounded_up(MAX(kept[0], kept[1]), ROOM_STEP),
                           rounded_up(logged, ROOM_STEP), error));
    for (Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++)
        for (size_t side = 0; side < 2; side++)
            if (own->allocations[side] && own->changes)
                TRY(make_jobs(batch, own, side, error));
    return STATUS_OK;
}

static Status hash_tracks(Batch *batch, size_t side, Moment moment, Error *error)
{
    for (Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++)
        if (is_paired(own) && own->first_entry < batch->entry_count)
            TRY(resident_hash(resident_of(batch, side), own->allocations[side],
                              &own->hashes[side][moment], error));
    return STATUS_OK;
}

static Status run_side(Batch *batch, size_t side, bool is_repeat, Error *error)
{
    Resident *resident = resident_of(batch, side);
    TRY(batch_room_enter(&batch->walk->room, side, batch->logged_bytes, error));
    TRY(resident_rewind(resident, error));
    for (Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++) {
        const ResidentJob *first = is_repeat ? &own->restorers[side] : &own->keepers[side];
        if (first->job)
            TRY(resident_enqueue(resident, first, NULL, error));
        if (side == 0 && own->loggers[0].job)
            TRY(resident_enqueue(resident, &own->loggers[0], NULL, error));
    }
    TRY(hash_tracks(batch, side, BEFORE, error));
    size_t next = 0;
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->entry_count;
         entry++) {
        TRY(replay_command(resident->side->replay, resident->side->queue,
                           entry->pair.launches[side], NULL, error));
        for (; next < entry->end_of_checks; next++) {
            Check *own = &batch->checks[next];
            TRY(is_screened(own->track)
                    ? resident_enqueue(resident, &own->track->loggers[side], &own->screened, error)
                    : resident_hash(resident, own->track->allocations[side], &own->hashes[side],
                                    error));
        }
    }
    TRY(hash_tracks(batch, side, AFTER, error));
    TRY(resident_collect(resident, error));
    return batch_room_leave(&batch->walk->room, side, error);
}

static bool is_suspect(const Check *check)
{
    Share found = check->screened;
    return check->hashes[0] != check->hashes[1] || found.total % ONE_STEEP ||
           slope_is_possible(found.total / ONE_STEEP, found.unequal, check->track->type.lanes);
}

/* The entries before the first that is suspect, or whose inputs were not equal. */
static size_t count_sound(const Batch *batch)
{
    size_t sound = 0;
    for (size_t next = 0; sound < batch->entry_count; sound++) {
        while (next < batch->entries[sound].end_of_checks && !is_suspect(&batch->checks[next]))
            next++;
        if (next < batch->entries[sound].end_of_checks)
            break;
    }
    bool ends_equal = true;
    for (const Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++) {
        if (own->first_entry >= batch->entry_count)
            continue;
        if (own->hashes[0][BEFORE] != own->hashes[1][BEFORE])
            sound = MIN(sound, own->first_entry);
        ends_equal &= own->hashes[0][AFTER] == own->hashes[1][AFTER];
    }
    return sound < batch->entry_count || ends_equal ? sound : 0;
}

static bool can_go_back(const Batch *batch)
{
    for (const Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++)
        for (size_t side = 0; side < 2; side++)
            if (!own->changes && own->hashes[side][BEFORE] != own->hashes[side][AFTER])
                return false;
    return true;
}

/* Leaves only entries that agree, and both replays after the last of those. */
static Status run(Batch *batch, Error *error)
{
    for (bool is_repeat = false;; is_repeat = true) {
        for (size_t side = 0; side < 2; side++)
            TRY(run_side(batch, side, is_repeat, error));
        size_t sound = count_sound(batch);
        if (sound == batch->entry_count)
            return STATUS_OK;
        if (!can_go_back(batch))
            return FAIL(error, STATUS_FAILED,
                        "a launch wrote to a buffer that it had left alone in an earlier replay; "
                        "set TWINBENCH_DATA=host");
        batch->entry_count = sound;
    }
}

static void record_agreement(const Batch *batch)
{
    DiffSearch *search = batch->walk->search;
    size_t next = 0;
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->entry_count;
         entry++) {
        double gap = 0;
        for (; next < entry->end_of_checks; next++)
            gap = fmax(gap, batch->checks[next].screened.largest);
        if (entry->pair.kernels->buffer_count)
            search_note_agreement(search, &entry->pair, gap);
        if (entry->arguments_differ && gap > 0)
            search_note_doubt(search, DOUBT_INPUTS, &entry->pair);
    }
}

static void release(Batch *batch)
{
    for (Track *own = batch->tracks; own < batch->tracks + batch->track_count; own++)
        for (size_t side = 0; side < 2; side++) {
            resident_job_release(resident_of(batch, side), &own->keepers[side]);
            resident_job_release(resident_of(batch, side), &own->loggers[side]);
            resident_job_release(resident_of(batch, side), &own->restorers[side]);
        }
    arena_release(&batch->arena);
}

/* A batch that fails is work lost, so they grow only as they succeed. */
Status batch_run(Walk *walk, size_t *count, bool *is_next_suspect, Error *error)
{
    static Batch batch;
    const Resident *residents = walk->reader.residents;
    LaunchPair next;
    *count = 0;
    *is_next_suspect = false;
    if (!resident_is_ready(&residents[0]) || !resident_is_ready(&residents[1]) ||
        !walk_pair_ahead(walk, 0, &next))
        return STATUS_OK;
    bool always_pays =
        launch_bytes(next.launches[0]) >= LARGE_LAUNCH || !residents->device.least_pass_bytes;
    size_t fewest = always_pays ? 1 : FEWEST_LAUNCHES;
    if (!walk_pair_ahead(walk, fewest - 1, &next))
        return STATUS_OK;
    batch.walk = walk;
    batch.track_count = batch.entry_count = batch.check_count = batch.logged_bytes = 0;
    while (batch.entry_count < MAX(walk->batch_length, FEWEST_LAUNCHES) && plan_launch(&batch))
        continue;
    size_t planned = batch.entry_count;
    Status status = STATUS_OK;
    if (planned >= fewest && prepare(&batch, &(Error){""}) == STATUS_OK &&
        (status = run(&batch, error)) == STATUS_OK) {
        record_agreement(&batch);
        *count = batch.entry_count;
        *is_next_suspect = *count < planned;
        walk->batch_length = *is_next_suspect ? 0 : MIN(2 * planned, MOST_LAUNCHES);
    }
    release(&batch);
    return status;
}
