/* The twin of <<<dim3(16, 16, 16), 512>>> and an event pair: misread, and then read rightly. */
#include "setup_opencl.h"

static const char *const source = SOURCE(
kernel void empty(global uint *items)
{
    if (items && get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        *items = get_global_size(0) * get_global_size(1) * get_global_size(2);
}
);

static cl_kernel kernel;
static cl_event start, command, stop;

/* Says how many work-items there are, and then launches them again between two markers. */
static void run(const size_t *global, const size_t *local)
{
    cl_uint items;
    cl_mem cell = make_zeros(sizeof items);
    CHECK(clSetKernelArg(kernel, 0, sizeof cell, &cell));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL));
    download(&items, cell, sizeof items);
    printf("%u work-items, ", items);
    CHECK(clSetKernelArg(kernel, 0, sizeof cell, NULL));
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &start));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, &command));
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &stop));
    CHECK(clWaitForEvents(1, &stop));
}

int main(void)
{
    size_t block = 512, largest;
    open_device();
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest, &largest, NULL));
    while (block > largest)
        block /= 2;
    kernel = build_kernel(source, "empty", "");

    printf("wrong: ");
    /* wrong */
    run((size_t[]){16, 16, 16}, NULL); // blocks, taken for items
    double us = stamps_us(command, CL_PROFILING_COMMAND_QUEUED,
                          command, CL_PROFILING_COMMAND_END);
    printf("%.5f", us * 1e-6); // seconds, and from another span
    /* end */

    printf("\nright: ");
    /* right */
    size_t global[] = {16 * 512, 16, 16}; // grid times block
    size_t local[] = {block, 1, 1}; // 512, where the device allows
    run(global, local);
    printf("%.2f us", end_to_end_us(start, stop)); // two markers
    /* end */
    printf("\n");
    return 0;
}
