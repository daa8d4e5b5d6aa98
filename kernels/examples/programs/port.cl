/* Each cell takes the heat of another, far along the ring. */
kernel void stir(global const float *heat, global float *stirred, uint cells)
{
    uint i = get_global_id(0), from = i;
    for (int turn = 0; turn < 200; turn++)
        from = (from ^ (from >> 3) ^ turn) % cells;
    stirred[i] = heat[from];
}

/* Each cell cools towards 16 degrees. */
kernel void cool(global const float *stirred, global float *heat)
{
    uint i = get_global_id(0);
    float t = stirred[i];
    for (int tick = 0; tick < 300; tick++)
        t = t * 0.998046875 + 0.03125;
    heat[i] = t;
}
