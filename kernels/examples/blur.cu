/* A 5 x 5 weighted blur, through shared memory, for `twinbench tune`. A block is GROUP_X x GROUP_Y,
 * and each thread makes EACH_X x EACH_Y pixels. Pixels beyond an edge are the edge's. */
#define RADIUS 2
#define TILE_X (GROUP_X * EACH_X)
#define TILE_Y (GROUP_Y * EACH_Y)

extern "C" __global__ void blur(const float *in, float *out, int width, int height)
{
    __shared__ float tile[TILE_Y + 2 * RADIUS][TILE_X + 2 * RADIUS];
    int left = blockIdx.x * TILE_X, top = blockIdx.y * TILE_Y;
    for (int y = threadIdx.y; y < TILE_Y + 2 * RADIUS; y += GROUP_Y)
        for (int x = threadIdx.x; x < TILE_X + 2 * RADIUS; x += GROUP_X)
            tile[y][x] = in[min(max(top + y - RADIUS, 0), height - 1) * width +
                            min(max(left + x - RADIUS, 0), width - 1)];
    __syncthreads();
    for (int j = 0; j < EACH_Y; j++)
        for (int i = 0; i < EACH_X; i++) {
            int x = threadIdx.x + i * GROUP_X, y = threadIdx.y * EACH_Y + j;
            float sum = 0;
            for (int dy = 0; dy <= 2 * RADIUS; dy++)
                for (int dx = 0; dx <= 2 * RADIUS; dx++)
                    sum += tile[y + dy][x + dx] *
                           (float)((1 + min(dx, 2 * RADIUS - dx)) * (1 + min(dy, 2 * RADIUS - dy)));
            if (left + x < width && top + y < height)
                out[(top + y) * width + left + x] = sum * (1.0f / 81);
        }
}
