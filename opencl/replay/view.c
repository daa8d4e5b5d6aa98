/* Images and samplers. A kernel takes them only as arguments, so their handles do not matter. */
#include "playback.h"

#include <string.h>

static Status find_image(Playback *playback, const ImageView *view, cl_mem *image, Error *error)
{
    const Allocation *allocation = view->allocation;
    LiveMemory *live;
    TRY(playback_memory(playback, allocation, &live, error));
    bool is_whole =
        is_image(allocation) && !memcmp(&view->image, &allocation->image, sizeof view->image);
    *image = is_whole ? live->memory : NULL;
    for (const Part *part = live->parts; part && !*image; part = part->next)
        if (part->view == view)
            *image = part->memory;
    if (*image)
        return STATUS_OK;
    cl_mem under;
    TRY(playback_sub_buffer(playback, allocation, view->offset, 0, &under, error));
    cl_mem_flags flags = playback_access(allocation);
    if (flags == CL_MEM_READ_WRITE && !view->is_writable)
        flags = CL_MEM_READ_ONLY;
    TRY(opencl_make_image(playback->device, &view->image, flags, under,
                          is_image(allocation) ? 0 : view->row_pitch, image, error));
    playback_add_part(live, (Part){.memory = *image, .view = view});
    return STATUS_OK;
}

static Status find_sampler(Playback *playback, const ImageView *view, cl_sampler *sampler,
                           Error *error)
{
    cl_sampler *kept = &playback->samplers[view->index];
    if (!*kept)
        TRY(opencl_make_sampler(playback->device, &view->sampler, kept, error));
    *sampler = *kept;
    return STATUS_OK;
}

Status playback_view(Playback *playback, const ImageView *view, cl_mem *image, cl_sampler *sampler,
                     Error *error)
{
    return view->allocation ? find_image(playback, view, image, error)
                            : find_sampler(playback, view, sampler, error);
}

Status playback_make_view(Playback *playback, Queue *queue, const ImageView *view, Error *error)
{
    (void)queue;
    return playback_view(playback, view, &(cl_mem){NULL}, &(cl_sampler){NULL}, error);
}

void playback_close_views(Playback *playback)
{
    for (size_t i = 0; i < playback->recording->view_count; i++)
        if (playback->samplers[i])
            clReleaseSampler(playback->samplers[i]);
}
