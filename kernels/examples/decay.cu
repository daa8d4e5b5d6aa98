// Each value decays towards 1.
__global__ void decay(const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    for (int round = 0; round < 400; round++)
        v = v * 0.99f + 0.01f;
    y[i] = v;
}
