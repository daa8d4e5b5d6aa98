/* A 5 x 5 weighted blur, through local memory, for `twinbench tune`. A work-group is GROUP_X x
 * GROUP_Y, and each item makes EACH_X x EACH_Y pixels. Pixels beyond an edge are the edge's. */
#define RADIUS 2
#define TILE_X (GROUP_X * EACH_X)
#define TILE_Y (GROUP_Y * EACH_Y)

kernel void blur(global const float *in, global float *out, int width, int height)
{
    local float tile[TILE_Y + 2 * RADIUS][TILE_X + 2 * RADIUS];
    int left = get_group_id(0) * TILE_X, top = get_group_id(1) * TILE_Y;
    for (int y = get_local_id(1); y < TILE_Y + 2 * RADIUS; y += GROUP_Y)
        for (int x = get_local_id(0); x < TILE_X + 2 * RADIUS; x += GROUP_X)
            tile[y][x] = in[min(max(top + y - RADIUS, 0), height - 1) * width +
                            min(max(left + x - RADIUS, 0), width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < EACH_Y; j++)
        for (int i = 0; i < EACH_X; i++) {
            int x = get_local_id(0) + i * GROUP_X, y = get_local_id(1) * EACH_Y + j;
            float sum = 0;
            for (int dy = 0; dy <= 2 * RADIUS; dy++)
                for (int dx = 0; dx <= 2 * RADIUS; dx++)
                    sum += tile[y + dy][x + dx] *
                           (float)((1 + min(dx, 2 * RADIUS - dx)) * (1 + min(dy, 2 * RADIUS - dy)));
            if (left + x < width && top + y < height)
                out[(top + y) * width + left + x] = sum * (1.0f / 81);
        }
}
