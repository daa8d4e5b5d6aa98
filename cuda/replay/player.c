/* CUDA's Player. The recorded code is machine code, so the GPU must be of the recorded kind. */
#include "playback.h"

#include <stdlib.h>

static Status playback_open(Device *device, const Recording *recording, Playback **made,
                            Error *error)
{
    Playback *playback = *made = reallocate(NULL, 1, sizeof *playback);
    *playback = (Playback){.device = device, .recording = recording};
    Arena *arena = &playback->arena;
    playback->memory = arena_allocate(arena, recording->allocation_count, sizeof(LiveMemory));
    playback->handle_of = arena_allocate(arena, recording->view_count, sizeof(uint64_t));
    playback->code = (LiveCode){playback, playback_load, .find = playback_find};
    for (size_t i = 0; i < recording->view_count; i++) {
        const ImageView *view = recording->views[i];
        if (view->allocation && !view->sampler.is_set)
            playback->memory[view->allocation->index].has_surface = true;
    }
    int is_late = 0;
    TRY(cuda_start(device, error));
    TRY_CUDA(cudaMemGetInfo(&(size_t){0}, &playback->device_bytes), error);
    cudaDeviceGetAttribute(&is_late, cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                           device->ordinal);
    playback->reads_host_late = is_late;
    TRY(playback_reserve(playback, error)); /* before the driver gives those addresses away */
    playback_plan_host_memory(playback);
    return playback_set_limits(playback, error);
}

static void playback_close(Playback *playback)
{
    cuda_select(playback->device);
    cudaDeviceSynchronize();
    playback_close_code(playback);
    playback_close_views(playback, NULL);
    playback_close_memory(playback);
    free(playback->views);
    free(playback->arguments);
    free(playback->translated);
    arena_release(&playback->arena);
    free(playback);
}

const Player twinbench_player = {
    .open = playback_open,
    .close = playback_close,
    .allocate = playback_allocate,
    .release = playback_release,
    .make_view = playback_make_view,
    .prepare = playback_prepare,
    .rewind = playback_rewind,
    .launch = playback_launch,
    .transfer = playback_transfer,
    .borrow = playback_borrow,
};
