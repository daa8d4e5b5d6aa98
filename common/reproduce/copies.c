#include "reproduce/stepper.h"

#include "base/host.h"

#include <stdlib.h>

enum { VERSIONS = 3 + MOST_REPLAY_SIDES, ALIGNMENT = 64 };

static size_t padded(const Allocation *allocation)
{
    return (allocation->size / ALIGNMENT + 1) * ALIGNMENT;
}

static size_t room_for(Allocations allocations)
{
    size_t size = 0;
    for (size_t i = 0; i < allocations.count; i++)
        size += VERSIONS * padded(allocations.items[i]);
    return size;
}

bool copies_fit(const Stepper *stepper, Allocations allocations)
{
    size_t size = room_for(allocations);
    return size <= stepper->room_size || size <= least(host_free_bytes(), host_allowed_bytes()) / 2;
}

Status copies_make(Stepper *stepper, Allocations allocations, Error *error)
{
    size_t size = room_for(allocations);
    if (size > stepper->room_size) {
        free(stepper->room);
        stepper->room = NULL;
        stepper->room_size = 0;
        TRY(error_within(host_allocate(size, (void **)&stepper->room, error), error,
                         "to compare the buffers of %s: ", stepper_place(stepper, CULPRIT_KERNEL)));
        stepper->room_size = size;
    }
    stepper->copies = arena_allocate(&stepper->arena, allocations.count, sizeof(Copies));
    stepper->copy_count = allocations.count;
    for (size_t i = 0, at = 0; i < allocations.count; i++) {
        size_t each = padded(allocations.items[i]);
        char *room = stepper->room + at;
        stepper->copies[i] = (Copies){allocations.items[i],
                                      room,
                                      {room + each, room + 2 * each},
                                      .again = room + 3 * each,
                                      .steady = room + 4 * each};
        at += VERSIONS * each;
    }
    return STATUS_OK;
}

Status launch_reach(Stepper *stepper, Allocations *reached, Error *error)
{
    const ReplaySide *side = stepper->request->sides;
    return replay_reach(side->replay, side->queue, stepper->launch, &stepper->arena, reached,
                        error);
}

Status copies_take_inputs(Stepper *stepper, Allocations reached, Error *error)
{
    const ReplaySide *side = stepper->request->sides;
    TRY(copies_make(stepper, reached, error));
    for (Copies *own = stepper->copies; own < stepper->copies + stepper->copy_count; own++)
        TRY(replay_read(side->replay, side->queue, own->allocation, own->before, error));
    return STATUS_OK;
}

Status copies_take_outputs(Stepper *stepper, size_t index, Error *error)
{
    const ReplaySide *side = &stepper->request->sides[index];
    TRY(replay_command(side->replay, side->queue, stepper->launch, NULL, error));
    TRY(replay_wait(side->replay, side->queue, error));
    for (Copies *own = stepper->copies; own < stepper->copies + stepper->copy_count; own++)
        TRY(replay_read(side->replay, side->queue, own->allocation, own->after[index], error));
    return STATUS_OK;
}

double launch_cost_ns(const Event *launch)
{
    static const double WAITS_NS = 200e3, NS_PER_BYTE = 1;
    const RecordedCall *call = launch->launch.call;
    double bytes = 0;
    for (const RecordedArgument *own = call->arguments;
         own < call->arguments + call->argument_count; own++) {
        const Allocation *allocation = argument_allocation(own);
        bytes += allocation ? (double)allocation->size : 0;
    }
    for (size_t i = 0; i < call->reached_count; i++)
        bytes += (double)call->reached[i]->size;
    return WAITS_NS + NS_PER_BYTE * bytes +
           (double)(launch->device_end_ns - launch->device_start_ns);
}
