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

/* On a queue of its own, so that it waits for none of the program's work. */
static bool scrub(cl_context context, CapturedAllocation allocation)
{
    uint64_t start_ns = host_now_ns();
    cl_device_id devices[MOST_DEVICES] = {0};
    driver()->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, (void *)devices, NULL);
    Enqueue own = {.capture.move = move_allocation,
                   .queue = driver()->clCreateCommandQueue(context, devices[0], 0, NULL)};
    bool done = own.queue && capture_scrub(&own.capture, allocation);
    if (own.queue)
        driver()->clReleaseCommandQueue(own.queue);
    capture_pause(start_ns);
    return done;
}

/* `context` is NULL for a buffer whose contents come from elsewhere. */
static cl_mem add_buffer(Capture *capture, cl_context context, cl_mem buffer, cl_mem_flags flags,
                         size_t size, const void *host)
{
    capture_end(capture);
    if (!buffer || !recording())
        return buffer;
    bool pinned = flags & CL_MEM_ALLOC_HOST_PTR, on_host = pinned || flags & CL_MEM_USE_HOST_PTR;
    Location place = {capture_allocation((uintptr_t)buffer, size,
                                         on_host ? ALLOCATION_HOST : ALLOCATION_DEVICE, NULL),
                      0};
    if (context && !host && log_may_read(size))
        place.allocation.has_leftovers = in_callback() || !scrub(context, place.allocation);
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
    return whole.handle == (uintptr_t)handle ? whole.number : 0;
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

/* A blocking write may return before the device has the data. */
static cl_int move_directly(cl_command_queue queue, bool reads, cl_mem buffer, void *host,
                            size_t size)
{
    const cl_icd_dispatch *cl = driver();
    if (reads)
        return cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL);
    cl_int code = cl->clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL);
    return code == CL_SUCCESS ? cl->clFinish(queue) : code;
}

/* A buffer that the host may not read or write can still be copied to or from one that it may. */
static bool move_through_copy(cl_command_queue queue, bool reads, cl_mem buffer, void *host,
                              size_t size)
{
    const cl_icd_dispatch *cl = driver();
    cl_context context = NULL;
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, (void *)&context, NULL);
    cl_mem copy = cl->clCreateBuffer(context, reads ? 0 : CL_MEM_COPY_HOST_PTR, size,
                                     reads ? NULL : host, NULL);
    if (!copy)
        return false;
    bool done = cl->clEnqueueCopyBuffer(queue, reads ? buffer : copy, reads ? copy : buffer, 0, 0,
                                        size, 0, NULL, NULL) == CL_SUCCESS &&
                cl->clFinish(queue) == CL_SUCCESS &&
                (!reads || move_directly(queue, reads, copy, host, size) == CL_SUCCESS);
    cl->clReleaseMemObject(copy);
    return done;
}

bool move_allocation(const Capture *enqueue, Direction direction, CapturedAllocation allocation,
                     void *host)
{
    collect_spans(); /* we have just waited, and the program may never do so */
    cl_command_queue queue = ((const Enqueue *)enqueue)->queue;
    cl_mem buffer = (cl_mem)(uintptr_t)allocation.handle; // NOLINT(performance-no-int-to-ptr)
    bool reads = direction == DIRECTION_DOWNLOAD;
    cl_int code = move_directly(queue, reads, buffer, host, allocation.size);
    if (code == CL_INVALID_OPERATION)
        return move_through_copy(queue, reads, buffer, host, allocation.size);
    return code == CL_SUCCESS;
}
