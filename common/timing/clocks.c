#include "timing/clocks.h"

#include <math.h>
#include <stdlib.h>

Status series_add(Series *series, double ns, Error *error)
{
    size_t count = series->count;
    if (!(count & (count - 1))) { /* the capacity is the next power of two */
        double *grown = realloc(series->samples_ns, (count ? 2 * count : 1) * sizeof ns);
        if (!grown)
            return out_of_memory(error);
        series->samples_ns = grown;
    }
    series->samples_ns[series->count++] = ns;
    return STATUS_OK;
}

void series_estimate(Series *series, double resolution_ns)
{
    series->present = series->count > 0;
    series->ns = estimate_widen(estimate_median(series->samples_ns, series->count), resolution_ns);
    series->ns.low = fmax(series->ns.low, fmin(series->ns.median, 0)); /* no time is negative */
}
