/* One round of heat along a rod. Its far end is insulated, and its near end warms with time. */
__global__ void diffuse(const float *heat, float *next, int n, int round)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float left = i > 0 ? heat[i - 1] : (float)round, right = heat[min(i + 1, n - 1)];
    next[i] = 0.5f * heat[i] + 0.25f * (left + right);
}

/* The sum of each block's part of the rod. TILE is the block's size, and a power of two. */
template <int TILE> __global__ void sum(const float *heat, float *totals, int n)
{
    __shared__ float part[TILE];
    int i = blockIdx.x * blockDim.x + threadIdx.x, own = threadIdx.x;
    part[own] = i < n ? heat[i] : 0;
    for (int step = TILE / 2; step > 0; step /= 2) {
        __syncthreads();
        if (own < step)
            part[own] += part[own + step];
    }
    if (own == 0)
        totals[blockIdx.x] = part[0];
}
