/* Arrays, and the textures and surfaces through which kernels see arrays and buffers. */
#include "../image.h"
#include "capture.h"

#include <stdlib.h>

typedef struct {
    uint64_t handle;
    CUcontext context;
    KnownView view;
} LiveView;

/* All are under the lock. The list is for finding an allocation's views. */
static Table arrays, view_places;
static LiveView *views;
static _Atomic size_t view_count;

KnownArray find_array(CUarray array)
{
    HOLD_LOCK();
    const KnownArray *known = table_get(&arrays, (uintptr_t)array).pointer;
    return known ? *known : (KnownArray){0};
}

static void add_array(Call *call, CUarray handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    KnownArray array = {0};
    if (image_from_cuda(descriptor, &array.image))
        array.allocation = capture_allocation(
            (AllocationRecord){image_bytes(&array.image), ALLOCATION_IMAGE, .image = array.image},
            NULL);
    capture_write(&call->capture, array.allocation.number);
    HOLD_LOCK();
    table_put_copy(&arrays, (uintptr_t)handle, &array, sizeof array);
}

static void made_array(Call *call)
{
    const cuArrayCreate_v2_params *given = call->parameters;
    const CUDA_ARRAY_DESCRIPTOR *flat = given->pAllocateArray;
    add_array(call, *given->pHandle,
              &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, .Format = flat->Format,
                                         .NumChannels = flat->NumChannels});
}

static void made_3d_array(Call *call)
{
    const cuArray3DCreate_v2_params *given = call->parameters;
    add_array(call, *given->pHandle, given->pAllocateArray);
}

/* Beforehand, since another thread may be given the handle as soon as it is free. */
static void destroy_array(Call *call)
{
    CUarray handle = ((const cuArrayDestroy_params *)call->parameters)->hArray;
    call->freed.allocation = find_array(handle).allocation;
    capture_after_context(&call->capture, (uintptr_t)call->data->context);
    forget_views(call->freed.allocation);
    HOLD_LOCK();
    TableValue *known = table_place(&arrays, (uintptr_t)handle);
    free(known->pointer);
    known->pointer = NULL;
}

static void destroyed_array(Call *call)
{
    capture_write(&call->capture, call->freed.allocation.number);
}

KnownView find_view(uint64_t handle)
{
    if (!view_count)
        return (KnownView){0};
    HOLD_LOCK();
    size_t place = table_get(&view_places, handle).number;
    return place ? views[place - 1].view : (KnownView){0};
}

void reach_views(CapturedLaunch *launch, const char *bytes, size_t size)
{
    uint64_t word;
    for (size_t at = 0; view_count && at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        KnownView view = word ? find_view(word) : (KnownView){0};
        if (view.number)
            launch_reaches(launch, view.allocation);
    }
}

static void forget_view(uint64_t handle)
{
    HOLD_LOCK();
    size_t place = table_get(&view_places, handle).number;
    if (!place)
        return;
    views[place - 1] = views[--view_count];
    table_place(&view_places, views[place - 1].handle)->number = place;
    table_place(&view_places, handle)->number = 0;
}

/* Handles are small numbers, so one that has outlived its memory must not be taken for a view. */
void forget_views(CapturedAllocation allocation)
{
    HOLD_LOCK();
    for (size_t i = view_count; i-- > 0;)
        if (views[i].view.allocation.number == allocation.number)
            forget_view(views[i].handle);
}

void forget_views_in(CUcontext context)
{
    HOLD_LOCK();
    for (size_t i = view_count; i-- > 0;)
        if (views[i].context == context)
            forget_view(views[i].handle);
}

/* Returns zeros for a resource that is not followed. */
static CapturedAllocation describe_resource(const CUDA_RESOURCE_DESC *resource, ViewRecord *view)
{
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        KnownArray array = find_array(resource->res.array.hArray);
        view->image = array.image;
        return array.allocation;
    }
    CUdeviceptr address;
    if (!resource_from_cuda(resource, &view->image, &address, &view->row_pitch))
        return (CapturedAllocation){0};
    Location place = place_in(find_memory(address), address);
    uint64_t span = view->row_pitch * (view->image.size[1] - 1) + image_row_bytes(&view->image);
    view->offset = place.offset;
    return span && span <= place.allocation.size - place.offset ? place.allocation
                                                                : (CapturedAllocation){0};
}

static void add_view(Call *call, ViewRecord *record, CapturedAllocation allocation)
{
    if (!allocation.number || find_view(record->handle).number) {
        write_unfollowed(call, "a mipmap, a cube map or another unusual texture or surface");
        return;
    }
    record->allocation = allocation.number;
    allocation.flags |= record->is_writable ? 0 : ALLOCATION_READ_ONLY;
    KnownView view = {capture_view(record), allocation};
    capture_write(&call->capture, view.number);
    HOLD_LOCK();
    views = reallocate(views, view_count + 1, sizeof *views);
    views[view_count] = (LiveView){record->handle, call->data->context, view};
    table_place(&view_places, record->handle)->number = ++view_count;
}

static void made_texture(Call *call)
{
    const cuTexObjectCreate_params *given = call->parameters;
    ViewRecord record = {.handle = *given->pTexObject};
    CapturedAllocation allocation = describe_resource(given->pResDesc, &record);
    if (!sampler_from_cuda(given->pTexDesc, &record.image, &record.sampler) || given->pResViewDesc)
        allocation = (CapturedAllocation){0};
    add_view(call, &record, allocation);
}

static void made_surface(Call *call)
{
    const cuSurfObjectCreate_params *given = call->parameters;
    ViewRecord record = {.handle = *given->pSurfObject, .is_writable = true};
    CapturedAllocation allocation = describe_resource(given->pResDesc, &record);
    add_view(call, &record, allocation);
}

static void destroy_view(Call *call)
{
    forget_view(((const cuTexObjectDestroy_params *)call->parameters)->texObject);
}

const Watched IMAGE_CALLS[] = {
    {"cuArrayCreate_v2", EVENT_ALLOCATE, .leave = made_array},
    {"cuArray3DCreate_v2", EVENT_ALLOCATE, .leave = made_3d_array},
    {"cuArrayDestroy", EVENT_FREE, destroyed_array, .enter = destroy_array},
    {"cuTexObjectCreate", EVENT_VIEW, .leave = made_texture},
    {"cuSurfObjectCreate", EVENT_VIEW, .leave = made_surface},
    {"cu@(Tex|Surf)ObjectDestroy", EVENT_OTHER, .enter = destroy_view},
    {0}};
