/* Arrays, textures and surfaces. A kernel may find a handle inside a struct or a buffer, so each
 * gets its recorded one. The driver gives out the lowest number that is free, and a destroyed one
 * becomes free only once the GPU has caught up. */
#include "playback.h"

#include "../image.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_PLACEHOLDERS = 1 << 16, MOST_WAITS = 200, WAIT_US = 100 };

static Status refuse_image(Error *error)
{
    return FAIL(error, STATUS_UNAVAILABLE, "CUDA has no array or texture of the recorded format");
}

/* The recording does not say whether kernels gather from it, so they may wherever they can. */
Status playback_create_image(const ImageFormat *image, bool has_surface, CUarray *made,
                             Error *error)
{
    CUDA_ARRAY3D_DESCRIPTOR array;
    if (!image_to_cuda(image, &array))
        return refuse_image(error);
    array.Flags |= has_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0U;
    CUDA_ARRAY3D_DESCRIPTOR gathered = array;
    gathered.Flags |= CUDA_ARRAY3D_TEXTURE_GATHER;
    if (!array.Height || array.Depth || cuArray3DCreate(made, &gathered) != CUDA_SUCCESS)
        TRY_DRIVER(cuArray3DCreate(made, &array), error);
    return STATUS_OK;
}

static Status describe(Playback *playback, const ImageView *view, CUDA_RESOURCE_DESC *resource,
                       Error *error)
{
    LiveMemory *live;
    if (!view->allocation)
        return refuse_image(error);
    TRY(playback_memory(playback, view->allocation, &live, error));
    memset(resource, 0, sizeof *resource);
    resource->resType = CU_RESOURCE_TYPE_ARRAY;
    resource->res.array.hArray = live->array;
    if (!live->array &&
        !resource_to_cuda(&view->image, live->address + view->offset, view->row_pitch, resource))
        return refuse_image(error);
    return STATUS_OK;
}

static Status create(const ImageView *view, const CUDA_RESOURCE_DESC *resource, uint64_t *handle,
                     Error *error)
{
    CUDA_TEXTURE_DESC texture = sampler_to_cuda(&view->sampler, &view->image);
    unsigned long long made;
    if (view->sampler.is_set)
        TRY_DRIVER(cuTexObjectCreate(&made, resource, &texture, NULL), error);
    else
        TRY_DRIVER(cuSurfObjectCreate(&made, resource), error);
    *handle = made;
    return STATUS_OK;
}

static void destroy(const ImageView *view, uint64_t handle)
{
    if (view->sampler.is_set)
        cuTexObjectDestroy(handle);
    else
        cuSurfObjectDestroy(handle);
}

/* Takes the free handles below the recorded one until that comes up, and gives them back. If it is
 * passed over, waits that often for it to become free. */
static Status create_at_handle(const ImageView *view, const CUDA_RESOURCE_DESC *resource,
                               unsigned waits, uint64_t *handle, Error *error)
{
    uint64_t *placeholders = NULL;
    size_t count = 0;
    Status status;
    while ((status = create(view, resource, handle, error)) == STATUS_OK &&
           *handle != view->handle && view->handle <= MOST_PLACEHOLDERS &&
           (*handle < view->handle || waits-- > 0)) {
        placeholders = reallocate(placeholders, count + 1, sizeof *placeholders);
        placeholders[count++] = *handle;
        if (*handle > view->handle) {
            cudaDeviceSynchronize();
            usleep(WAIT_US);
        }
    }
    while (count > 0)
        destroy(view, placeholders[--count]);
    free(placeholders);
    return status;
}

static void close_view(Playback *playback, size_t at)
{
    LiveView live = playback->views[at];
    destroy(live.view, live.handle);
    playback->handle_of[live.view->index] = 0;
    playback->displaced_views -= live.handle != live.view->handle;
    playback->views[at] = playback->views[--playback->view_count];
}

Status playback_make_view(Playback *playback, Queue *queue, const ImageView *view, Error *error)
{
    CUDA_RESOURCE_DESC resource;
    LiveView made = {.view = view};
    TRY(describe(playback, view, &resource, error));
    if (playback->handle_of[view->index])
        return STATUS_OK;
    cuda_select(playback->device);
    for (size_t i = playback->view_count; i-- > 0;)
        if (playback->views[i].view->handle == view->handle) {
            TRY(cuda_wait(queue, error));
            close_view(playback, i);
            cudaDeviceSynchronize();
        }
    /* Once one handle has been refused, another playback is likely to hold the rest. */
    TRY(create_at_handle(view, &resource, playback->displaced_views ? 2 : MOST_WAITS, &made.handle,
                         error));
    playback->views = reallocate(playback->views, playback->view_count + 1, sizeof made);
    playback->views[playback->view_count++] = made;
    playback->handle_of[view->index] = made.handle;
    playback->displaced_views += made.handle != view->handle;
    return STATUS_OK;
}

Status playback_view(Playback *playback, Queue *queue, const ImageView *view, uint64_t *handle,
                     Error *error)
{
    if (!playback->handle_of[view->index])
        TRY(playback_make_view(playback, queue, view, error));
    *handle = playback->handle_of[view->index];
    return STATUS_OK;
}

void playback_close_views(Playback *playback, const Allocation *of)
{
    for (size_t i = playback->view_count; i-- > 0;)
        if (!of || playback->views[i].view->allocation == of)
            close_view(playback, i);
}
