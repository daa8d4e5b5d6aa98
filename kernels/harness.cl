/* The kernels that the measuring itself uses. HAS_TIMER is defined on NVIDIA. */

#ifdef HAS_TIMER
static ulong timer_ns(void)
{
    ulong now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static ulong cycles(void)
{
    ulong now;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
    return now;
}
#endif

/* Its time is the floor under every launch. */
kernel void nothing()
{
}

/* Keeps the queue busy while the host fills it. With no timer, it takes a step of a recurrence
 * for each nanosecond, and no device takes a step in less. */
kernel void delay(global ulong *out, ulong duration_ns)
{
#ifdef HAS_TIMER
    ulong start = timer_ns();
    while (timer_ns() - start < duration_ns)
        continue;
#else
    uint state = 1;
    for (ulong step = 0; step < duration_ns; step++)
        state = (state ^ (state >> 15)) * 1664525u + 1u;
    out[0] = state;
#endif
}

#ifdef HAS_TIMER
/* With a duration, notes when that will have passed. With none, each group waits until then. More
 * groups than the GPU has room for keep the kernels of every queue from starting. */
kernel void blockade(global ulong *end_ns, ulong duration_ns)
{
    if (duration_ns)
        *end_ns = timer_ns() + duration_ns;
    else if (get_local_id(0) == 0)
        for (ulong end = *end_ns; timer_ns() < end;)
            continue;
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A mark, for a queue that is not made for profiling. */
kernel void stamp(global ulong *stamps_ns, uint mark)
{
    stamps_ns[mark] = timer_ns();
}

/* Stamps cycles and nanoseconds at two ticks of the timer, which gives the clock rate. */
kernel void clock_rate(global ulong *out, ulong duration_ns)
{
    ulong before = timer_ns(), start, now;
    while ((start = timer_ns()) == before)
        continue;
    ulong first_cycle = cycles();
    while ((now = timer_ns()) - start < duration_ns)
        continue;
    out[0] = cycles() - first_cycle;
    out[1] = now - start;
}
#endif

/* A 64-bit count in two words, since not every OpenCL device has 64-bit atomics. */
static void add_wide(global uint *words, uint amount)
{
    if (atomic_add(&words[0], amount) + amount < amount)
        atomic_inc(&words[1]);
}

/* Counts the work-groups and work-items that really run, and records the shape that they see. */
kernel void witness(global uint *out)
{
    local uint items;
    bool leader = (get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0;
    if (leader)
        items = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&items);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!leader)
        return;
    add_wide(&out[0], 1);
    add_wide(&out[2], items);
    if ((get_group_id(0) | get_group_id(1) | get_group_id(2)) == 0) {
        out[4] = get_num_groups(0), out[5] = get_num_groups(1), out[6] = get_num_groups(2);
        out[7] = get_local_size(0), out[8] = get_local_size(1), out[9] = get_local_size(2);
    }
}

/* A copy takes 16 bytes an item, and the last item takes the rest. */
static void copy_rest(global uint4 *to, global const uint4 *from, ulong bytes)
{
    for (size_t i = bytes / 16 * 16; i < bytes; i++)
        ((global char *)to)[i] = ((global const char *)from)[i];
}

kernel void copy_bytes(global uint4 *to, global const uint4 *from, ulong bytes)
{
    size_t id = get_global_id(0);
    if (id < bytes / 16)
        to[id] = from[id];
    else if (id == bytes / 16)
        copy_rest(to, from, bytes);
}

static uint4 load_streaming(global const uint4 *from)
{
#ifdef HAS_TIMER
    uint a, b, c, d;
    asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "l"(from));
    return (uint4)(a, b, c, d);
#else
    return *from;
#endif
}

/* Puts back an input that a launch destroyed. On NVIDIA it reads with a streaming load, so that the
 * original does not take the input's room in the cache. */
kernel void restore(global uint4 *to, global const uint4 *from, ulong bytes)
{
    size_t id = get_global_id(0);
    if (id < bytes / 16)
        to[id] = load_streaming(from + id);
    else if (id == bytes / 16)
        copy_rest(to, from, bytes);
}

/* Fills the cache with other data. It only reads, since a later kernel would pay to write back
 * dirty lines. The buffer holds zeros, but the compiler cannot know that. */
kernel void evict(global uint4 *zeros)
{
    size_t id = get_global_id(0);
    uint4 value = zeros[id];
    if ((value.x | value.y | value.z | value.w) != 0)
        zeros[id] = 0;
}
