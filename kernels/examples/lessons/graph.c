/* A host clock around building a command buffer and enqueueing it, and around an enqueue alone. */
#define CL_ENABLE_BETA_EXTENSIONS
#include "setup_opencl.h"

#include <CL/cl_ext.h>
#include <string.h>

#define FIND(name) ((name##_fn)find(#name))

static void *find(const char *name)
{
    static char extensions[1 << 14];
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    if (strstr(extensions, "cl_khr_command_buffer"))
        return clGetExtensionFunctionAddressForPlatform(platform, name);
    fputs("this device lacks cl_khr_command_buffer\n", stderr);
    exit(EXIT_FAILURE);
}

static cl_command_buffer_khr build_graph(cl_kernel kernel, int kernels)
{
    const size_t one = 1;
    cl_sync_point_khr point = 0;
    cl_int code;
    clCommandNDRangeKernelKHR_fn add = FIND(clCommandNDRangeKernelKHR);
    cl_command_buffer_khr graph = FIND(clCreateCommandBufferKHR)(1, &queue, NULL, &code);
    CHECK(code);
    for (int i = 0; i < kernels; i++) {
        cl_sync_point_khr before = point;
        CHECK(add(graph, NULL, NULL, kernel, 1, NULL, &one, &one, i > 0, i > 0 ? &before : NULL,
                  &point, NULL));
    }
    CHECK(FIND(clFinalizeCommandBufferKHR)(graph));
    return graph;
}

int main(void)
{
    cl_command_buffer_khr graph;
    double begin, us;
    open_device();
    clEnqueueCommandBufferKHR_fn enqueue = FIND(clEnqueueCommandBufferKHR);
    cl_kernel kernel = build_kernel("kernel void empty(void) {}", "empty", "");
    launch(kernel, 1, 1); // loads the kernel
    CHECK(clFinish(queue));

    /* wrong */
    begin = now_us();
    graph = build_graph(kernel, 50); // a cl_khr_command_buffer
    CHECK(enqueue(0, NULL, graph, 0, NULL, NULL));
    CHECK(clFinish(queue));
    us = now_us() - begin;
    /* end */
    printf("wrong: %.2f us\n", us);

    /* right */
    begin = now_us(); // once it is built, and has run
    CHECK(enqueue(0, NULL, graph, 0, NULL, NULL));
    CHECK(clFinish(queue));
    us = now_us() - begin;
    /* end */
    printf("right: %.2f us\n", us);
    return 0;
}
