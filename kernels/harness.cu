/* The kernels that the measuring itself uses. */

static __device__ unsigned long long timer_ns()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* Its time is the floor under every launch. */
extern "C" __global__ void nothing()
{
}

/* Keeps the queue busy while the host fills it. */
extern "C" __global__ void delay(unsigned long long *out, unsigned long long duration_ns)
{
    unsigned long long start = timer_ns();
    while (timer_ns() - start < duration_ns)
        continue;
}

/* With a duration, notes when that will have passed. With none, each block waits until then. More
 * blocks than the GPU has room for keep the kernels of every queue from starting. */
extern "C" __global__ void blockade(unsigned long long *end_ns, unsigned long long duration_ns)
{
    if (duration_ns)
        *end_ns = timer_ns() + duration_ns;
    else if (threadIdx.x == 0)
        for (unsigned long long end = *end_ns; timer_ns() < end;)
            continue;
    __syncthreads();
}

/* Stamps cycles and nanoseconds at two ticks of the timer, which gives the clock rate. */
extern "C" __global__ void clock_rate(unsigned long long *out, unsigned long long duration_ns)
{
    unsigned long long before = timer_ns(), start, now;
    while ((start = timer_ns()) == before)
        continue;
    unsigned long long first_cycle = clock64();
    while ((now = timer_ns()) - start < duration_ns)
        continue;
    out[0] = clock64() - first_cycle;
    out[1] = now - start;
}

/* A 64-bit count in two words, since not every OpenCL device has 64-bit atomics. */
static __device__ void add_wide(unsigned *words, unsigned amount)
{
    if (atomicAdd(&words[0], amount) + amount < amount)
        atomicAdd(&words[1], 1);
}

/* Counts the blocks and threads that really run, and records the shape that they see. */
extern "C" __global__ void witness(unsigned *out)
{
    __shared__ unsigned items;
    bool leader = (threadIdx.x | threadIdx.y | threadIdx.z) == 0;
    if (leader)
        items = 0;
    __syncthreads();
    atomicAdd(&items, 1);
    __syncthreads();
    if (!leader)
        return;
    add_wide(&out[0], 1);
    add_wide(&out[2], items);
    if ((blockIdx.x | blockIdx.y | blockIdx.z) == 0) {
        out[4] = gridDim.x, out[5] = gridDim.y, out[6] = gridDim.z;
        out[7] = blockDim.x, out[8] = blockDim.y, out[9] = blockDim.z;
    }
}

/* A copy takes 16 bytes a thread, and the last thread takes the rest. */
static __device__ void copy_rest(uint4 *to, const uint4 *from, unsigned long long bytes)
{
    for (size_t i = bytes / 16 * 16; i < bytes; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}

extern "C" __global__ void copy_bytes(uint4 *to, const uint4 *from, unsigned long long bytes)
{
    size_t id = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (id < bytes / 16)
        to[id] = from[id];
    else if (id == bytes / 16)
        copy_rest(to, from, bytes);
}

/* Puts back an input that a launch destroyed. It reads with a streaming load, so that the original
 * does not take the input's room in the cache. */
extern "C" __global__ void restore(uint4 *to, const uint4 *from, unsigned long long bytes)
{
    size_t id = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (id < bytes / 16)
        to[id] = __ldcs(&from[id]);
    else if (id == bytes / 16)
        copy_rest(to, from, bytes);
}

/* Fills the cache with other data. It only reads, since a later kernel would pay to write back
 * dirty lines. The buffer holds zeros, but the compiler cannot know that. */
extern "C" __global__ void evict(uint4 *zeros)
{
    size_t id = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    uint4 value = zeros[id];
    if ((value.x | value.y | value.z | value.w) != 0)
        zeros[id] = make_uint4(0, 0, 0, 0);
}
