#include "reproduce/part.h"

#include "reproduce/values.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A Part, with what its workers are to do. */
typedef struct {
    Part part;
    const bool *keeps_state;
    size_t size;        /* of this and the Part's lists */
    size_t checking;    /* the side that a worker is to check */
    const Event *stop;  /* the command that failed in a check; or NULL */
    bool wants_partner; /* the one device is not the recorded one, which is here too */
} Plan;

bool side_reproduces(const PartSide *side)
{
    const SelfCheck *check = &side->check;
    if (check->verdict == REPRODUCED_EXACTLY && !check->unwritten_bytes && !check->reads_unwritten)
        return true;
    return side->is_recorded_device &&
           (check->verdict == REPRODUCED_EXACTLY || check->verdict == REPRODUCED_WITHIN_SPREAD);
}

bool part_is_decided(const Part *part)
{
    for (const PartSide *side = part->sides; side < part->sides + part->side_count; side++)
        if (!side_reproduces(side) || side->check.verdict != REPRODUCED_EXACTLY)
            return false;
    return true;
}

const StepFinding *part_difference(const Part *part)
{
    return part->steps.difference.code    ? &part->steps.difference
           : part->anchor.difference.code ? &part->anchor.difference
                                          : NULL;
}

const StepFinding *part_doubt(const Part *part)
{
    return part_is_decided(part)     ? NULL
           : part->steps.doubt.code  ? &part->steps.doubt
           : part->anchor.doubt.code ? &part->anchor.doubt
                                     : NULL;
}

/* ---- In the workers */

/* The check passes over what nothing wrote. But `record` has left only poison and zeros there, so
 * any other recorded value is one that this device failed to write. */
static Status find_gap(void *context, const Event *command, const void *received, Error *error)
{
    (void)error;
    const Content *content = received ? command->transfer->content : NULL;
    const Event **first = context;
    if (!*first && content && content->stored &&
        memcmp(content->stored, received, content->size) != 0 &&
        lacks_a_write(received, content->stored, content->size))
        *first = command;
    return STATUS_OK;
}

static Status check_side(const ReplaySide *side, PartSide *found, Error *error)
{
    const Event *gap = NULL;
    int discarded = dup(STDOUT_FILENO), printed = memfd_create("printed", MFD_CLOEXEC);
    bool is_watched = discarded >= 0 && printed >= 0 && dup2(printed, STDOUT_FILENO) >= 0;
    TRY(replay_check(side->replay, side->queue, &(ReplayObserver){NULL, find_gap, &gap},
                     &found->check, error));
    fflush(stdout);
    found->has_printed = !is_watched || lseek(printed, 0, SEEK_END) != 0;
    found->is_recorded_device = side->is_recorded_device;
    found->is_checked = true;
    SelfCheck *check = &found->check;
    if (gap && check->unwritten_bytes && !check->reads_unwritten && !check->differing) {
        check->verdict = REPRODUCED_NOT;
        check->differing = 1;
        check->download = gap;
    }
    if (is_watched) {
        dup2(discarded, STDOUT_FILENO);
        close(discarded);
        close(printed);
    }
    return STATUS_OK;
}

static uint32_t unwritten_of(const Part *part)
{
    for (const PartSide *side = part->sides; side < part->sides + part->side_count; side++)
        if (side->is_recorded_device && side_reproduces(side))
            return side->check.unwritten;
    return notes_find(&part->recording->notes, NOTE_READS_UNWRITTEN) ? 0 : REPLAY_POISON;
}

/* A side that failed its check must show some gap on the way, or else it fails only at times. */
static void expect_a_gap(const PartSide *side, Steps *steps)
{
    if (side->is_checked && side->check.verdict == REPRODUCED_NOT && !steps->unequal &&
        steps->largest == 0 && !steps->difference.code && !steps->doubt.code)
        steps->doubt = (StepFinding){
            NOTE_NOT_REPRODUCED, side->check.launch,
            .text = "One replay did not reproduce the downloads, though another, launch by launch, "
                    "showed no difference. A kernel may have a race that seldom shows."};
}

static Status take_steps(Plan *plan, ReplaySide *sides, Against against, Steps *steps, Error *error)
{
    Part *part = &plan->part;
    StepRequest request = {sides,
                           against,
                           &part->kernels,
                           plan->keeps_state,
                           part->options->rtol,
                           unwritten_of(part),
                           part_is_decided(part),
                           plan->stop,
                           {part->variations[0], part->variations[1]}};
    return steps_take(&request, steps, error);
}

static Status compare_and_time(ReplaySide *sides, void *context, Error *error)
{
    Plan *plan = context;
    Part *part = &plan->part;
    const PartSide *first = part->sides, *last = &part->sides[part->side_count - 1];
    bool is_explained =
        sides->is_recorded_device && first->is_checked && first->check.verdict != REPRODUCED_NOT;
    part->against = part->side_count > 1 ? AGAINST_DEVICE
                    : is_explained       ? AGAINST_NOTHING
                                         : AGAINST_RECORDING;
    TRY(take_steps(plan, sides, part->against, &part->steps, error));
    if (plan->stop || part_difference(part))
        return STATUS_OK;
    if (part->side_count > 1 && !side_reproduces(first) && !side_reproduces(last) &&
        first->check.downloads) {
        TRY(take_steps(plan, sides, AGAINST_RECORDING, &part->anchor, error));
        expect_a_gap(first, &part->anchor);
    } else {
        expect_a_gap(first, &part->steps);
        expect_a_gap(last, &part->steps);
    }
    if (part_difference(part) || part_doubt(part))
        return STATUS_OK;
    TimingRequest request = {sides,
                             part->side_count,
                             {&part->kernels, &part->kernels},
                             {unwritten_of(part), unwritten_of(part)},
                             .rule = part->options->rule};
    request.rule.budget_ns /= (double)part->recording->part_count;
    return kernels_time(&request, &part->time, part->kernel_times, error);
}

static Status check_alone(ReplaySide *side, void *context, Error *error)
{
    Plan *plan = context;
    return check_side(side, &plan->part.sides[plan->checking], error);
}

static bool has_recorded_device(const ReplaySide *side)
{
    DeviceList devices = {0};
    Error unlisted;
    if (side->backend->list(&devices, &unlisted) != STATUS_OK)
        return false;
    for (size_t i = 0; i < devices.count; i++)
        if (same_string(devices.items[i].name.text, side->recording->device))
            return true;
    return false;
}

/* One device does all in one worker, unless there is a better reference than the recording. */
static Status replay_alone(ReplaySide *side, void *context, Error *error)
{
    Plan *plan = context;
    plan->wants_partner = !side->is_recorded_device && has_recorded_device(side);
    if (plan->wants_partner)
        return STATUS_OK;
    TRY(check_alone(side, plan, error));
    return compare_and_time(side, plan, error);
}

/* ---- In the supervisor */

typedef Status WorkerJob(ReplaySide *sides, void *context, Error *error);

/* Runs `count` of the sides from `first` on. The Part keeps the first failure. */
static void supervise_sides(Plan *plan, WorkerJob *job, const TargetName *const *named,
                            size_t first, size_t count)
{
    Part *part = &plan->part;
    ReplayTask task = {.side_count = count, job, plan, plan->size, part->options->timeout_ns};
    ReplayFailure failure;
    Error error;
    for (size_t i = 0; i < count; i++)
        task.sides[i] = (ReplaySide){part->recording, .named = named[first + i]};
    plan->checking = first;
    Status status = replay_supervise(&task, NULL, &failure, &error);
    for (size_t i = 0; i < count; i++) {
        part->sides[first + i].target = task.sides[i].target;
        part->sides[first + i].info = task.sides[i].info;
    }
    if (status == STATUS_OK || (part->status != STATUS_OK && status != STATUS_INTERRUPTED))
        return;
    part->status = status;
    part->error = error;
    part->failure = (ReplayFailure){failure.command, first + failure.side, failure.timed_out};
}

static Plan *plan_for(const Recording *recording, const ReproduceOptions *options, Arena *arena)
{
    KernelList kernels = kernels_find(recording, NULL, arena);
    size_t size = sizeof(Plan) + kernels.count * sizeof(KernelTime) +
                  MOST_REPLAY_SIDES * kernels.count * sizeof(Variation);
    Plan *plan = arena_allocate(arena, 1, size);
    KernelTime *times = (KernelTime *)(plan + 1);
    Variation *variations = (Variation *)(times + kernels.count);
    *plan = (Plan){{options, recording, kernels, .side_count = 1,
                    .variations = {variations, variations + kernels.count}, .kernel_times = times},
                   kernels_keep_state(recording, &kernels, arena),
                   .size = size};
    return plan;
}

/* Each of two devices first runs in a worker of its own, so that a crash is surely its own. A
 * launch may crash because an earlier one went wrong, so those before it are still compared. */
Part *part_replay(const Recording *recording, const ReproduceOptions *options, Arena *arena)
{
    Plan *plan = plan_for(recording, options, arena);
    Part *part = &plan->part;
    const TargetName *named[MOST_REPLAY_SIDES] = {0};
    for (size_t i = 0; i < options->targets.count; i++)
        if (options->targets.items[i].api == recording->api)
            named[i] = &options->targets.items[i];
    if (!named[1])
        supervise_sides(plan, replay_alone, named, 0, 1);
    if (plan->wants_partner) {
        named[1] = named[0];
        named[0] = NULL;
    }
    part->side_count = named[1] ? 2 : 1;
    for (size_t side = 0; named[1] && side < 2 && part->status == STATUS_OK; side++)
        supervise_sides(plan, check_alone, named, side, 1);
    if (part->status == STATUS_FAILED && part->failure.command)
        plan->stop = part->failure.command;
    if (plan->stop || (named[1] && part->status == STATUS_OK))
        supervise_sides(plan, compare_and_time, named, 0, part->side_count);
    return part;
}
