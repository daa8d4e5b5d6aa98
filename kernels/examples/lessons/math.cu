/* Square roots and divisions, rounded as the flags say and as the source says. Build it with and
 * without --use_fast_math. */
#include "setup_cuda.h"

enum { BLOCKS = 1024, THREADS = 32, ROUNDS = 200 };

__global__ void as_the_flags_say(float *values, unsigned rounds)
{
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    float seed = id % 256 + 1, x = 1;
    for (unsigned i = 0; i < rounds; i++)
        /* wrong */
        // Leaves it to flags: correctly rounded by default, and
        // approximate under --use_fast_math.
        x = sqrtf(x + seed) + seed / (x + 20);
        /* end */
    values[id] = x;
}

__global__ void correctly_rounded(float *values, unsigned rounds)
{
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    float seed = id % 256 + 1, x = 1;
    for (unsigned i = 0; i < rounds; i++)
        /* right */
        // Correctly rounded whatever the flags, and nvcc's default.
        x = __fsqrt_rn(x + seed) + __fdiv_rn(seed, x + 20);
        /* end */
    values[id] = x;
}

static void show(const char *name, void (*kernel)(float *, unsigned))
{
    float *values = make_zeros<float>(BLOCKS * THREADS), first[256];
    double us = launch_us([&] { kernel<<<BLOCKS, THREADS>>>(values, ROUNDS); }), sum = 0;
    download(first, values, 256);
    for (float value : first)
        sum += value;
    printf("%s: %.2f us; sum %.9f\n", name, us, sum);
}

int main()
{
    open_device();
    show("wrong", as_the_flags_say);
    show("right", correctly_rounded);
    return 0;
}
