/* Allocations. Kernels know memory by its address, so pinned and managed memory are made
 * anew at the same address. A variable lies where its module is loaded. */
#include "playback.h"

static Status create(Playback *playback, const Allocation *allocation, LiveMemory *live,
                     Error *error)
{
    cuda_select(playback->device);
    if (allocation->kind == ALLOCATION_SYMBOL)
        return playback_find_variable(playback, allocation, &live->address, error);
    if (is_image(allocation))
        return cuda_make_array(&allocation->image, live->has_surface, &live->array, error);
    live->address = allocation->address;
    return allocation->size ? playback_map(playback, allocation, &live->address, error) : STATUS_OK;
}

Status playback_allocate(Playback *playback, const Allocation *allocation, uint64_t *address,
                         Error *error)
{
    LiveMemory *live = &playback->memory[allocation->index];
    if (!live->is_live && create(playback, allocation, live, error) != STATUS_OK) {
        playback_free_idle(playback);
        TRY(create(playback, allocation, live, error));
    }
    live->is_live = true;
    *address = live->address;
    return STATUS_OK;
}

Status playback_memory(Playback *playback, const Allocation *allocation, LiveMemory **live,
                       Error *error)
{
    *live = &playback->memory[allocation->index];
    if (!(*live)->is_live)
        return FAIL(error, STATUS_FAILED, "allocation %zu is not live", allocation->index + 1);
    return STATUS_OK;
}

void playback_release(Playback *playback, Queue *queue, const Allocation *allocation)
{
    LiveMemory *live = &playback->memory[allocation->index];
    if (!live->is_live)
        return;
    live->is_live = false;
    cuda_select(playback->device);
    if (live->array) {
        cudaStreamSynchronize(queue->stream);
        playback_close_views(playback, allocation);
        cuArrayDestroy(live->array);
        live->array = NULL;
    } else if (allocation->kind != ALLOCATION_SYMBOL && allocation->size) {
        playback_unmap(playback, allocation);
    }
}

Status playback_borrow(Playback *playback, const Allocation *allocation, uint64_t offset,
                       uint64_t size, Buffer **buffer, Error *error)
{
    LiveMemory *live;
    TRY(playback_memory(playback, allocation, &live, error));
    if (live->array || (live->address + offset) % BORROW_ALIGNMENT)
        return FAIL(error, STATUS_UNAVAILABLE, "this memory cannot be used as a buffer");
    /* With no `whole`, it owns no memory. */
    *buffer = reallocate(NULL, 1, sizeof **buffer);
    **buffer = (Buffer){playback->device, MEMORY_DEVICE, .extent.bytes = size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    (*buffer)->middle = (void *)(uintptr_t)(live->address + offset);
    return STATUS_OK;
}

void playback_close_memory(Playback *playback)
{
    for (size_t i = 0; i < playback->recording->allocation_count; i++)
        if (playback->memory[i].array)
            cuArrayDestroy(playback->memory[i].array);
    playback_close_addresses(playback);
}
