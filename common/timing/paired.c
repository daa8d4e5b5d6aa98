#include "timing/paired.h"

#include <math.h>
#include <stdlib.h>

/* Two noisy samples leave a ratio all but unbounded, yet it must be a number that can be saved. */
static const double LARGEST_RATIO = 1e15;

/* Noise can make a slope negative. Such a block still ranks at the right end. */
static double positive_sum(const double *ns, size_t count, double added_ns)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ns[i] + added_ns;
    return fmax(sum, 1);
}

Estimate paired_ratio(const double *first_ns, const double *second_ns, size_t count,
                      const double added_ns[2], size_t ratios, bool on_cpu)
{
    /* One block would give no interval, so its halves stand in. */
    size_t size = count >= (size_t)2 * SAMPLES_IN_BLOCK ? SAMPLES_IN_BLOCK : 1;
    size_t blocks = count / size;
    double *logs = malloc(blocks * sizeof *logs);
    if (!logs)
        return estimate_exact(NAN);
    for (size_t i = 0; i < blocks; i++)
        logs[i] = log(positive_sum(second_ns + i * size, size, added_ns[1]) /
                      positive_sum(first_ns + i * size, size, added_ns[0]));
    Estimate estimate = (on_cpu ? estimate_median_among : estimate_blocks)(logs, blocks, ratios);
    free(logs);
    return (Estimate){exp(estimate.median), exp(estimate.low),
                      fmin(exp(estimate.high), LARGEST_RATIO)};
}

Estimate time_in_blocks(const double *samples_ns, size_t count, size_t size)
{
    size_t blocks = count / size;
    double *means = calloc(blocks, sizeof *means);
    if (!means)
        return estimate_exact(NAN);
    for (size_t i = 0; i < blocks * size; i++)
        means[i / size] += samples_ns[i] / (double)size;
    Estimate estimate = estimate_blocks(means, blocks, 1);
    free(means);
    return estimate;
}
