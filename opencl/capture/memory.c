/* Buffers: making and releasing them, and reading one back. A cl_mem is a handle, and a sub-buffer
 * is an offset into its parent. */
#include "capture.h"

#include <stdlib.h>

static Table memories;

bool find_memory(const void *handle, Memory *memory)
{
    log_lock();
    const Memory *known = table_get(&memories, (uintptr_t)handle).pointer;
    *memory = known ? *known : (Memory){0};
    log_unlock();
    return known != NULL;
}

static void add_memory(cl_mem handle, Memory memory)
{
    log_lock();
    TableValue *place = table_place(&memories, (uintptr_t)handle);
    place->pointer = reallocate(place->pointer, 1, sizeof memory);
    memory.references = 1;
    *(Memory *)place->pointer = memory;
    log_unlock();
}

static cl_mem add_buffer(Capture *capture, cl_mem buffer, cl_mem_flags flags, size_t size,
                         const void *host)
{
    capture_end(capture);
    if (!buffer || !recording())
        return buffer;
    bool on_host = flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR);
    Place place = {capture_allocation((uintptr_t)buffer, size,
                                      on_host ? ALLOCATION_HOST : ALLOCATION_DEVICE, NULL),
                   0};
    add_memory(buffer,
               (Memory){.place = place, .size = size, .pinned = flags & CL_MEM_ALLOC_HOST_PTR});

    /* The call's time goes to the upload, if it has one. */
    Capture upload = *capture;
    upload.record.kind = EVENT_TRANSFER;
    if (host)
        capture->record.end_ns = capture->record.start_ns;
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
    return add_buffer(&capture, buffer, flags, size, host_ptr);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem buffer = driver()->clCreateBufferWithProperties(context, properties, flags, size,
                                                           host_ptr, errcode_ret);
    return add_buffer(&capture, buffer, flags, size, host_ptr);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    cl_mem part = driver()->clCreateSubBuffer(buffer, flags, buffer_create_type, buffer_create_info,
                                              errcode_ret);
    Memory memory;
    if (part && find_memory(buffer, &memory)) {
        const cl_buffer_region *region = buffer_create_info;
        memory.place.offset += region->origin;
        memory.size = region->size;
        add_memory(part, memory);
    }
    return part;
}

/* True if that was the program's last reference. */
static bool count_reference(cl_mem handle, int change)
{
    log_lock();
    Memory *memory = table_get(&memories, (uintptr_t)handle).pointer;
    bool ended = memory && (memory->references += change) == 0;
    if (ended) {
        table_place(&memories, (uintptr_t)handle)->pointer = NULL;
        free(memory);
    }
    log_unlock();
    return ended;
}

cl_int clRetainMemObject(cl_mem memobj)
{
    count_reference(memobj, 1);
    return driver()->clRetainMemObject(memobj);
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    Memory memory;
    find_memory(memobj, &memory);
    bool ended = count_reference(memobj, -1);
    collect_spans();
    Capture capture = capture_begin(EVENT_FREE, 0);
    cl_int code = driver()->clReleaseMemObject(memobj);
    capture_end(&capture);
    if (ended && memory.place.allocation.handle == (uintptr_t)memobj)
        capture_write(&capture, memory.place.allocation.number);
    return code;
}

static cl_mem add_opaque(cl_mem handle, Feature feature)
{
    if (handle && recording()) {
        add_memory(handle, (Memory){.opaque = true, .feature = feature});
        capture_feature(feature);
    }
    return handle;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    return add_opaque(
        driver()->clCreateImage(context, flags, image_format, image_desc, host_ptr, errcode_ret),
        FEATURE_IMAGES);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    return add_opaque(driver()->clCreateImage2D(context, flags, image_format, image_width,
                                                image_height, image_row_pitch, host_ptr,
                                                errcode_ret),
                      FEATURE_IMAGES);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    return add_opaque(driver()->clCreateImage3D(context, flags, image_format, image_width,
                                                image_height, image_depth, image_row_pitch,
                                                image_slice_pitch, host_ptr, errcode_ret),
                      FEATURE_IMAGES);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    return add_opaque(driver()->clCreatePipe(context, flags, pipe_packet_size, pipe_max_packets,
                                             properties, errcode_ret),
                      FEATURE_PIPES);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    if (recording())
        capture_feature(FEATURE_SVM);
    return driver()->clSVMAlloc(context, flags, size, alignment);
}

/* A buffer that the host may not read can still be copied to one that it may. */
static bool read_through_copy(cl_command_queue queue, cl_mem buffer, void *into, size_t size)
{
    const cl_icd_dispatch *cl = driver();
    cl_context context = NULL;
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, (void *)&context, NULL);
    cl_mem copy = cl->clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!copy)
        return false;
    bool done =
        cl->clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, size, 0, NULL, NULL) == CL_SUCCESS &&
        cl->clFinish(queue) == CL_SUCCESS &&
        cl->clEnqueueReadBuffer(queue, copy, CL_TRUE, 0, size, into, 0, NULL, NULL) == CL_SUCCESS;
    cl->clReleaseMemObject(copy);
    return done;
}

bool read_allocation(void *enqueue, uint64_t handle, void *into, size_t size)
{
    collect_spans(); /* we have just waited, and the program may never do so */
    cl_command_queue queue = ((const Enqueue *)enqueue)->queue;
    cl_mem buffer = (cl_mem)(uintptr_t)handle; // NOLINT(performance-no-int-to-ptr)
    cl_int code =
        driver()->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, into, 0, NULL, NULL);
    return code == CL_INVALID_OPERATION ? read_through_copy(queue, buffer, into, size)
                                        : code == CL_SUCCESS;
}
