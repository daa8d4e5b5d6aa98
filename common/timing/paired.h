/* The ratio of two sides that were sampled in the order A B B A, A B B A, ... */
#ifndef TWINBENCH_TIMING_PAIRED_H
#define TWINBENCH_TIMING_PAIRED_H

#include "timing/statistics.h"

#include <stdbool.h>

enum { SAMPLES_IN_BLOCK = 2 }; /* of each side */

/* The second's time over the first's, from `count` samples of each, two or more. Each block gives
 * one ratio, in which steady drift cancels, and the interval is of those ratios. `added_ns` is
 * added to every sample of each side. It is one of `ratios` that must hold together. A CPU
 * has too many outliers for any estimate but the plain median. */
Estimate paired_ratio(const double *first_ns, const double *second_ns, size_t count,
                      const double added_ns[2], size_t ratios, bool on_cpu);

/* One side's time, from the means of its blocks of `size` samples. There must be one. */
Estimate time_in_blocks(const double *samples_ns, size_t count, size_t size);

#endif
