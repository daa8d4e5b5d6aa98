/* Each value decays towards 1. */
kernel void decay(global const float *x, global float *y)
{
    int i = get_global_id(0);
    float v = x[i];
    for (int round = 0; round < 400; round++)
        v = v * 0.99f + 0.01f;
    y[i] = v;
}

/* The same, with a porter's slip: a literal with no f is a double. */
kernel void decay_ported(global const float *x, global float *y)
{
    int i = get_global_id(0);
    float v = x[i];
    for (int round = 0; round < 400; round++)
        v = v * 0.99 + 0.01;
    y[i] = v;
}
