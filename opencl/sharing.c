/* Memory that CUDA made. OpenCL imports it from a file descriptor, by cl_khr_external_memory. */
#include "private.h"

#include <dlfcn.h>
#include <unistd.h>

/* We build against OpenCL 1.2, which has neither the call nor these properties. */
enum { OPAQUE_DESCRIPTOR = 0x2060, DEVICE_LIST = 0x2051 };
typedef cl_mem CreateWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t size, void *host, cl_int *code);
typedef cl_int HandOver(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                        cl_uint wait_count, const cl_event *waits, cl_event *event);

static HandOver *hand_over_call(const Device *device, bool acquired)
{
    return (HandOver *)clGetExtensionFunctionAddressForPlatform(
        device->platform, acquired ? "clEnqueueAcquireExternalMemObjectsKHR"
                                   : "clEnqueueReleaseExternalMemObjectsKHR");
}

Status opencl_import(Device *device, Exported exported, Buffer **made, Error *error)
{
    Buffer *buffer = *made = reallocate(NULL, 1, sizeof *buffer);
    *buffer = (Buffer){.device = device, .extent.bytes = exported.bytes};
    CreateWithProperties *create = dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties");
    cl_ulong properties[] = {
        OPAQUE_DESCRIPTOR, (cl_ulong)exported.descriptor, DEVICE_LIST, (uintptr_t)device->id, 0, 0};
    if (create && opencl_has_extension(device->id, "cl_khr_external_memory_opaque_fd") &&
        hand_over_call(device, true) && hand_over_call(device, false))
        buffer->middle = buffer->holder = buffer->whole =
            create(device->context, properties, CL_MEM_READ_WRITE, exported.bytes, NULL, NULL);
    if (buffer->whole)
        return STATUS_OK;
    close(exported.descriptor);
    return FAIL(error, STATUS_UNAVAILABLE, "OpenCL cannot import this memory");
}

Status opencl_acquire(Queue *queue, Buffer *imported, bool acquired, Error *error)
{
    HandOver *call = hand_over_call(imported->device, acquired);
    return opencl_status(call(queue->commands, 1, &imported->whole, 0, NULL, NULL),
                         acquired ? "clEnqueueAcquireExternalMemObjectsKHR"
                                  : "clEnqueueReleaseExternalMemObjectsKHR",
                         error);
}
