/* The kernels of the benchmarks `data` and `commands`. Most are bound by memory, so that a
 * command's time is mostly its own. */
#define INDEX get_global_id(0)

typedef struct {
    float position[3], mass;
    int id;
} Particle;

kernel void scale(global const float *x, global float *y)
{
    y[INDEX] = x[INDEX] * 1.5f;
}

kernel void scale_in_place(global float *x)
{
    x[INDEX] *= 1.5f;
}

kernel void negate_half(global const ushort *x, global ushort *y)
{
    y[INDEX] = x[INDEX] ^ 0x8000;
}

kernel void move(global const Particle *x, global Particle *y)
{
    Particle particle = x[INDEX];
    particle.position[0] += particle.mass;
    y[INDEX] = particle;
}

kernel void add(global const float *x, global float *y, int amount)
{
    y[INDEX] = x[INDEX] + amount;
}

/* Gives the values of `scale` in another order. */
kernel void scale_backwards(global const float *x, global float *y)
{
    y[get_global_size(0) - 1 - INDEX] = x[INDEX] * 1.5f;
}
