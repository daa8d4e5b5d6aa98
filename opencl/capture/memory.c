/* Buffers: making and releasing them, and reading one whole. A cl_mem is a handle, and a sub-buffer
 * is an offset into its parent. */
#include "capture.h"

#include <stdlib.h>

enum { MOST_DEVICES = 256 };

static Table memories;

KnownMemory find_memory(const void *handle)
{
    HOLD_LOCK();
    const KnownMemory *known = table_get(&memories, (uintptr_t)handle).pointer;
    return known ? *known : (KnownMemory){0};
}

static void add_memory(cl_mem handle, KnownMemory memory)
{
    HOLD_LOCK();
    memory.references = 1;
    table_put_copy(&memories, (uintptr_t)handle, &memory, sizeof memory);
}

/* `context` is NULL for a buffer whose contents come from elsewhere. */
static cl_mem add_buffer(Capture *capture, cl_context context, cl_mem buffer, cl_mem_flags flags,
                         size_t size, const void *host)
{
    capture_end(capture);
    if (!buffer || !recording())
        return buffer;
    bool pinned = flags & CL_MEM_ALLOC_HOST_PTR, on_host = pinned || flags & CL_MEM_USE_HOST_PTR;
    (void)context;
    Location place = {capture_allocation((AllocationRecord){.size = size, .kind = on_host}, NULL), 0};
    add_memory(buffer,
               (KnownMemory){place, size, .pinned = pinned, .read_only = flags & CL_MEM_READ_ONLY});

    /* The call's time goes to the upload, if it has one. */
    Capture upload = *capture;
    upload.record.kind = EVENT_TRANSFER;
    if (host)
        capture->record.end_ns = capture->record.start_ns;
    capture->record.flags = pinned ? EVENT_MAPPED : 0;
    capture_write(capture, place.allocation.number);
    if (host)
        capture_transfer(&upload, &(CapturedTransfer){DIRECTION_UPLOAD, .to = place, .size = size,
                                                      .host = host, .pinned = is_pinned(host)});
    return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem buffer = driver()->clCreateBuffer(context, flags, size, host_ptr, errcode_ret);
    return add_buffer(&capture, context, buffer, flags, size, host_ptr);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem buffer = driver()->clCreateBufferWithProperties(context, properties, flags, size,
                                                           host_ptr, errcode_ret);
    bool imported = buffer && properties && *properties; /* as memory of another API is */
    if (imported && recording())
        capture_unfollowed(__func__);
    return add_buffer(&capture, imported ? NULL : context, buffer, flags, size, host_ptr);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    cl_mem part = driver()->clCreateSubBuffer(buffer, flags, buffer_create_type, buffer_create_info,
                                              errcode_ret);
    KnownMemory memory = find_memory(buffer);
    if (part && memory.references) {
        const cl_buffer_region *region = buffer_create_info;
        memory.place.offset += region->origin;
        memory.size = region->size;
        add_memory(part, memory);
    }
    return part;
}

/* Returns the number of the allocation that has ended with the program's last reference, or 0. */
static uint32_t count_reference(cl_mem handle, int change)
{
    HOLD_LOCK();
    KnownMemory *memory = table_get(&memories, (uintptr_t)handle).pointer;
    if (!memory || (memory->references += change) > 0)
        return 0;
    CapturedAllocation whole = memory->place.allocation;
    table_place(&memories, (uintptr_t)handle)->pointer = NULL;
    free(memory);
    return whole.number;
}

cl_int clRetainMemObject(cl_mem memobj)
{
    count_reference(memobj, 1);
    return driver()->clRetainMemObject(memobj);
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    uint32_t ended = count_reference(memobj, -1);
    collect_spans();
    return ended ? TIMED(EVENT_FREE, ended, clReleaseMemObject(memobj))
                 : driver()->clReleaseMemObject(memobj);
}

cl_mem add_opaque(cl_mem handle, cl_mem_flags flags, Feature feature)
{
    if (handle && recording()) {
        add_memory(handle, (KnownMemory){.opaque = true,
                                         .read_only = flags & CL_MEM_READ_ONLY,
                                         .feature = feature});
        capture_feature(feature);
    }
    return handle;
}

