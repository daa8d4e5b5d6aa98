/* The set-up of a small OpenCL program, on the first GPU or else the first device. With
 * TWINBENCH_TEST_CPU set, it takes a CPU. Any failure ends the program. */
#ifndef TWINBENCH_TESTS_OPENCL_HOST_H
#define TWINBENCH_TESTS_OPENCL_HOST_H

#define CL_TARGET_OPENCL_VERSION 210
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static cl_device_id device;
static cl_context context;

#define CHECK(call) check(call, #call)

static inline void check(cl_int code, const char *call)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", call, code);
        exit(3);
    }
}

static inline void *made(void *handle, const char *what)
{
    check(handle ? CL_SUCCESS : CL_INVALID_VALUE, what);
    return handle;
}

static inline void open_device(void)
{
    enum { MOST_PLATFORMS = 16 };
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count));
    cl_device_type types[] = {
        getenv("TWINBENCH_TEST_CPU") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    for (size_t type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !device; i++)
            clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL);
    context = made(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), "a context");
}

static inline cl_command_queue new_queue(void)
{
    return made(clCreateCommandQueue(context, device, 0, NULL), "a queue");
}

static inline cl_mem new_buffer(cl_mem_flags flags, size_t size, void *host)
{
    return made(clCreateBuffer(context, flags, size, host, NULL), "a buffer");
}

static inline cl_program build(const char *source, const char *flags)
{
    cl_program program =
        made(clCreateProgramWithSource(context, 1, &source, NULL, NULL), "a program");
    CHECK(clBuildProgram(program, 1, &device, flags, NULL, NULL));
    return program;
}

static inline cl_kernel new_kernel(cl_program program, const char *name)
{
    return made(clCreateKernel(program, name, NULL), name);
}

#endif
