#include "timing/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each tail of the interval. It is under 2.5% because sampling stops when the interval is narrow,
 * and an interval that is narrow by luck misses more often than its nominal rate. */
static const double TAIL = 0.018;

/* A long series is also cut into this many runs of neighbours, which are nearly independent. */
enum { BATCHES = 15, FEWEST_BATCHED = 3 * BATCHES };
enum { MOST_PAIRS = FEWEST_BATCHED * (FEWEST_BATCHED - 1) / 2 };

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double *sorted_copy(const double *values, size_t count)
{
    double *sorted = malloc(count * sizeof *sorted);
    if (sorted)
        qsort(memcpy(sorted, values, count * sizeof *sorted), count, sizeof *sorted, ascending);
    return sorted;
}

static double middle(const double *sorted, size_t count)
{
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

double median_of(const double *values, size_t count)
{
    if (count == 0)
        return 0;
    double *sorted = sorted_copy(values, count);
    double median = sorted ? middle(sorted, count) : NAN;
    free(sorted);
    return median;
}

/* How many values may be left out at each end. The number below the true median is binomial. */
static size_t ranks_outside(size_t count, double most_tail)
{
    double log_term = -(double)count * log(2), tail = exp(log_term);
    size_t outside = 0;
    for (;; outside++) {
        log_term += log((double)(count - outside) / (double)(outside + 1));
        tail += exp(log_term);
        if (tail > most_tail)
            return outside;
    }
}

/* The chance that Student's t is within tan(angle) * sqrt(freedom) of zero. */
static double student_within(double angle, size_t freedom)
{
    bool odd = freedom % 2;
    double term = odd ? cos(angle) : 1, sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* Student's interval, for the few values where ranks cannot give one. */
static double student_doubt(const double *values, size_t count, double miss)
{
    double mean = 0, squares = 0, angle = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    for (int bit = 1; bit <= 32; bit++)
        if (student_within(angle + ldexp(M_PI_2, -bit), count - 1) < 1 - miss)
            angle += ldexp(M_PI_2, -bit);
    return tan(angle) * sqrt(squares / (double)count);
}

static Estimate estimate_independent(const double *values, size_t count, double intervals)
{
    double *sorted = sorted_copy(values, count), tail = TAIL / intervals;
    if (!sorted)
        return estimate_exact(NAN);
    size_t outside = ranks_outside(count, tail);
    Estimate estimate = {middle(sorted, count), sorted[outside], sorted[count - 1 - outside]};
    free(sorted);
    return exp2(-(double)count) > tail
               ? estimate_widen(estimate, student_doubt(values, count, 0.05 / intervals))
               : estimate;
}

Estimate estimate_median_among(const double *values, size_t count, size_t intervals)
{
    if (count < 2)
        return estimate_exact(count ? values[0] : 0);
    Estimate estimate = estimate_independent(values, count, (double)intervals);
    if (count < FEWEST_BATCHED)
        return estimate;
    double medians[BATCHES];
    for (size_t i = 0; i < BATCHES; i++) {
        size_t from = i * count / BATCHES, to = (i + 1) * count / BATCHES;
        medians[i] = median_of(values + from, to - from);
    }
    Estimate batched = estimate_independent(medians, BATCHES, (double)intervals);
    return (Estimate){estimate.median, fmin(estimate.low, batched.low),
                      fmax(estimate.high, batched.high)};
}

/* How many of the pairs' means may be left out at each end: Wilcoxon's signed-rank distribution. */
static size_t pairs_outside(size_t count, double most_tail)
{
    double ways[MOST_PAIRS + 1] = {1}; /* to reach each sum with some of the ranks */
    for (size_t rank = 1; rank <= count; rank++)
        for (size_t sum = rank * (rank + 1) / 2; sum >= rank; sum--)
            ways[sum] += ways[sum - rank];
    size_t outside = 0;
    for (double tail = ways[0] + ways[1]; ldexp(tail, -(int)count) <= most_tail;)
        tail += ways[++outside + 1];
    return outside;
}

Estimate estimate_blocks(const double *values, size_t count, size_t intervals)
{
    double tail = TAIL / (double)intervals, means[MOST_PAIRS];
    if (count >= FEWEST_BATCHED || exp2(-(double)count) > tail)
        return estimate_median_among(values, count, intervals);
    size_t pairs = 0, outside = pairs_outside(count, tail);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            means[pairs++] = (values[i] + values[j]) / 2;
    qsort(means, pairs, sizeof *means, ascending);
    return (Estimate){middle(means, pairs), means[outside], means[pairs - 1 - outside]};
}

Estimate estimate_median(const double *values, size_t count)
{
    return estimate_median_among(values, count, 1);
}

Estimate estimate_exact(double value)
{
    return (Estimate){value, value, value};
}

double estimate_doubt(Estimate estimate)
{
    return fmax(estimate.median - estimate.low, estimate.high - estimate.median);
}

Estimate estimate_widen(Estimate estimate, double doubt)
{
    return (Estimate){estimate.median, fmin(estimate.low, estimate.median - doubt),
                      fmax(estimate.high, estimate.median + doubt)};
}

Estimate estimate_sum(Estimate a, Estimate b)
{
    double median = a.median + b.median;
    return (Estimate){median, median - hypot(a.median - a.low, b.median - b.low),
                      median + hypot(a.high - a.median, b.high - b.median)};
}

Estimate estimate_allow(Estimate estimate, double doubt)
{
    return estimate_sum(estimate, (Estimate){0, -doubt, doubt});
}

Estimate estimate_difference(Estimate a, Estimate b)
{
    return estimate_sum(a, (Estimate){-b.median, -b.high, -b.low});
}

static Estimate logarithm(Estimate estimate)
{
    /* An interval that reaches zero leaves the ratio all but unbounded, yet still a number. */
    double least = estimate.median * 1e-6;
    return (Estimate){log(estimate.median), log(fmax(estimate.low, least)), log(estimate.high)};
}

Estimate estimate_ratio(Estimate a, Estimate b)
{
    Estimate logs = estimate_difference(logarithm(a), logarithm(b));
    double ratio = a.median / b.median;
    return (Estimate){ratio, ratio * exp(logs.low - logs.median),
                      ratio * exp(logs.high - logs.median)};
}

Estimate estimate_scale(Estimate estimate, double factor)
{
    return (Estimate){estimate.median * factor, estimate.low * factor, estimate.high * factor};
}
