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

Estimate estimate_of_time(Estimate ns, double resolution_ns)
{
    ns = estimate_widen(ns, resolution_ns);
    ns.low = fmax(ns.low, fmin(ns.median, 0));
    return ns;
}

void series_estimate(Series *series, double resolution_ns)
{
    series->present = series->count > 0;
    series->ns =
        estimate_of_time(estimate_median(series->samples_ns, series->count), resolution_ns);
}
