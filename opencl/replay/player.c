/* OpenCL's Player. The device may be another than the recorded one. */
#include "playback.h"

#include <stdlib.h>

static Status playback_open(Device *device, const Recording *recording, Playback **made,
                            Error *error)
{
    Playback *playback = *made = reallocate(NULL, 1, sizeof *playback);
    *playback = (Playback){.device = device, .recording = recording};
    Arena *arena = &playback->arena;
    playback->memory = arena_allocate(arena, recording->allocation_count, sizeof(LiveMemory));
    playback->samplers = arena_allocate(arena, recording->view_count, sizeof(cl_sampler));
    playback->code = (LiveCode){playback, playback_load, .find = playback_find};
    playback->local_bytes = opencl_device_number(device->id, CL_DEVICE_LOCAL_MEM_SIZE);
    return opencl_describe_device(device->id, &playback->info, error);
}

static void playback_close(Playback *playback)
{
    playback_close_code(playback);
    playback_close_views(playback);
    playback_close_memory(playback);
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
