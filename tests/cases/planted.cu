// Kernels with planted causes of a gap, for --explain. tests/bench/planted.py pairs them with those
// of planted.cl. Each reads x, and writes one value of y.
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define MODULUS 1000003

__global__ void scale(const float *x, float *y)
{
    y[INDEX] = 2 * x[INDEX];
}

__global__ void decay(const float *x, float *y)
{
    float v = x[INDEX];
#pragma unroll 20
    for (int r = 0; r < 400; r++)
        v = v * 0.99f + 0.01f;
    y[INDEX] = v;
}

__global__ void roots(const float *x, float *y)
{
    float v = x[INDEX];
    for (int r = 0; r < 64; r++)
        v = sqrtf(v + 1.0f) + 1.0f / (v + 2.0f);
    y[INDEX] = v;
}

// Without flushing, each root is wrapped in a test and two multiplications.
__global__ void inverse_roots(const float *x, float *y)
{
    float v = x[INDEX];
#pragma unroll 8
    for (int r = 0; r < 128; r++) {
        v = rsqrtf(v);
#pragma unroll
        for (int s = 0; s < 8; s++)
            v = v * 0.9f + 0.2f;
    }
    y[INDEX] = v;
}

__global__ void sines(const float *x, float *y)
{
    float v = x[INDEX];
    for (int r = 0; r < 64; r++)
        v = __sinf(v) * 0.5f + 1.0f;
    y[INDEX] = v;
}

__global__ void walk_wide(const float *x, float *y, int modulus)
{
    long long at = INDEX;
    float v = 0;
    for (int r = 0; r < 64; r++) {
        at = (at * 5 + 1) % modulus;
        v += x[at & 31];
    }
    y[INDEX] = v;
}

__global__ void walk_known(const float *x, float *y)
{
    int at = INDEX;
    float v = 0;
    for (int r = 0; r < 64; r++) {
        at = (at * 5 + 1) % MODULUS;
        v += x[at & 31];
    }
    y[INDEX] = v;
}

__global__ void walk_wide_roots(const float *x, float *y, int modulus)
{
    long long at = INDEX;
    float v = 0;
    for (int r = 0; r < 64; r++) {
        at = (at * 5 + 1) % modulus;
        v = sqrtf(v + x[at & 31]) + 1.0f / (v + 2.0f);
    }
    y[INDEX] = v;
}

__global__ void accumulate(const float *__restrict__ x, float *__restrict__ y)
{
    int i = INDEX;
    y[i] = 0;
    for (int r = 0; r < 64; r++)
        y[i] += x[r];
}

__constant__ float table[1024];

__global__ void look_up(float *y)
{
    int i = INDEX;
    float v = 0;
    for (int r = 0; r < 16; r++)
        v += table[(i + 32 * r) & 1023];
    y[i] = v;
}

__global__ void many_values(const float *x, float *y)
{
    int i = INDEX;
    float v[40], sum = 0;
#pragma unroll
    for (int s = 0; s < 40; s++)
        v[s] = x[i] + s;
#pragma unroll 1
    for (int r = 0; r < 32; r++)
#pragma unroll
        for (int s = 0; s < 40; s++)
            v[s] = v[s] * 0.01f + v[(s + 1) % 40] * 0.99f;
#pragma unroll
    for (int s = 0; s < 40; s++)
        sum += v[s];
    y[i] = sum;
}

// Sums of ones are exact in any order.
__global__ void tally(float *bins)
{
    atomicAdd(&bins[INDEX & 1023], 1.0f);
}

__global__ void butterfly(const float *x, float *y)
{
    float v = x[INDEX];
    for (int r = 0; r < 256; r++)
        v = 0.5f * (v + __shfl_xor_sync(0xffffffff, v, 1 << (r & 3)));
    y[INDEX] = v;
}
