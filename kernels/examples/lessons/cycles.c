/* Stamps of the cycle counter, from inside a kernel. Only NVIDIA's compiler takes inline PTX. */
#include "setup_opencl.h"

enum { GROUPS = 8, ITEMS = 32, STEPS = 2000 };

static const char *const source = SOURCE(
void work(global uint *sink, uint steps)
{
    uint state = sink[get_global_id(0)];
    for (uint i = 0; i < steps; i++)
        state = (state ^ (state >> 15)) * 1664525u + 1u;
    sink[get_global_id(0)] = state;
}

kernel void shared_stamps(global uint *sink, uint steps, volatile global int *stamps)
{
    int now;
    /* wrong */
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
    stamps[0] = now; // 32 bits, and every work-item writes it
    work(sink, steps);
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
    stamps[1] = now;
    /* end */
}

kernel void own_stamps(global uint *sink, uint steps, global long *cycles)
{
    long begin, end;
    /* right */
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(begin)); // NVIDIA
    barrier(CLK_GLOBAL_MEM_FENCE);
    work(sink, steps);
    barrier(CLK_GLOBAL_MEM_FENCE);
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(end));
    if (get_local_id(0) == 0)
        cycles[get_group_id(0)] = end - begin;
    /* end */
}
);

static double run_us(cl_kernel kernel, cl_uint steps, cl_mem stamps)
{
    cl_mem sink = make_zeros(GROUPS * ITEMS * sizeof(cl_uint));
    CHECK(clSetKernelArg(kernel, 0, sizeof sink, &sink));
    CHECK(clSetKernelArg(kernel, 1, sizeof steps, &steps));
    CHECK(clSetKernelArg(kernel, 2, sizeof stamps, &stamps));
    return launch_us(kernel, GROUPS * ITEMS, ITEMS);
}

static double longest(cl_mem on_device)
{
    cl_long cycles[GROUPS], most = 0;
    download(cycles, on_device, sizeof cycles);
    for (int i = 0; i < GROUPS; i++)
        most = cycles[i] > most ? cycles[i] : most;
    return (double)most;
}

int main(void)
{
    cl_int stamps[2];
    double us;
    open_device();
    cl_mem shared = make_zeros(sizeof stamps), cycles = make_zeros(GROUPS * sizeof(cl_long));

    run_us(build_kernel(source, "shared_stamps", ""), STEPS, shared);
    download(stamps, shared, sizeof stamps);
    /* wrong */
    us = 1e6 * ((double)stamps[1] - stamps[0]) / CLOCKS_PER_SEC;
    /* end */
    printf("wrong: %.2f us, from the stamps %d and %d\n", us, stamps[0], stamps[1]);

    /* The rate comes from a kernel so long that its launch does not count. */
    cl_kernel own = build_kernel(source, "own_stamps", "");
    us = run_us(own, 1000 * STEPS, cycles);
    double measured_hz = 1e6 * longest(cycles) / us;
    run_us(own, STEPS, cycles);
    /* right */
    us = 1e6 * longest(cycles) / measured_hz;
    /* end */
    printf("right: %.2f us, at %.2f GHz\n", us, measured_hz * 1e-9);
    return 0;
}
