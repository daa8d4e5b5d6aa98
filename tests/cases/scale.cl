kernel void scale(global float *x, int n)
{
    int i = get_global_id(0);
    if (i < n)
        x[i] *= 1.5f;
}
