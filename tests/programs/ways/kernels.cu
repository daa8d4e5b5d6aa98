/* What a kernel can be given, and how it can be launched. */
#include "ways.h"

#include <cooperative_groups.h>

static __constant__ unsigned gains[4];
static __device__ unsigned calls = 5;
__device__ unsigned kept[ITEMS];
__device__ unsigned *target;

static __global__ void use_variables()
{
    kept[threadIdx.x] += gains[threadIdx.x % 4] * calls;
    target[threadIdx.x] += kept[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0)
        calls++;
}

WAY(variables, 3)
{
    unsigned *a = new_buffer(1), host[ITEMS], *address;
    CHECK(cudaMemcpyToSymbol(target, &a, sizeof a));
    for (unsigned i = 0; i < 2; i++) {
        set_values(host, 2 + i);
        CHECK(cudaMemcpyToSymbol(gains, host, 12, 4 * i));
        use_variables<<<1, ITEMS>>>();
    }
    CHECK(cudaGetSymbolAddress((void **)&address, kept));
    mix<<<1, ITEMS>>>(a, address, 1);
    CHECK(cudaMemcpyFromSymbol(host, calls, sizeof calls));
    show_host(host, sizeof calls);
    show(a);
}

template <class Body> static __global__ void each(char step, Body body)
{
    body(threadIdx.x, step);
}

WAY(lambda, 1)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2) + 8;
    short value = 3;
    each<<<1, ITEMS / 2>>>(2,
                           [=] __device__(unsigned i, char step) { a[i * step] += value * b[i]; });
    show(a);
}

static __global__ void reverse(unsigned *a)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = a[ITEMS - 1 - i];
    cooperative_groups::this_grid().sync();
    a[i] = value + 1;
}

WAY(cooperative, 1)
{
    unsigned *a = new_buffer(1);
    void *arguments[] = {&a};
    CHECK(cudaLaunchCooperativeKernel((void *)reverse, 4, ITEMS / 4, arguments));
    show(a);
}

static __global__ void add_rank(unsigned *a)
{
#if __CUDA_ARCH__ >= 900
    a[blockIdx.x * blockDim.x + threadIdx.x] += cooperative_groups::this_cluster().block_rank();
#endif
}

WAY(cluster, 1)
{
    unsigned *a = new_buffer(1);
    int has_clusters;
    CHECK(cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, 0));
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {4, 1, 1};
    cudaLaunchConfig_t config = {8, ITEMS / 8, 0, 0, &attribute, has_clusters ? 1U : 0U};
    CHECK(cudaLaunchKernelEx(&config, add_rank, a));
    show(a);
}

static __global__ void use_heap(unsigned *a, size_t size)
{
    void *block = malloc(size);
    a[0] = block != NULL;
    free(block);
}

/* The heap has 8 MiB by default. */
WAY(limits, 1)
{
    CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
    CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    unsigned *a = new_buffer(1);
    use_heap<<<1, 1>>>(a, 16 << 20);
    show(a);
}

static __global__ void use_shared(unsigned *a, unsigned last)
{
    extern __shared__ unsigned shared[];
    shared[last - threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    a[threadIdx.x] = shared[last - (threadIdx.x ^ 1)];
}

/* More than 48 KiB must be asked for. */
WAY(large_shared_memory, 1)
{
    enum { SIZE = 60 << 10 };
    unsigned *a = new_buffer(1);
    CHECK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, SIZE));
    use_shared<<<1, ITEMS, SIZE>>>(a, SIZE / 4 - 1);
    show(a);
}
