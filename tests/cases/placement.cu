__global__ void product(const float *a, const float *b, float *c)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float *cell = &c[row * SIZE + column];
    *cell = 0;
    for (int at = 0; at < SIZE; at++)
        *cell += a[row * SIZE + at] * b[at * SIZE + column];
}
