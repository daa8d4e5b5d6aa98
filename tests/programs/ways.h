/* The frame of a program that uses OpenCL in one way for each word. */
#ifndef TWINBENCH_TESTS_WAYS_H
#define TWINBENCH_TESTS_WAYS_H

#include "opencl_host.h"

#include <stdbool.h>
#include <string.h>

enum { ITEMS = 4, BYTES = ITEMS * sizeof(int), EXIT_UNSUPPORTED = 77 };

#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define AT(...) ((const size_t[3]){__VA_ARGS__})
#define ALONE 0, NULL, NULL /* no wait list, and no event */

static cl_command_queue queue;
static cl_kernel add; /* adds its second argument to each item of its first */
static cl_mem buffer; /* which starts as 1, 2, 3, 4 */

static inline void require(bool present)
{
    if (!present)
        exit(EXIT_UNSUPPORTED);
}

static inline cl_event launch_after(cl_command_queue on, cl_mem memory, int value, cl_event after)
{
    cl_event event;
    SET(add, 0, memory);
    SET(add, 1, value);
    CHECK(clEnqueueNDRangeKernel(on, add, 1, NULL, AT(ITEMS), NULL, after != NULL,
                                 after ? &after : NULL, &event));
    return event;
}

static inline cl_event launch(cl_mem memory, int value)
{
    return launch_after(queue, memory, value, NULL);
}

static inline cl_event download(cl_mem memory, cl_bool blocks, void *host)
{
    cl_event event;
    CHECK(clEnqueueReadBuffer(queue, memory, blocks, 0, BYTES, host, 0, NULL, &event));
    return event;
}

static inline void print_values(const int *values)
{
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}

static inline void print(cl_mem memory)
{
    int values[ITEMS];
    download(memory, CL_TRUE, values);
    print_values(values);
}

static inline int *new_svm(cl_svm_mem_flags flags, size_t size)
{
    cl_device_svm_capabilities has = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof has, &has, NULL);
    require(has & (flags ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER));
    return made(clSVMAlloc(context, CL_MEM_READ_WRITE | flags, size, 0), "SVM");
}

static inline void launch_on_svm(cl_kernel kernel, const void *pointer, int value)
{
    CHECK(clSetKernelArgSVMPointer(kernel, 0, pointer));
    SET(kernel, 1, value);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, AT(ITEMS), NULL, ALONE));
}

typedef struct {
    const char *word;
    void (*run)(void);
} Way;

/* The list ends with a NULL word. */
static inline int run_way(const Way *way, int argc, char **argv)
{
    while (way->word && !(argc == 2 && strcmp(argv[1], way->word) == 0))
        way++;
    if (!way->word) {
        fprintf(stderr, "usage: %s WORD\n", argv[0]);
        return 2;
    }
    open_device();
    queue = new_queue();
    add = new_kernel(
        build("kernel void add(global int *a, int value) { a[get_global_id(0)] += value; }", NULL),
        "add");
    buffer = new_buffer(CL_MEM_COPY_HOST_PTR, BYTES, (int[]){1, 2, 3, 4});
    way->run();
    return 0;
}

#endif
