/* The memory that a launch can reach. */
#include "replay/private.h"

size_t call_name_count(const RecordedCall *call)
{
    return call->argument_count + call->reached_count;
}

const Allocation *call_names(const RecordedCall *call, size_t index)
{
    if (index >= call->argument_count)
        return call->reached[index - call->argument_count];
    const RecordedArgument *argument = &call->arguments[index];
    return argument->view ? argument->view->allocation : argument->allocation;
}

static void add(Reach *reach, const Allocation *allocation)
{
    if (allocation && !table_place(&reach->seen, allocation->index)->number++)
        *ARENA_PUSH(&reach->arena, reach->list.items, reach->list.count) = allocation;
}

void reach_add_named(Reach *reach, const RecordedCall *call)
{
    for (size_t i = 0; i < call_name_count(call); i++)
        add(reach, call_names(call, i));
}

bool reach_add_pointees(Reach *reach, const Replay *replay, const Allocation *allocation,
                        const void *bytes)
{
    size_t size = allocation->kind == ALLOCATION_IMAGE ? 0 : allocation->size, at = 0;
    for (const AddressRange *range; (range = addresses_next(&replay->recorded, bytes, size, &at));
         at += sizeof range->start)
        if (replay->is_live[range->allocation->index])
            add(reach, range->allocation);
    return at != 0;
}

void reach_release(Reach *reach)
{
    table_release(&reach->seen);
    arena_release(&reach->arena);
    *reach = (Reach){0};
}

static Status follow_pointers(Replay *replay, Queue *queue, Reach *reach, Error *error)
{
    for (size_t i = 0; replay->recorded.count && i < reach->list.count; i++) {
        const Allocation *allocation = reach->list.items[i];
        if (allocation->kind == ALLOCATION_IMAGE)
            continue;
        TRY(scratch_reserve(&replay->received, allocation->size, error));
        TRY(replay_read(replay, queue, allocation, replay->received.bytes, error));
        reach_add_pointees(reach, replay, allocation, replay->received.bytes);
    }
    return STATUS_OK;
}

Status replay_reach(Replay *replay, Queue *queue, const Event *launch, Arena *arena,
                    Allocations *reached, Error *error)
{
    Reach reach = {0};
    reach_add_named(&reach, launch->launch.call);
    Status status = follow_pointers(replay, queue, &reach, error);
    size_t count = reach.list.count;
    *reached = (Allocations){arena_copy(arena, reach.list.items, count * sizeof(void *)), count};
    reach_release(&reach);
    return status;
}

static bool may_write(const RecordedCall *call, const Allocation *allocation)
{
    for (size_t i = 0; i < call_name_count(call); i++) {
        const RecordedParameter *parameter =
            i < call->argument_count ? &call->kernel->parameters[i] : &(RecordedParameter){0};
        if (call_names(call, i) == allocation && !parameter->is_const &&
            parameter->space != SPACE_CONSTANT)
            return true;
    }
    return false;
}

/* A transfer that replaced the whole allocation ends the search, or as a copy, leads it on. Where
 * no launch names the allocation, the last may have reached it through a pointer in a buffer. */
const Event *last_writer(const Replay *replay, const Event *download)
{
    const Allocation *allocation = download->transfer->from;
    const Event *const *commands = replay->commands.items, *latest = NULL;
    size_t at = 0;
    while (commands[at] != download)
        at++;
    while (allocation && at-- > 0) {
        const Event *command = recording_visit(replay->recording, commands[at]);
        if (command->kind == EVENT_LAUNCH && may_write(command->launch.call, allocation))
            return command;
        if (command->kind == EVENT_LAUNCH && allocation->address && !latest)
            latest = command;
        if (command->kind == EVENT_TRANSFER && command->transfer->to == allocation &&
            command->transfer->size == allocation->size)
            allocation = command->transfer->from;
    }
    return latest;
}
