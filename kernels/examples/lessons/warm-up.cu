/* A host clock around a process's first launch, and around a later one. */
#include "setup_cuda.h"

__global__ void empty()
{
}

int main()
{
    double begin, us;

    /* wrong */
    begin = now_us();
    empty<<<1, 1>>>(); // starts the driver and a context, and loads
    CHECK(cudaDeviceSynchronize());
    us = now_us() - begin;
    /* end */
    CHECK(cudaGetLastError());
    printf("wrong: %.2f us\n", us);

    /* right */
    empty<<<1, 1>>>(); // warm up
    CHECK(cudaDeviceSynchronize());
    begin = now_us();
    empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    us = now_us() - begin;
    /* end */
    CHECK(cudaGetLastError());
    printf("right: %.2f us\n", us);
    return 0;
}
