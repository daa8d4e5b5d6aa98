/* Neighbouring items read along a row, and so write down a column. */
kernel void direct(global const float *matrix, global float *turned, int rows, int columns)
{
    int column = get_global_id(0), row = get_global_id(1);
    if (row < rows && column < columns)
        turned[column * rows + row] = matrix[row * columns + column];
}

/* A tile is turned in local memory, so that both go along rows. Padding spreads a tile's columns
 * over the memory's banks. */
kernel void tiled(global const float *matrix, global float *turned, int rows, int columns)
{
    local float tile[TILE][TILE + PADDING];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (top + y < rows && left + x < columns)
        tile[y][x] = matrix[(top + y) * columns + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < columns && top + x < rows)
        turned[(left + y) * rows + top + x] = tile[x][y];
}
