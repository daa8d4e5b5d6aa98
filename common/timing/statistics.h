/* Medians and their 95% intervals. Everything here is a pure function, whose answer is not a
 * number if there is no memory to work it out in. */
#ifndef TWINBENCH_TIMING_STATISTICS_H
#define TWINBENCH_TIMING_STATISTICS_H

#include <stddef.h>

typedef struct {
    double median, low, high;
} Estimate;

/* With fewer values than this, no two of them enclose the median 95% of the time. */
enum { FEWEST_FOR_RANKS = 6 };

/* In ascending order, or NULL. The caller frees it. */
double *sorted_copy(const double *values, size_t count);

double median_of(const double *values, size_t count);

/* The median of values in the order that they were taken. The interval assumes no distribution
 * (from FEWEST_FOR_RANKS values up), and allows for slow drift in a long series. One value gives
 * an interval of no width, which means that there is none. */
Estimate estimate_median(const double *values, size_t count);

/* The same, as one of so many intervals that must all hold together 95% of the time. */
Estimate estimate_median_among(const double *values, size_t count, size_t intervals);

/* The same for blocks' means or ratios, which are close to symmetric. A short series gets the
 * median of the means of all its pairs (Hodges and Lehmann), which is as sure from a third fewer
 * values. */
Estimate estimate_blocks(const double *values, size_t count, size_t intervals);

Estimate estimate_exact(double value);

/* The longer arm of the interval. */
double estimate_doubt(Estimate estimate);

/* Makes each arm at least `doubt` long. */
Estimate estimate_widen(Estimate estimate, double doubt);

/* Lengthens each arm for a further, independent doubt. */
Estimate estimate_allow(Estimate estimate, double doubt);

/* Of independent estimates. A ratio needs medians above zero. */
Estimate estimate_sum(Estimate a, Estimate b);
Estimate estimate_difference(Estimate a, Estimate b); /* a - b */
Estimate estimate_ratio(Estimate a, Estimate b);      /* a / b */

Estimate estimate_scale(Estimate estimate, double factor); /* factor >= 0 */

#endif
