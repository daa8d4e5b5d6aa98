/* Square roots and divisions, rounded as OpenCL does by default and as CUDA does. */
#include "setup_opencl.h"

enum { GROUPS = 1024, ITEMS = 32, ROUNDS = 200 };

static const char *const source = SOURCE(
kernel void roots(global float *values, uint rounds)
{
    uint id = get_global_id(0);
    float seed = id % 256 + 1, x = 1;
    for (uint i = 0; i < rounds; i++)
        x = sqrt(x + seed) + seed / (x + 20);
    values[id] = x;
}
);

static void show(const char *name, cl_kernel kernel)
{
    cl_float first[256];
    cl_uint rounds = ROUNDS;
    cl_mem values = make_zeros(GROUPS * ITEMS * sizeof(cl_float));
    CHECK(clSetKernelArg(kernel, 0, sizeof values, &values));
    CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
    double us = launch_us(kernel, GROUPS * ITEMS, ITEMS), sum = 0;
    download(first, values, sizeof first);
    for (int i = 0; i < 256; i++)
        sum += first[i];
    printf("%s: %.2f us; sum %.9f\n", name, us, sum);
}

int main(void)
{
    cl_kernel kernel;
    open_device();

    /* wrong */
    // By default x / y may be off by 2.5 ulp, and sqrt(x) by 3.
    kernel = build_kernel(source, "roots", "");
    /* end */
    show("wrong", kernel);

    /* right */
    kernel = build_kernel(source, "roots",
                          "-cl-fp32-correctly-rounded-divide-sqrt");
    /* end */
    show("right", kernel);
    return 0;
}
