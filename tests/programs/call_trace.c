/* Preloaded behind the recorder, it prints each call that reaches the runtime and that waits,
 * enqueues work or builds. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

/* The runtime's own function. */
#define NEXT(name, ...)                                                                            \
    __extension__({                                                                                \
        __typeof__(name) *next;                                                                    \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                                 \
        printf(#name " " __VA_ARGS__);                                                             \
        putchar('\n');                                                                             \
        next;                                                                                      \
    })

#define WAITS cl_uint count, const cl_event *waits, cl_event *event

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clFlush(cl_command_queue queue)
{
    return NEXT(clFlush, "")(queue);
}

cl_int clFinish(cl_command_queue queue)
{
    return NEXT(clFinish, "")(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    return NEXT(clWaitForEvents, "%u", count)(count, events);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *code)
{
    return NEXT(clCreateCommandQueue, "")(context, device, properties, code);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data)
{
    return NEXT(clBuildProgram, "%s", options ? options : "(none)")(program, count, devices,
                                                                    options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              WAITS)
{
    return NEXT(clEnqueueNDRangeKernel, "%u", count)(queue, kernel, dimensions, offset, global,
                                                     local, count, waits, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *host, WAITS)
{
    return NEXT(clEnqueueReadBuffer, "%u %u", blocks, count)(queue, buffer, blocks, offset, size,
                                                             host, count, waits, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *host, WAITS)
{
    return NEXT(clEnqueueWriteBuffer, "%u %u", blocks, count)(queue, buffer, blocks, offset, size,
                                                              host, count, waits, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, WAITS)
{
    return NEXT(clEnqueueCopyBuffer, "%u", count)(queue, from, to, from_offset, to_offset, size,
                                                  count, waits, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, WAITS, cl_int *code)
{
    return NEXT(clEnqueueMapBuffer, "%u %u", blocks, count)(queue, buffer, blocks, flags, offset,
                                                            size, count, waits, event, code);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
