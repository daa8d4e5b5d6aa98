#include "diff/replay.h"

#include "diff/extract.h"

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
