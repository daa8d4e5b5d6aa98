#include "diff/replay.h"

#include "diff/extract.h"
#include "diff/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A pair of launches as a case, and what came of it. */
typedef struct {
    LaunchPair pair;
    Arena arena;
    Status status; /* STATUS_OK while it has a case, and then a result with two sides */
    Error error;
    Case model;
    const char *uncompared; /* see CaseData */
    Schedule schedule;
    Result result;
} PairReplay;

/* Later replays name the devices that this one found. */
static void learn_targets(Replayer *replayer, const Result *part)
{
    Arena *arena = &replayer->result->arena;
    Strings names = {0};
    for (size_t i = 0; i < part->cases->side_count; i++) {
        const SideResult *side = &part->cases->sides[i];
        const Target *target = &part->targets[side->target];
        if (same_string(target->device, TARGET_UNAVAILABLE))
            replayer->no_device = arena_string(arena, side->message);
        if (!strings_contain(&names, target->name))
            strings_add(&names, arena, target->name);
    }
    TargetNames found = {0};
    Error unread;
    if (targets_parse(strings_join(&names, ",", arena), arena, &found, &unread) == STATUS_OK)
        replayer->schedule.plan.targets = found;
}

static bool can_replay(const Replayer *replayer)
{
    return !replayer->no_device && replayer->diff->status == STATUS_OK;
}

/* The replay has its pair. It must be released, whatever its status. */
static void replay_make(const Replayer *replayer, PairReplay *replay)
{
    const TargetNames *targets = &replayer->schedule.plan.targets;
    CaseData data = {replayer->diff, &replay->pair, .arena = &replay->arena};
    result_begin(&replay->result, NULL);
    replay->status = extract_case(&data, &replay->model, &replay->error);
    replay->uncompared = data.uncompared;
    for (size_t side = 0; side < 2 && replay->status == STATUS_OK; side++)
        replay->model.sides[side].target = targets->items[side % targets->count];
    replay->schedule = replayer->schedule;
    replay->schedule.plan.cases = &replay->model;
    replay->schedule.plan.count = 1;
}

static void replay_release(PairReplay *replay)
{
    result_release(&replay->result);
    arena_release(&replay->arena);
}

static bool replay_run(Replayer *replayer, PairReplay *replay)
{
    replay->schedule.announced = replayer->schedule.announced;
    if (replay->status == STATUS_OK)
        replay->status = schedule_run(&replay->schedule, &replay->result, &replay->error);
    if (replay->status == STATUS_INTERRUPTED)
        replayer->diff->status = FAIL(replayer->diff->error, replay->status, "interrupted");
    if (replay->status != STATUS_OK)
        return false;
    learn_targets(replayer, &replay->result);
    replayer->schedule.announced = true;
    return !replayer->no_device;
}

/* A case may have no output in common, as when the precisions differ. */
static Agreement agreement_of(const PairReplay *replay)
{
    const SideResult *sides = replay->result.cases->sides;
    if (same_string(sides[0].cause, CAUSE_DISAGREEMENT) ||
        same_string(sides[1].cause, CAUSE_DISAGREEMENT))
        return THEY_DIFFER;
    return sides[0].matched == MATCHED_TWIN && sides[1].matched == MATCHED_TWIN &&
                   !replay->uncompared
               ? THEY_AGREE
               : AGREEMENT_UNKNOWN;
}

Agreement replay_agreement(void *replayer, const LaunchPair *pair)
{
    if (!can_replay(replayer))
        return AGREEMENT_UNKNOWN;
    PairReplay replay = {.pair = *pair};
    replay_make(replayer, &replay);
    replay.schedule.options.verify_only = true;
    Agreement agreement = replay_run(replayer, &replay) ? agreement_of(&replay) : AGREEMENT_UNKNOWN;
    replay_release(&replay);
    return agreement;
}

/* A launch must have its data; and is better if it agreed, and if it has outputs to verify. */
static int fitness(const DiffSearch *search, const LaunchPair *pair)
{
    const RecordedLaunch *first = &pair->launches[0]->launch;
    bool changes = false;
    if (!launch_is_stored(pair->launches[0]) || !launch_is_stored(pair->launches[1]))
        return 0;
    for (size_t i = 0; i < first->snapshot_count; i++)
        changes |= !same_content(first->snapshots[i].before, first->snapshots[i].after);
    return 1 + 2 * changes + search_agreed(search, first->number);
}

/* Launches may differ in size, so of the fittest this is the one nearest to their mean time. */
static LaunchPair typical_launch(const DiffSearch *search, const Kernel *kernel, double mean_ns)
{
    const Diff *diff = search->diff;
    LaunchPair best = {0};
    double best_distance = INFINITY;
    int best_rank = -1;
    for (size_t i = 0; i < kernel->launch_count; i++) {
        uint32_t number = kernel->launches[i];
        if (!diff->partners[0][number])
            continue;
        LaunchPair pair = diff_launch_pair(diff, number);
        int rank = fitness(search, &pair);
        double distance = fabs(event_device_ns(pair.launches[0]) - mean_ns);
        if (rank > best_rank || (rank == best_rank && distance < best_distance)) {
            best = pair;
            best_rank = rank;
            best_distance = distance;
        }
    }
    return best;
}

static const char *first_line(const char *text, Arena *arena)
{
    return arena_copy(arena, text, strcspn(text, "\n"));
}

static const char *why_no_ratio(const Diff *diff, const PairReplay *replay, Arena *arena)
{
    const CaseResult *entry = replay->result.cases;
    if (agreement_of(replay) == THEY_DIFFER)
        return "not timed: on the same inputs, their outputs disagree";
    for (size_t side = 0; side < 2; side++)
        if (entry->sides[side].status != SIDE_OK)
            return arena_printf(arena, "not timed: in %s, %s", diff->titles[side],
                                first_line(entry->sides[side].message, arena));
    return "its replay gave no time";
}

static void take_times(const Diff *diff, const PairReplay *replay, ProgramKernel *row, Arena *arena)
{
    const CaseResult *entry = replay->result.cases;
    const Comparison *comparison = entry->comparisons;
    if (entry->comparison_count == 0) {
        row->remark = why_no_ratio(diff, replay, arena);
        return;
    }
    row->replayed = true;
    row->ratio = comparison->ratio;
    row->verdict = comparison->verdict;
    for (size_t side = 0; side < 2; side++)
        row->replayed_ns[side] = entry->sides[side].clocks[comparison->clock].ns.median;
    row->gap_ns = row->replayed_ns[0] * (row->ratio.median * row->launches[1] - row->launches[0]);
    row->disturbed = entry->sides[0].disturbed || entry->sides[1].disturbed;
    if (replay->uncompared)
        row->remark = arena_printf(arena, "was timed, but its replay could not compare %s",
                                   replay->uncompared);
    else if (agreement_of(replay) != THEY_AGREE)
        row->remark = "was timed, but its replay had no output in common to compare";
}

static void time_replay(Replayer *replayer, PairReplay *replay, ProgramKernel *row)
{
    Result *result = replayer->result;
    if (replay_run(replayer, replay)) {
        row->replayed_launch = replay->pair.launches[0]->launch.number;
        take_times(replayer->diff, replay, row, &result->arena);
        replay->result.cases->workload = kernels_name(replay->pair.kernels, &result->arena);
        replay->result.cases->label = "replay";
        result_absorb(result, &replay->result);
    } else if (!replayer->no_device) {
        row->remark = arena_printf(&result->arena, "not replayed: %s",
                                   first_line(replay->error.message, &result->arena));
    }
}

static int longest_first(const void *first, const void *second)
{
    const ProgramKernel *a = *(ProgramKernel *const *)first, *b = *(ProgramKernel *const *)second;
    double more_ns =
        (b->recorded_ns[0] + b->recorded_ns[1]) - (a->recorded_ns[0] + a->recorded_ns[1]);
    return more_ns != 0 ? (more_ns > 0) - (more_ns < 0) : (a > b) - (a < b);
}

/* Every case is made before the first is run, so that one worker can run them all. */
void replay_kernels(Replayer *replayer, const DiffSearch *search, size_t most,
                    ProgramResult *program)
{
    const KernelList *kernels = &replayer->diff->kernels[0];
    Arena arena = {0};
    ProgramKernel **rows = arena_allocate(&arena, kernels->count, sizeof(ProgramKernel *));
    size_t count = 0;
    for (size_t i = 0; i < kernels->count && can_replay(replayer); i++)
        if (kernels->items[i].pair)
            rows[count++] = &program->kernels[i];
    qsort(rows, count, sizeof(ProgramKernel *), longest_first);
    count = count < most ? count : most;
    PairReplay *replays = arena_allocate(&arena, count, sizeof *replays);
    DeviceSet *devices = schedule_devices(&replayer->schedule, &arena);
    Worker worker = {0};
    for (size_t i = 0; i < count; i++) {
        replays[i].pair = typical_launch(search, &kernels->items[rows[i] - program->kernels],
                                         rows[i]->recorded_ns[0] / rows[i]->launches[0]);
        replay_make(replayer, &replays[i]);
        replays[i].schedule.devices = devices;
        replays[i].schedule.order.worker = &worker;
    }
    for (size_t i = 0; i < count; i++) {
        if (can_replay(replayer))
            time_replay(replayer, &replays[i], rows[i]);
        replay_release(&replays[i]);
    }
    worker_dismiss(&worker);
    arena_release(&arena);
}
