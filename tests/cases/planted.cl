// The twins of the kernels in planted.cu.
#define INDEX ((int)get_global_id(0))

__kernel void scale(__global const float *x, __global float *y)
{
    y[INDEX] = 2 * x[INDEX];
}

__kernel void decay(__global const float *x, __global float *y)
{
    float v = x[INDEX];
#pragma unroll 20
    for (int r = 0; r < 400; r++)
        v = v * 0.99f + 0.01f;
    y[INDEX] = v;
}

__kernel void decay_double(__global const float *x, __global float *y)
{
    float v = x[INDEX];
#pragma unroll 20
    for (int r = 0; r < 400; r++)
        v = v * 0.99 + 0.01;
    y[INDEX] = v;
}

__kernel void decay_rolled(__global const float *x, __global float *y)
{
    float v = x[INDEX];
#pragma unroll 1
    for (int r = 0; r < 400; r++)
        v = v * 0.99f + 0.01f;
    y[INDEX] = v;
}

__kernel void roots(__global const float *x, __global float *y)
{
    float v = x[INDEX];
    for (int r = 0; r < 64; r++)
        v = sqrt(v + 1.0f) + 1.0f / (v + 2.0f);
    y[INDEX] = v;
}

__kernel void inverse_roots(__global const float *x, __global float *y)
{
    float v = x[INDEX];
#pragma unroll 8
    for (int r = 0; r < 128; r++) {
        v = rsqrt(v);
#pragma unroll
        for (int s = 0; s < 8; s++)
            v = v * 0.9f + 0.2f;
    }
    y[INDEX] = v;
}

__kernel void sines(__global const float *x, __global float *y)
{
    float v = x[INDEX];
    for (int r = 0; r < 64; r++)
        v = sin(v) * 0.5f + 1.0f;
    y[INDEX] = v;
}

__kernel void walk(__global const float *x, __global float *y, int modulus)
{
    int at = INDEX;
    float v = 0;
    for (int r = 0; r < 64; r++) {
        at = (at * 5 + 1) % modulus;
        v += x[at & 31];
    }
    y[INDEX] = v;
}

__kernel void walk_roots(__global const float *x, __global float *y, int modulus)
{
    int at = INDEX;
    float v = 0;
    for (int r = 0; r < 64; r++) {
        at = (at * 5 + 1) % modulus;
        v = sqrt(v + x[at & 31]) + 1.0f / (v + 2.0f);
    }
    y[INDEX] = v;
}

__kernel void accumulate(__global const float *x, __global float *y)
{
    int i = INDEX;
    y[i] = 0;
    for (int r = 0; r < 64; r++)
        y[i] += x[r];
}

__kernel void look_up(__global const float *table, __global float *y)
{
    int i = INDEX;
    float v = 0;
    for (int r = 0; r < 16; r++)
        v += table[(i + 32 * r) & 1023];
    y[i] = v;
}

__kernel void many_values(__global const float *x, __global float *y)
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

void add_float(volatile __global float *to, float value)
{
    int seen = as_int(*to), expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg((volatile __global int *)to, expected, as_int(as_float(seen) + value));
    } while (seen != expected);
}

__kernel void tally(__global float *bins)
{
    add_float(&bins[INDEX & 1023], 1.0f);
}

__kernel void butterfly(__global const float *x, __global float *y, __local float *slots)
{
    int lane = get_local_id(0);
    float v = x[INDEX];
    for (int r = 0; r < 256; r++) {
        slots[lane] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = 0.5f * (v + slots[lane ^ 1 << (r & 3)]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    y[INDEX] = v;
}
