/* Neighbouring threads read along a row, and so write down a column. */
__global__ void direct(const float *matrix, float *turned, int rows, int columns)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && column < columns)
        turned[column * rows + row] = matrix[row * columns + column];
}

/* A tile is turned in shared memory, so that both go along rows. Padding spreads a tile's columns
 * over the memory's banks. */
template <int TILE, int PADDING>
__global__ void tiled(const float *matrix, float *turned, int rows, int columns)
{
    __shared__ float tile[TILE][TILE + PADDING];
    int x = threadIdx.x, y = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    if (top + y < rows && left + x < columns)
        tile[y][x] = matrix[(top + y) * columns + left + x];
    __syncthreads();
    if (left + y < columns && top + x < rows)
        turned[(left + y) * rows + top + x] = tile[x][y];
}
