/* Launches: a grid, a block and their attributes, with the arguments as an array of addresses. */
#include "playback.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* The heap cannot grow once a kernel has used it, so both get the most that any launch had. */
Status playback_set_limits(const Playback *playback, Error *error)
{
    LaunchAttributes most = {.stack_bytes = playback->recording->most_stack_bytes,
                             .heap_bytes = playback->recording->most_heap_bytes};
    return cuda_raise_limits(&most, error);
}

/* More than 48 KiB of shared memory must be asked for. */
static Status allow_resources(LiveKernel *kernel, const RecordedCall *call, Error *error)
{
    uint64_t shared = call->launch.shared_bytes;
    if (shared > kernel->shared_bytes) {
        if (shared > INT_MAX ||
            cuFuncSetAttribute(kernel->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               (int)shared) != CUDA_SUCCESS)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "a block of %s needs %" PRIu64
                        " bytes of dynamic shared memory, which is more than this GPU has",
                        call->kernel->name, shared);
        kernel->shared_bytes = shared;
    }
    return STATUS_OK;
}

Status playback_prepare(Playback *playback, const RecordedCall *call, Error *error)
{
    LiveKernel *kernel;
    TRY(live_kernel(&playback->code, call, &kernel, error));
    return allow_resources(kernel, call, error);
}

static Status set_argument(Playback *playback, Queue *queue, const RecordedCall *call, size_t index,
                           Error *error)
{
    const RecordedArgument *argument = &call->arguments[index];
    uint64_t *translated = playback->arguments[index] = &playback->translated[index];
    LiveMemory *live;
    switch (argument->kind) {
    case PASSED_VALUE:
        playback->arguments[index] = (void *)argument->bytes;
        return STATUS_OK;
    case PASSED_NULL:
        *translated = 0;
        return STATUS_OK;
    case PASSED_POINTER:
        TRY(playback_memory(playback, argument->allocation, &live, error));
        *translated = live->address + argument->offset;
        return STATUS_OK;
    case PASSED_VIEW:
        return playback_view(playback, queue, argument->view, translated, error);
    default:
        return FAIL(error, STATUS_UNAVAILABLE, "the recording lacks argument %zu of %s", index + 1,
                    call->kernel->name);
    }
}

/* A handle inside a struct cannot be told from a number, so it cannot be translated. */
static Status check_hidden_handles(const Playback *playback, const RecordedCall *call, Error *error)
{
    for (const LiveView *at = playback->views; at < playback->views + playback->view_count; at++) {
        bool is_reached = false, is_named = false;
        for (size_t i = 0; i < call->reached_count; i++)
            is_reached |= call->reached[i] == at->view->allocation;
        for (size_t i = 0; i < call->argument_count && is_reached; i++)
            is_named |= call->arguments[i].kind == PASSED_VALUE &&
                        memmem(call->arguments[i].bytes, call->arguments[i].size, &at->view->handle,
                               sizeof at->view->handle);
        if (is_named && at->handle != at->view->handle)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "%s may take a texture inside a struct, and the driver did not give that "
                        "texture its recorded handle",
                        call->kernel->name);
    }
    return STATUS_OK;
}

static Status set_arguments(Playback *playback, Queue *queue, const RecordedCall *call,
                            Error *error)
{
    if (call->argument_count > playback->argument_room) {
        size_t room = playback->argument_room = call->argument_count;
        playback->arguments = reallocate(playback->arguments, room, sizeof(void *));
        playback->translated = reallocate(playback->translated, room, sizeof(uint64_t));
    }
    for (size_t i = 0; i < call->argument_count; i++)
        TRY(set_argument(playback, queue, call, i, error));
    return playback->displaced_views ? check_hidden_handles(playback, call, error) : STATUS_OK;
}

Status playback_launch(Playback *playback, Queue *queue, const RecordedCall *call, Error *error)
{
    LiveKernel *kernel;
    TRY(live_kernel(&playback->code, call, &kernel, error));
    TRY(set_arguments(playback, queue, call, error));
    cuda_select(playback->device);
    const uint64_t *grid = call->launch.extent.axis, *block = call->launch.group.axis;
    CUlaunchConfig config = {(unsigned)grid[0],
                             (unsigned)grid[1],
                             (unsigned)grid[2],
                             (unsigned)block[0],
                             (unsigned)block[1],
                             (unsigned)block[2],
                             (unsigned)call->launch.shared_bytes,
                             .hStream = queue->stream};
    return cuda_launch(kernel->handle, config, &call->attributes, playback->arguments, error);
}
