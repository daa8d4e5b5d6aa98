/* Deciding whether the replays must run in step, and what follows once they have. */
#include "diff/walk.h"

#include "base/host.h"
#include "diff/pairing.h"
#include "diff/races.h"
#include "diff/summary.h"
#include "run/progress.h"

enum {
    LEAD_IN = 16, /* launches that are read before the first unequal one, to trace its inputs */
    RING_LAUNCHES = 16, /* the ring holds this many times the bytes of the largest launch */
    LEAST_RING = 256 << 20,
    PAGE = 4096,
    MEMORY_SHARE = 4 /* of what is free, for the ring and for the downloads each */
};

/* The first paired launch whose outputs the first pass did not show to be equal; or 0. */
static uint32_t first_unequal(Diff *diff)
{
    for (uint32_t number = 1; number <= diff->recordings[0]->launch_count; number++) {
        if (!diff->partners[0][number])
            continue;
        LaunchPair pair = diff_launch_pair(diff, number);
        for (size_t i = 0; i < pair.kernels->buffer_count; i++)
            if (buffer_compare(diff, &pair.kernels->buffers[i], &pair, AFTER, (Region[2]){0},
                               &(Arrays){0}) != VALUES_EQUAL)
                return number;
    }
    return 0;
}

static uint64_t ring_size(const Diff *diff)
{
    uint64_t size = LEAST_RING;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < diff->recordings[side]->launch_count; i++) {
            const RecordedLaunch *launch = &diff->recordings[side]->launches[i]->launch;
            uint64_t own = 0;
            for (size_t j = 0; j < launch->snapshot_count; j++)
                own += RING_LAUNCHES * launch->snapshots[j].allocation->size;
            size = own > size ? own : size;
        }
    return least(size, host_free_bytes() / MEMORY_SHARE) / PAGE * PAGE;
}

static Status run_walk(Lockstep *lockstep, WalkRequest *request, Error *error)
{
    Diff *diff = request->search.diff;
    size_t count = diff->recordings[0]->launch_count + 1;
    TRY(store_open(diff->recordings, host_free_bytes() / MEMORY_SHARE, ring_size(diff),
                   &lockstep->stores[2], error));
    request->store = lockstep->stores[2];
    float *drift = request->search.drift = store_take(request->store, count * sizeof(float));
    for (uint32_t number = 0; number < count; number++)
        drift[number] = number < request->start && diff->partners[0][number] &&
                                diff_launch_pair(diff, number).kernels->buffer_count
                            ? 0
                            : -1;
    ReplayTask task = {{{diff->recordings[0], .named = lockstep->targets[0]},
                        {diff->recordings[1], .named = lockstep->targets[1]}},
                       2,
                       walk_in_step,
                       request,
                       sizeof *request,
                       lockstep->timeout_ns};
    ProgressLine progress = progress_announce("replaying both programs in step");
    Status status = replay_supervise(&task, NULL, NULL, error);
    progress_clear(&progress);
    return status;
}

static void swap_downloads(Lockstep *lockstep)
{
    for (size_t side = 0; side < 2; side++)
        store_swap_downloads(lockstep->stores[2], side, &lockstep->recordings[side]);
}

/* Whether the difference in two downloads is no more than rounding or noise may have added up to.
 */
static bool may_be_drift(const DiffSearch *search, const Divergence *found, bool is_in_step)
{
    if (found->events[0] && search->signs[SIGN_VARIES] && !found->shortfall)
        return true;
    if (!found->events[0] || found->events[0]->kind == EVENT_LAUNCH || !found->output.arrays.count)
        return false;
    double distance = arrays_distance(found->output.arrays);
    if (!is_in_step)
        return search->tally.drift > 0 && distance < FAR_APART;
    return (found->cause == CULPRIT_TRANSFER || found->cause == CULPRIT_HOST) &&
           isfinite(distance) && distance <= HOST_WIDENS * search->received_drift;
}

/* Whether making values equal may have hidden a fault, by keeping it from adding up. */
static bool may_hide_fault(const DiffSearch *search, const SelfCheck checks[2])
{
    return search->signs[SIGN_UNEQUAL_INPUTS] ||
           (search->signs[SIGN_DOUBTFUL] && search->inputs_were_equalised) ||
           (checks[1].within_spread && !checks[0].within_spread);
}

/* The downloads in step decide, if each replay was shown to stand for its program, and no
 * kernel's noise has taken them elsewhere. */
static Divergence conclude(Lockstep *lockstep, DiffSearch *search, Divergence launch)
{
    const SelfCheck *checks = lockstep->checks;
    bool is_in_step = !launch.events[0] && !checks[0].download && !checks[1].download &&
                      !search->signs[SIGN_VARIES];
    search->distrusts_launches = is_in_step || search->signs[SIGN_VARIES];
    DiffSearch as_recorded = *search;
    if (is_in_step)
        swap_downloads(lockstep);
    Divergence found = search_conclude(search, launch);
    if (is_in_step)
        swap_downloads(lockstep);
    if (!launch.events[0] && may_be_drift(search, &found, is_in_step)) {
        search->is_unconfirmed = true;
        return (Divergence){0};
    }
    if (is_in_step && !found.events[0] && !search->tally.uncompared.count &&
        may_hide_fault(search, checks))
        search->is_unconfirmed =
            search_conclude(&as_recorded, found).events[0] || as_recorded.tally.uncompared.count;
    return found;
}

static Divergence lockstep_search(Lockstep *lockstep, DiffSearch *search)
{
    Diff *diff = search->diff;
    const SelfCheck *checks = lockstep->checks;
    diff->is_replayed = lockstep->has_replayed;
    uint32_t unequal = diff->is_replayed ? first_unequal(diff) : 0;
    bool varies = checks[0].within_spread || checks[1].within_spread;
    if (!diff->is_replayed || (!unequal && !varies))
        return divergence_find(search);
    WalkRequest request = {.search = *search,
                           .unwritten = checks[0].unwritten & checks[1].unwritten,
                           .start = unequal > LEAD_IN && !varies ? unequal - LEAD_IN : 0};
    request.search.is_in_step = true;
    Status status = run_walk(lockstep, &request, &lockstep->failure);
    if (status == STATUS_INTERRUPTED || status == STATUS_USAGE)
        diff->status = FAIL(diff->error, status, "%s", lockstep->failure.message);
    if (status != STATUS_OK) {
        diff->is_replayed = false;
        return divergence_find(search);
    }
    *lockstep->failure.message = '\0';
    *search = request.search;
    for (size_t side = 0; side < 2; side++)
        store_give_snapshots(request.store, side, &lockstep->recordings[side]);
    return conclude(lockstep, search, request.found);
}

Status lockstep_compare(Lockstep *lockstep, Diff *diff, Result *result, Error *error)
{
    Arena *arena = &result->arena;
    if (!lockstep->runs_nothing)
        TRY(lockstep_prepare(lockstep, error));
    for (size_t side = 0; side < 2; side++)
        diff->recordings[side] = &lockstep->recordings[side];
    TRY(diff_pair(diff, error));
    ProgramResult *program = result->program = diff_summarise(diff, arena);
    uint64_t start_ns = host_now_ns();
    lockstep->search = search_begin(diff);
    lockstep->found = lockstep_search(lockstep, &lockstep->search);
    TRY(diff->status);
    const char *failure = lockstep->failure.message;
    if (*failure)
        notes_add(&program->notes, arena, NOTE_REMARK, "not-in-step",
                  "The programs were not replayed in step, so the verdict rests on %s alone: %.*s",
                  lockstep->has_replayed ? "a replay of each" : "the recordings",
                  (int)strcspn(failure, "\n"), failure);
    outcome_describe(&lockstep->search, &lockstep->found, program, arena);
    TargetName named[2];
    TargetNames targets = {named, .count = 0};
    for (size_t side = 0; side < 2; side++)
        if (lockstep->targets[side])
            targets.items[targets.count++] = *lockstep->targets[side];
    races_judge(diff, &(RaceOptions){!lockstep->runs_nothing, &targets, lockstep->timeout_ns},
                program, arena);
    hazards_list(diff, program, arena);
    if (!lockstep->runs_nothing)
        result_spend(result, "verify", start_ns);
    return diff->status;
}
