/* All of heat.ini's sequence, in plain C. */
#include <string.h>

void spread(float *heat, float *next, float *totals, int n, int rounds, int tile)
{
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < n; i++) {
            float left = i > 0 ? heat[i - 1] : (float)round, right = heat[i + 1 < n ? i + 1 : i];
            next[i] = 0.5f * heat[i] + 0.25f * (left + right);
        }
        memcpy(heat, next, (size_t)n * sizeof *heat);
    }
    for (int start = 0; start < n; start += tile) {
        double total = 0;
        for (int i = start; i < start + tile && i < n; i++)
            total += heat[i];
        totals[start / tile] = (float)total;
    }
}
