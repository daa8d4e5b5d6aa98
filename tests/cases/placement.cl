kernel void product(global const float *a, global const float *b, global float *c)
{
    int column = get_global_id(0), row = get_global_id(1);
    global float *cell = &c[row * SIZE + column];
    *cell = 0;
    for (int at = 0; at < SIZE; at++)
        *cell += a[row * SIZE + at] * b[at * SIZE + column];
}
