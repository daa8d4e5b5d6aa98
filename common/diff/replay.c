#include "diff/replay.h"

#include "diff/extract.h"
#include "diff/summary.h"

#include <math.h>
#include <string.h>

/* A replay's own result, and the output that it left uncompared; see CaseData. */
typedef struct {
    Result result;
    Arena arena; /* of its case */
    const char *uncompared;
} Replay;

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

/* The caller releases the result and the arena. STATUS_OK if the result has the case, with two
 * sides. */
static Status replay_pair(Replayer *replayer, const LaunchPair *pair, bool timed, Replay *replay,
                          Error *error)
{
    *replay = (Replay){0};
    result_begin(&replay->result, NULL);
    if (replayer->no_device || replayer->diff->status != STATUS_OK)
        return FAIL(error, STATUS_UNAVAILABLE, "no device");
    Schedule schedule = replayer->schedule;
    CaseData data = {replayer->diff, pair, .arena = &replay->arena};
    Case model;
    TRY(extract_case(&data, &model, error));
    for (size_t side = 0; side < 2; side++)
        model.sides[side].target = schedule.plan.targets.items[side % schedule.plan.targets.count];
    schedule.plan.cases = &model;
    schedule.plan.count = 1;
    schedule.options.verify_only = !timed;
    replay->uncompared = data.uncompared;
    Status status = schedule_run(&schedule, &replay->result, error);
    if (status == STATUS_INTERRUPTED)
        replayer->diff->status = FAIL(replayer->diff->error, status, "interrupted");
    TRY(status);
    learn_targets(replayer, &replay->result);
    replayer->schedule.announced = true;
    return replayer->no_device ? FAIL(error, STATUS_UNAVAILABLE, "no device") : STATUS_OK;
}

/* A case may have no output in common, as when the precisions differ. */
static Agreement agreement_of(const Replay *replay)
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
    Replay replay;
    Error error;
    Agreement agreement = replay_pair(replayer, pair, false, &replay, &error) == STATUS_OK
                              ? agreement_of(&replay)
                              : AGREEMENT_UNKNOWN;
    result_release(&replay.result);
    arena_release(&replay.arena);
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

static const char *why_no_ratio(const Diff *diff, const Replay *replay, Arena *arena)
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

static void take_times(const Diff *diff, const Replay *replay, ProgramKernel *row, Arena *arena)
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

static void replay_kernel(Replayer *replayer, const DiffSearch *search, const Kernel *kernel,
                          ProgramKernel *row)
{
    Result *result = replayer->result;
    Replay replay;
    LaunchPair pair = typical_launch(search, kernel, row->recorded_ns[0] / row->launches[0]);
    Error error;
    if (replay_pair(replayer, &pair, true, &replay, &error) == STATUS_OK) {
        row->replayed_launch = pair.launches[0] ? pair.launches[0]->launch.number : 0;
        take_times(replayer->diff, &replay, row, &result->arena);
        replay.result.cases->workload = kernels_name(kernel->pair, &result->arena);
        replay.result.cases->label = "replay";
        result_absorb(result, &replay.result);
    } else if (!replayer->no_device) {
        row->remark = arena_printf(&result->arena, "not replayed: %s",
                                   first_line(error.message, &result->arena));
    }
    result_release(&replay.result);
    arena_release(&replay.arena);
}

static double recorded_in_all(const ProgramKernel *row)
{
    return row->recorded_ns[0] + row->recorded_ns[1];
}

void replay_kernels(Replayer *replayer, const DiffSearch *search, size_t most,
                    ProgramResult *program)
{
    const KernelList *kernels = &replayer->diff->kernels[0];
    ProgramKernel *rows = program->kernels;
    for (size_t done = 0; done < most && !replayer->no_device && !replayer->diff->status; done++) {
        size_t next = kernels->count;
        for (size_t i = 0; i < kernels->count; i++)
            if (kernels->items[i].pair && !rows[i].replayed && !rows[i].remark &&
                (next == kernels->count ||
                 recorded_in_all(&rows[i]) > recorded_in_all(&rows[next])))
                next = i;
        if (next == kernels->count)
            return;
        replay_kernel(replayer, search, &kernels->items[next], &rows[next]);
    }
}
