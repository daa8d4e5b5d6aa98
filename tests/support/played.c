#include "support/played.h"

#include "base/random.h"
#include "replay/private.h"

#include <stdlib.h>

enum { MOST_EVENTS = 1 << 15, MOST_ALLOCATIONS = 16 };

typedef struct {
    RecordedCall call;
    RecordedKernel kernel;
    PlayedKernel *function;
    RecordedArgument arguments[2];
    RecordedParameter parameters[2];
} PlayedCall;

static Recording recording;
static Replay *replay;
static char *memory[MOST_ALLOCATIONS];
static size_t waits, queued, most_queued;

void played_end(void)
{
    replay_close(replay);
    for (size_t i = 0; i < MOST_ALLOCATIONS; i++)
        free(memory[i]);
    memset((void *)memory, 0, sizeof memory);
    recording_release(&recording);
    replay = NULL;
    waits = queued = most_queued = 0;
}

Recording *played_begin(void)
{
    played_end();
    recording.events = arena_allocate(&recording.arena, MOST_EVENTS, sizeof(Event));
    return &recording;
}

Event *played_event(EventKind kind, const Event *waits_for)
{
    Event *event = &recording.events[recording.event_count++];
    *event = (Event){.kind = kind, .wait_count = waits_for != NULL};
    event->waits = arena_copy(&recording.arena, (const void *)&waits_for, sizeof(Event *));
    return event;
}

const Allocation *played_allocate(uint64_t size, uint64_t address)
{
    Allocation made = {recording.allocation_count, size, ALLOCATION_SVM, .address = address};
    Allocation *allocation = arena_copy(&recording.arena, &made, sizeof made);
    *ARENA_PUSH(&recording.arena, recording.allocations, recording.allocation_count) = allocation;
    played_event(EVENT_ALLOCATE, NULL)->allocation = allocation;
    return allocation;
}

Event *played_free(const Allocation *allocation)
{
    Event *event = played_event(EVENT_FREE, NULL);
    event->allocation = allocation;
    return event;
}

static Event *add_transfer(RecordedTransfer transfer, const void *bytes)
{
    Arena *arena = &recording.arena;
    Content content = {content_hash(0, bytes, transfer.size), transfer.size,
                       .stored = arena_copy(arena, bytes, transfer.size)};
    transfer.content = arena_copy(arena, &content, sizeof content);
    Event *event = played_event(EVENT_TRANSFER, NULL);
    event->transfer = arena_copy(arena, &transfer, sizeof transfer);
    return event;
}

Event *played_upload(const Allocation *to, uint64_t offset, const void *bytes, size_t size)
{
    return add_transfer(
        (RecordedTransfer){DIRECTION_UPLOAD, .to = to, .to_offset = offset, .size = size}, bytes);
}

Event *played_download(const Allocation *from, const void *received, size_t size)
{
    return add_transfer((RecordedTransfer){DIRECTION_DOWNLOAD, .from = from, .size = size},
                        received);
}

void played_keep_only_hash(const Event *transfer)
{
    ((Content *)transfer->transfer->content)->stored = NULL;
}

Event *played_launch(PlayedKernel *kernel, const Allocation *allocation, const void *value,
                     size_t size)
{
    PlayedCall *own = arena_allocate(&recording.arena, 1, sizeof *own);
    own->function = kernel;
    own->kernel = (RecordedKernel){.name = "kernel", .parameters = own->parameters};
    own->arguments[0] = (RecordedArgument){PASSED_POINTER, .allocation = allocation};
    own->arguments[1] =
        (RecordedArgument){PASSED_VALUE, size, .bytes = arena_copy(&recording.arena, value, size)};
    own->call =
        (RecordedCall){&own->kernel, .arguments = own->arguments, .argument_count = value ? 2 : 1};
    Event *event = played_event(EVENT_LAUNCH, NULL);
    *ARENA_PUSH(&recording.arena, recording.launches, recording.launch_count) = event;
    event->launch = (RecordedLaunch){&own->call, .number = (uint32_t)recording.launch_count};
    return event;
}

#define UNUSED __attribute__((unused))

static Status open_playback(UNUSED Device *device, UNUSED const Recording *of,
                            UNUSED Playback **playback, UNUSED Error *error)
{
    return STATUS_OK;
}

static Status allocate(UNUSED Playback *playback, const Allocation *allocation, uint64_t *address,
                       UNUSED Error *error)
{
    if (!memory[allocation->index])
        memory[allocation->index] = reallocate(NULL, allocation->size, 1);
    *address = allocation->address ? (uintptr_t)memory[allocation->index] : 0;
    return STATUS_OK;
}

static void release(UNUSED Playback *playback, UNUSED Queue *queue, const Allocation *allocation)
{
    free(memory[allocation->index]);
    memory[allocation->index] = NULL;
}

static Status prepare(UNUSED Playback *playback, UNUSED const RecordedCall *call,
                      UNUSED Error *error)
{
    return STATUS_OK;
}

static Status rewind_variables(UNUSED Playback *playback, UNUSED Queue *queue, UNUSED Error *error)
{
    return STATUS_OK;
}

static Status launch(UNUSED Playback *playback, UNUSED Queue *queue, const RecordedCall *call,
                     UNUSED Error *error)
{
    const PlayedCall *own = (const void *)((char *)call->kernel - offsetof(PlayedCall, kernel));
    void *value = call->argument_count > 1 ? (void *)call->arguments[1].bytes : NULL;
    own->function((void *[]){memory[call->arguments[0].allocation->index], value});
    most_queued = ++queued > most_queued ? queued : most_queued;
    return STATUS_OK;
}

static Status transfer(UNUSED Playback *playback, UNUSED Queue *queue, const RecordedTransfer *what,
                       void *host, UNUSED Error *error)
{
    if (what->direction == DIRECTION_DOWNLOAD)
        memcpy(host, memory[what->from->index] + what->from_offset, what->size);
    else if (what->direction == DIRECTION_UPLOAD)
        memcpy(memory[what->to->index] + what->to_offset, host, what->size);
    for (size_t i = 0; what->direction == DIRECTION_FILL && i < what->size; i++)
        memory[what->to->index][what->to_offset + i] = ((char *)host)[i % what->pattern->size];
    return STATUS_OK;
}

static Status wait_for_queue(UNUSED Queue *queue, UNUSED Error *error)
{
    waits++;
    queued = 0;
    return STATUS_OK;
}

Replay *played_open(void)
{
    static const Backend BACKEND = {.wait = wait_for_queue};
    static const Player PLAYER = {.open = open_playback,
                                  .allocate = allocate,
                                  .release = release,
                                  .prepare = prepare,
                                  .rewind = rewind_variables,
                                  .launch = launch,
                                  .transfer = transfer};
    Error never;
    (void)replay_open_with(&recording, &BACKEND, &PLAYER, NULL, &replay, &never);
    return replay;
}

size_t played_waits(void)
{
    return waits;
}

size_t played_most_queued(void)
{
    return most_queued;
}
