// The kernels of the benchmarks `data` and `commands`. Most are bound by memory, so that a
// command's time is mostly its own.
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

struct Particle {
    float position[3], mass;
    int id;
};

extern "C" __global__ void scale(const float *x, float *y)
{
    y[INDEX] = x[INDEX] * 1.5f;
}

extern "C" __global__ void scale_in_place(float *x)
{
    x[INDEX] *= 1.5f;
}

__global__ void negate_half(const unsigned short *x, unsigned short *y)
{
    y[INDEX] = x[INDEX] ^ 0x8000;
}

__global__ void move(const Particle *x, Particle *y)
{
    Particle particle = x[INDEX];
    particle.position[0] += particle.mass;
    y[INDEX] = particle;
}

__global__ void add(const float *x, float *y, int amount)
{
    y[INDEX] = x[INDEX] + amount;
}
