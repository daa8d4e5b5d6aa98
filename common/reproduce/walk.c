/* The walk through a replay's commands, against each kind of reference. */
#include "reproduce/stepper.h"

#include "base/random.h"

#include <stdlib.h>

/* Once the downloads have decided, launches are compared only until this much has been spent. */
static const double DECIDED_BUDGET_NS = 2e9;

#define FOR_EACH_COPY(own, stepper)                                                                \
    for (Copies * (own) = (stepper)->copies; (own) < (stepper)->copies + (stepper)->copy_count;    \
         (own)++)

static Status on_all_sides(const Stepper *stepper, const Event *command, Error *error)
{
    const ReplaySide *sides = stepper->request->sides;
    for (size_t side = 0; side <= stepper->last_side; side++)
        TRY(replay_command(sides[side].replay, sides[side].queue, command, NULL, error));
    return STATUS_OK;
}

static Status write_side(const ReplaySide *side, const Copies *copies, const void *bytes,
                         Error *error)
{
    return replay_write(side->replay, side->queue, copies->allocation, bytes, error);
}

static Status launch_alone(Stepper *stepper, size_t repeats, Error *error)
{
    Allocations reached = {0};
    if (repeats)
        TRY(launch_reach(stepper, &reached, error));
    if (!repeats || !copies_fit(stepper, reached))
        return on_all_sides(stepper, stepper->launch, error);
    TRY(copies_take_inputs(stepper, reached, error));
    TRY(copies_take_outputs(stepper, 0, error));
    return launch_repeat(stepper, 0, repeats, error);
}

static Status launch_against_device(Stepper *stepper, size_t repeats, Error *error)
{
    const ReplaySide *sides = stepper->request->sides;
    bool is_unequal = false;
    Allocations reached;
    TRY(launch_reach(stepper, &reached, error));
    TRY(copies_take_inputs(stepper, reached, error));
    FOR_EACH_COPY (own, stepper) {
        TRY(replay_read(sides[1].replay, sides[1].queue, own->allocation, own->again, error));
        if (memcmp(own->before, own->again, own->allocation->size) == 0)
            continue;
        is_unequal = true;
        judge_values(stepper, CULPRIT_TRANSFER, own->allocation,
                     (const char *[]){own->before, own->again});
        TRY(write_side(&sides[1], own, own->before, error));
    }
    if (stepper->steps->difference.code)
        return STATUS_OK;
    for (size_t side = 0; side < 2; side++) {
        TRY(copies_take_outputs(stepper, side, error));
        TRY(launch_repeat(stepper, side, repeats, error));
    }
    FOR_EACH_COPY (own, stepper)
        if (memcmp(own->after[0], own->after[1], own->allocation->size) != 0) {
            own->is_unsettled = is_unequal = true;
            TRY(judge_output(stepper, own, own->after[0], error));
        }
    FOR_EACH_COPY (own, stepper)
        for (size_t side = 0; side < 2 && own->is_unsettled; side++)
            TRY(write_side(&sides[side], own, own->after[0], error));
    stepper->steps->compared++;
    stepper->steps->unequal += is_unequal;
    return STATUS_OK;
}

/* Sets `*stored` if the bytes are unequal to the content, and that was stored. */
static Status match(const Content *content, const char *bytes, bool *is_equal, const char **stored,
                    Error *error)
{
    const void *own = NULL;
    *is_equal = content_hash(0, bytes, content->size) == content->hash;
    if (!*is_equal)
        TRY(content_bytes(content, &own, error));
    *stored = own;
    return STATUS_OK;
}

static void leave_uncompared(Stepper *stepper)
{
    if (!stepper->first_uncompared)
        stepper->first_uncompared = stepper->launch;
    stepper->last_uncompared = stepper->launch;
    stepper->steps->uncompared += !stepper->steps->difference.code;
}

/* Gives the side the recorded inputs, as far as those were stored. */
static Status take_recorded_inputs(Stepper *stepper, bool *has_all, Error *error)
{
    const RecordedLaunch *launch = &stepper->launch->launch;
    const ReplaySide *side = stepper->request->sides;
    Allocations allocations = {
        arena_allocate(&stepper->arena, launch->snapshot_count, sizeof(Allocation *)),
        launch->snapshot_count};
    for (size_t i = 0; i < allocations.count; i++)
        allocations.items[i] = launch->snapshots[i].allocation;
    TRY(copies_make(stepper, allocations, error));
    *has_all = true;
    for (size_t i = 0; i < allocations.count; i++) {
        Copies *own = &stepper->copies[i];
        const char *stored;
        bool is_equal;
        TRY(replay_read(side->replay, side->queue, own->allocation, own->before, error));
        TRY(match(launch->snapshots[i].before, own->before, &is_equal, &stored, error));
        *has_all &= is_equal || stored;
        if (!stored)
            continue;
        judge_values(stepper, CULPRIT_TRANSFER, own->allocation,
                     (const char *[]){stored, own->before});
        memcpy(own->before, stored, own->allocation->size);
        TRY(write_side(side, own, stored, error));
    }
    return STATUS_OK;
}

static Status launch_against_recording(Stepper *stepper, size_t repeats, Error *error)
{
    const RecordedLaunch *launch = &stepper->launch->launch;
    bool has_inputs = false, has_outputs = true, is_unequal = false;
    if (launch->snapshot_count)
        TRY(take_recorded_inputs(stepper, &has_inputs, error));
    if (!has_inputs) {
        leave_uncompared(stepper);
        return launch_alone(stepper, repeats, error);
    }
    TRY(copies_take_outputs(stepper, 0, error));
    TRY(launch_repeat(stepper, 0, repeats, error));
    const char **expected = arena_allocate(&stepper->arena, stepper->copy_count, sizeof *expected);
    for (size_t i = 0; i < stepper->copy_count; i++) {
        Copies *own = &stepper->copies[i];
        bool is_equal;
        TRY(match(launch->snapshots[i].after, own->after[0], &is_equal, &expected[i], error));
        is_unequal |= !is_equal;
        has_outputs &= is_equal || expected[i];
        own->is_unsettled |= !is_equal;
        if (expected[i])
            TRY(judge_output(stepper, own, expected[i], error));
    }
    for (size_t i = 0; i < stepper->copy_count; i++)
        if (stepper->copies[i].is_unsettled)
            TRY(write_side(stepper->request->sides, &stepper->copies[i],
                           expected[i] ? expected[i] : stepper->copies[i].after[0], error));
    if (!has_outputs && !stepper->first_unequal)
        stepper->first_unequal = stepper->launch;
    if (!has_outputs)
        leave_uncompared(stepper);
    stepper->steps->compared += has_outputs;
    stepper->steps->unequal += is_unequal;
    return STATUS_OK;
}

static Status step_launch(Stepper *stepper, const Event *launch, Error *error)
{
    static Status (*const AGAINST[])(Stepper *, size_t,
                                     Error *) = {[AGAINST_NOTHING] = launch_alone,
                                                 [AGAINST_RECORDING] = launch_against_recording,
                                                 [AGAINST_DEVICE] = launch_against_device};
    stepper->launch = launch;
    buffer_types_learn(&stepper->types, launch);
    return AGAINST[stepper->request->against](stepper, repeats_due(stepper), error);
}

/* The rows are put in their places, so that their types and indices are the buffer's. */
static void judge_download(Stepper *stepper, const Event *download, const char *const rows[2])
{
    const Copies *own = stepper->copies;
    char *wholes[2] = {own->before, own->again};
    for (size_t side = 0; side < 2; side++) {
        memset(wholes[side], 0, own->allocation->size);
        download_scatter(download, rows[side], wholes[side]);
    }
    judge_values(stepper, CULPRIT_DOWNLOAD, own->allocation,
                 (const char *[]){wholes[0], wholes[1]});
}

static Status step_download(Stepper *stepper, const Event *download, Error *error)
{
    const RecordedTransfer *transfer = download->transfer;
    const ReplaySide *sides = stepper->request->sides;
    const Allocation *from = transfer->from;
    bool is_equal = false;
    const char *expected = NULL, *got = NULL;
    if (from && transfer->size <= from->size) {
        TRY(copies_make(stepper, (Allocations){&from, 1}, error));
        for (size_t side = 0; side <= stepper->last_side; side++)
            TRY(replay_command(sides[side].replay, sides[side].queue, download,
                               stepper->copies->after[side], error));
        got = stepper->copies->after[stepper->last_side];
    }
    if (got && stepper->last_side) {
        expected = stepper->copies->after[0];
        is_equal = memcmp(expected, got, transfer->size) == 0;
    } else if (got && transfer->content) {
        TRY(match(transfer->content, got, &is_equal, &expected, error));
        if (expected && !stepper->first_uncompared) /* so no launch has failed to write them */
            forgive_zeros(stepper->copies->after[0], expected, transfer->size);
    }
    if (!is_equal && expected)
        judge_download(stepper, download, (const char *[]){expected, got});
    else if (!is_equal && got && transfer->content)
        stepper_doubt(
            stepper, "download-not-kept",
            "The replay differs from the recording at %s, of which only a checksum was kept.%s",
            stepper_place(stepper, CULPRIT_DOWNLOAD),
            stepper->first_uncompared ? stepper_advice(stepper)
                                      : " Record again with a larger --data.");
    else if (!is_equal)
        stepper_doubt(stepper, "download-not-kept",
                      "The recording does not hold what the program received from %s.",
                      stepper_place(stepper, CULPRIT_DOWNLOAD));
    return STATUS_OK;
}

static bool is_received(const Event *command)
{
    return command->kind == EVENT_TRANSFER && command->transfer->direction == DIRECTION_DOWNLOAD &&
           command->transfer->size && !command->transfer->is_discarded;
}

static bool is_over(Stepper *stepper, const Event *command, uint32_t last_repeat)
{
    const StepRequest *request = stepper->request;
    if (command == request->stop || stepper->steps->difference.code)
        return true;
    if (command->kind != EVENT_LAUNCH)
        return false;
    if (request->against == AGAINST_NOTHING)
        return command->launch.number > last_repeat;
    stepper->comparing_ns += launch_cost_ns(command);
    return request->is_decided && stepper->comparing_ns > DECIDED_BUDGET_NS;
}

static Status walk(Stepper *stepper, Error *error)
{
    const StepRequest *request = stepper->request;
    const ReplaySide *sides = request->sides;
    Commands commands = replay_commands(sides->replay);
    uint32_t last_repeat = repeats_end(request);
    if (request->against == AGAINST_NOTHING && !last_repeat)
        return STATUS_OK;
    for (size_t side = 0; side <= stepper->last_side; side++)
        TRY(replay_begin(sides[side].replay, sides[side].queue, request->unwritten, error));
    for (size_t i = 0; i < commands.count && !is_over(stepper, commands.items[i], last_repeat);
         i++) {
        const Event *command = commands.items[i];
        arena_release(&stepper->arena);
        if (command->kind == EVENT_LAUNCH)
            TRY(step_launch(stepper, command, error));
        else if (is_received(command) && request->against != AGAINST_NOTHING)
            TRY(step_download(stepper, command, error));
        else
            TRY(on_all_sides(stepper, command, error));
    }
    for (size_t side = 0; side <= stepper->last_side; side++)
        TRY(replay_wait(sides[side].replay, sides[side].queue, error));
    return STATUS_OK;
}

Status steps_take(const StepRequest *request, Steps *steps, Error *error)
{
    Arena arena = {0};
    size_t allocations = request->sides->recording->allocation_count;
    Stepper stepper = {request, steps, .last_side = request->against == AGAINST_DEVICE,
                       .types = {request->kernels, request->rtol,
                                 .last_user = arena_allocate(&arena, allocations, sizeof(Event *))},
                       .histories =
                           arena_allocate(&arena, request->kernels->count, sizeof(KernelHistory))};
    *steps = (Steps){0};
    Status status = walk(&stepper, error);
    if (request->against != AGAINST_NOTHING)
        judge_variations(&stepper);
    free(stepper.room);
    arena_release(&stepper.arena);
    arena_release(&arena);
    return status;
}
