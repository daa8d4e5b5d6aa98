/* The kernels that the tests of CUDA's Player launch. */
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

extern "C" __global__ void scale(const float *a, float *b, float f)
{
    b[threadIdx.x] = a ? f * a[threadIdx.x] : -1;
}

struct Chain {
    char tag;
    float **table;
    float *out;
};

extern "C" __global__ void follow(char step, Chain chain)
{
    *chain.out = chain.table[0][step] + chain.tag;
}

__device__ int seen = 5;
static __constant__ int gain = 1;

extern "C" __global__ void count(int *out)
{
    *out = gain * ++seen;
}

const void *gain_for_the_host()
{
    return &gain; /* or else the compiler folds it */
}

struct Views {
    cudaTextureObject_t array, linear, pitched;
    cudaSurfaceObject_t surface;
};

extern "C" __global__ void sample(Views views, float *out)
{
    out[0] = tex2D<float>(views.array, 1, 1);
    out[1] = tex1Dfetch<float>(views.linear, 3);
    out[2] = tex2D<float>(views.pitched, 1, 1);
    out[3] = tex2Dgather<float4>(views.array, 1, 1).x;
    surf2Dwrite(out[0], views.surface, 4, 0);
}

extern "C" __global__ void fetch(cudaTextureObject_t texture, int at, float *out)
{
    *out = tex1Dfetch<float>(texture, at);
}

extern "C" __global__ void together(int *out)
{
    cg::grid_group grid = cg::this_grid();
    out[0] = grid.is_valid();
}

extern "C" __global__ void clustered(int *out)
{
#if __CUDA_ARCH__ >= 900
    *out = (int)cg::this_cluster().num_blocks();
#else
    *out = 0;
#endif
}

extern "C" __global__ void roomy(int *out, int last, size_t heap_bytes)
{
    extern __shared__ int shared[];
    ((volatile int *)shared)[last] = last;
    out[0] = ((volatile int *)shared)[last];
    void *heap = malloc(heap_bytes);
    out[1] = heap != NULL;
    free(heap);
}
