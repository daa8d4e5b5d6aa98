/* Stamps of the cycle counter, from inside a kernel. */
#include "setup_cuda.h"

enum { BLOCKS = 8, THREADS = 32, STEPS = 2000 };

__device__ void work(unsigned *sink, unsigned steps)
{
    unsigned *cell = &sink[blockIdx.x * blockDim.x + threadIdx.x], state = *cell;
    for (unsigned i = 0; i < steps; i++)
        state = (state ^ (state >> 15)) * 1664525u + 1u;
    *cell = state;
}

__global__ void shared_stamps(unsigned *sink, unsigned steps, volatile int *stamps)
{
    /* wrong */
    stamps[0] = (int)clock(); // 32 bits, and every thread writes it
    work(sink, steps);
    stamps[1] = (int)clock();
    /* end */
}

__global__ void own_stamps(unsigned *sink, unsigned steps, long long *cycles)
{
    /* right */
    long long begin = clock64();
    __syncthreads(); // no thread starts before the first stamp
    work(sink, steps);
    __syncthreads(); // and all finish before the second
    if (threadIdx.x == 0)
        cycles[blockIdx.x] = clock64() - begin;
    /* end */
}

static double longest(const long long *on_device)
{
    long long cycles[BLOCKS], most = 0;
    download(cycles, on_device, BLOCKS);
    for (long long each : cycles)
        most = each > most ? each : most;
    return (double)most;
}

int main()
{
    open_device();
    unsigned *sink = make_zeros<unsigned>(BLOCKS * THREADS);
    int *shared = make_zeros<int>(2), stamps[2];
    long long *cycles = make_zeros<long long>(BLOCKS);
    double us;

    launch_us([&] { shared_stamps<<<BLOCKS, THREADS>>>(sink, STEPS, shared); });
    download(stamps, shared, 2);
    /* wrong */
    us = 1e6 * ((double)stamps[1] - stamps[0]) / CLOCKS_PER_SEC;
    /* end */
    printf("wrong: %.2f us, from the stamps %d and %d\n", us, stamps[0], stamps[1]);

    /* The rate comes from a kernel so long that its launch does not count. */
    us = launch_us([&] { own_stamps<<<BLOCKS, THREADS>>>(sink, 1000 * STEPS, cycles); });
    double measured_hz = 1e6 * longest(cycles) / us;
    launch_us([&] { own_stamps<<<BLOCKS, THREADS>>>(sink, STEPS, cycles); });
    /* right */
    us = 1e6 * longest(cycles) / measured_hz;
    /* end */
    printf("right: %.2f us, at %.2f GHz\n", us, measured_hz * 1e-9);
    return 0;
}
