/* A host clock around a process's first launch, and around a later one. */
#include "setup_opencl.h"

static const char *const source = "kernel void empty(void) {}";

int main(void)
{
    cl_kernel kernel;
    double begin, us;

    /* wrong */
    begin = now_us();
    open_device(); // starts the driver and a context
    kernel = build_kernel(source, "empty", "");
    launch(kernel, 1, 1);
    CHECK(clFinish(queue));
    us = now_us() - begin;
    /* end */
    printf("wrong: %.2f us\n", us);

    /* right */
    launch(kernel, 1, 1); // warm up, once it is built
    CHECK(clFinish(queue));
    begin = now_us();
    launch(kernel, 1, 1);
    CHECK(clFinish(queue));
    us = now_us() - begin;
    /* end */
    printf("right: %.2f us\n", us);
    return 0;
}
