/* The kernels of calls_cuda.c. simulated_cuda.c does the same on the host. */
#include <cstdio>
#include <cuda/std/utility> /* whose empty objects are no variables to record */

struct Indirect {
    int *a;
    int value;
};

#ifdef MANAGED
__managed__ int bias;
#else
__constant__ int bias;
#endif

extern "C" __global__ void add(int *a, int value)
{
    a[threadIdx.x] += value + bias;
#ifdef PRINTING
    printf("%d\n", value);
#endif
}

extern "C" __global__ void add_indirectly(Indirect given)
{
    given.a[threadIdx.x] += given.value;
}
