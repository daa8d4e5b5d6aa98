/* One round of heat along a rod. Its far end is insulated, and its near end warms with time. */
kernel void diffuse(global const float *heat, global float *next, int n, int round)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float left = i > 0 ? heat[i - 1] : (float)round, right = heat[min(i + 1, n - 1)];
    next[i] = 0.5f * heat[i] + 0.25f * (left + right);
}

/* The sum of each group's part of the rod. TILE is the group's size, and a power of two. */
kernel void sum(global const float *heat, global float *totals, int n)
{
    local float part[TILE];
    int i = get_global_id(0), own = get_local_id(0);
    part[own] = i < n ? heat[i] : 0;
    for (int step = TILE / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step)
            part[own] += part[own + step];
    }
    if (own == 0)
        totals[get_group_id(0)] = part[0];
}
