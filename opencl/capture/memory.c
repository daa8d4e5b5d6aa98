/* Buffers: making and releasing them. A cl_mem is a handle, and a sub-buffer is an offset into its
 * parent. Images and samplers are kept in the same table. */
#include "capture.h"

#include <stdlib.h>

static Table memories, kept;

KnownMemory find_memory(const void *handle)
{
    HOLD_LOCK();
    const KnownMemory *known = table_get(&memories, (uintptr_t)handle).pointer;
    return known ? *known : (KnownMemory){0};
}

void add_memory(const void *handle, KnownMemory memory)
{
    HOLD_LOCK();
    memory.references = 1;
    table_put_copy(&memories, (uintptr_t)handle, &memory, sizeof memory);
    count_reference(memory.parent, 1);
}

CapturedAllocation count_reference(const void *handle, int change)
{
    CapturedAllocation ended = {0};
    HOLD_LOCK();
    for (KnownMemory *memory; (memory = table_get(&memories, (uintptr_t)handle).pointer);) {
        if ((memory->references += change) > 0)
            return (CapturedAllocation){0};
        table_place(&memories, (uintptr_t)handle)->pointer = NULL;
        ended = memory->place.allocation;
        handle = memory->parent;
        free(memory);
    }
    return ended.kind == ALLOCATION_SVM ? (CapturedAllocation){0} : ended;
}

unsigned allocation_flags(cl_mem_flags flags)
{
    return (flags & CL_MEM_READ_ONLY ? ALLOCATION_READ_ONLY : 0) |
           (flags & CL_MEM_WRITE_ONLY ? ALLOCATION_WRITE_ONLY : 0);
}

/* A device with memory of its own works on a copy of CL_MEM_USE_HOST_PTR's memory. It may make that
 * copy as late as the first use. One that does not say is taken to share the host's. */
static bool uses_host_memory(cl_context context)
{
    cl_bool is_unified = CL_TRUE;
    driver()->clGetDeviceInfo(first_device(context), CL_DEVICE_HOST_UNIFIED_MEMORY,
                              sizeof is_unified, &is_unified, NULL);
    return is_unified;
}

static bool is_packed(const TransferRows *rows, uint64_t size)
{
    return (rows->height <= 1 || rows->from.row == rows->to.row) &&
           (size <= rows->to.slice || rows->from.slice == rows->to.slice);
}

KnownMemory write_allocation(Capture *capture, NewMemory memory)
{
    uint64_t size = memory.record.size;
    bool pinned = memory.flags & CL_MEM_ALLOC_HOST_PTR, stays = memory.flags & CL_MEM_USE_HOST_PTR;
    bool is_shared = stays && uses_host_memory(memory.context);
    memory.record.flags = allocation_flags(memory.flags) | (is_shared ? ALLOCATION_SHARED : 0);
    Location place = {capture_allocation(memory.record, NULL), 0};

    /* The call's time goes to the upload, if it has one. */
    Capture upload = *capture;
    if (memory.host)
        capture->record.end_ns = capture->record.start_ns;
    capture->record.flags = pinned ? EVENT_MAPPED : 0;
    capture_write(capture, place.allocation.number);
    if (memory.host) {
        note_use((Use){place, size, .writes = true}, true);
        capture_transfer(&upload, &(CapturedTransfer){DIRECTION_UPLOAD, place, .size = size,
                                                      .host = memory.host, .is_staged = true,
                                                      .pinned = is_pinned(memory.host),
                                                      .rows = memory.rows});
    }
    if (stays && is_packed(&memory.rows, size)) {
        capture_share(place, size, memory.host, true);
        if (!is_shared)
            capture_unshare_once_used(place.allocation);
    } else if (is_shared && !(memory.flags & CL_MEM_READ_ONLY)) {
        capture_unfollowed("an image that kernels can write in padded rows of the host's memory");
    }
    return (KnownMemory){place, size, .host = stays ? memory.host : NULL, .pinned = pinned};
}

static cl_mem add_buffer(Capture *capture, cl_mem buffer, cl_context context, cl_mem_flags flags,
                         size_t size, const void *host)
{
    capture_end(capture);
    if (!buffer || !recording())
        return buffer;
    KnownMemory svm = flags & CL_MEM_USE_HOST_PTR ? find_svm(host) : (KnownMemory){0};
    bool on_host = flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR);
    AllocationRecord record = {.size = size, .kind = on_host ? ALLOCATION_HOST : ALLOCATION_DEVICE};
    if (svm.size >= size)
        add_memory(buffer, (KnownMemory){svm.place, size, .host = host});
    else
        add_memory(buffer,
                   write_allocation(capture, (NewMemory){context, flags, record, .host = host}));
    return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_int own_code = CL_SUCCESS, *code = errcode_ret ? errcode_ret : &own_code;
    cl_mem buffer = driver()->clCreateBuffer(context, flags, size, host_ptr, code);
    note_refusal(__func__, *code);
    return add_buffer(&capture, buffer, context, flags, size, host_ptr);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem buffer = driver()->clCreateBufferWithProperties(context, properties, flags, size,
                                                           host_ptr, errcode_ret);
    if (buffer && properties && *properties) /* as memory of another API has */
        unfollowed(__func__);
    return add_buffer(&capture, buffer, context, flags, size, host_ptr);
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
        memory.place.allocation.flags |= allocation_flags(flags);
        memory.size = region->size;
        memory.parent = buffer;
        add_memory(part, memory);
    }
    return part;
}

cl_int clRetainMemObject(cl_mem memobj)
{
    count_reference(memobj, 1);
    return driver()->clRetainMemObject(memobj);
}

void keep_for_ever(CapturedAllocation allocation)
{
    capture_mark(&kept, allocation.number, true);
}

/* The runtime frees the memory once the work that is queued has ended. */
Capture begin_free(CapturedAllocation *allocation)
{
    Capture capture = capture_begin(EVENT_FREE, 0);
    if (allocation->number && !capture_is_marked(&kept, allocation->number) &&
        capture_unshare_when_idle(*allocation))
        capture_after_context(&capture, 0);
    else
        allocation->number = 0;
    return capture;
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    CapturedAllocation ended = count_reference(memobj, -1);
    collect_spans();
    if (ended.number)
        forget_mappings(ended);
    Capture capture = begin_free(&ended);
    cl_int code = driver()->clReleaseMemObject(memobj);
    if (ended.number)
        capture_write(&capture, ended.number);
    return code;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags, WAITS)
{
    return ORDERED(EVENT_MARK, 0, clEnqueueMigrateMemObjects, num_mem_objects, mem_objects, flags);
}
