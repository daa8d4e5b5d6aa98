/* When two values agree, and the statistics of those that do not. */
#ifndef TWINBENCH_RULES_COMPARE_H
#define TWINBENCH_RULES_COMPARE_H

#include "rules/scalar.h"

/* A NaN agrees only with a NaN, and an infinity only with itself. */
RULE bool reals_agree(double actual, double reference, double rtol, double atol)
{
    if (!isfinite(actual) || !isfinite(reference))
        return actual == reference || (isnan(actual) && isnan(reference));
    return fabs(actual - reference) <= atol + rtol * fabs(reference);
}

typedef struct {
    double rtol, atol;
    uint64_t scalar; /* the type in which the values are compared */
} Bounds;

typedef struct {
    double actual, reference;
    double gap;   /* 0 if they are equal, or both NaN; or else infinite if either is not finite */
    bool differs; /* beyond the bounds */
} NumberPair;

RULE double value_in(Scalar common, Scalar own, uint64_t bits)
{
    double value = bits_value(own, bits);
    return own != common && scalar_is_real(common) ? bits_value(common, real_bits(common, value))
                                                   : value;
}

RULE NumberPair pair_read(const Column *actual, const Column *reference, size_t index,
                          Bounds bounds)
{
    uint64_t a = column_bits(actual, index), b = column_bits(reference, index);
    NumberPair pair;
    pair.actual = value_in((Scalar)bounds.scalar, actual->scalar, a);
    pair.reference = value_in((Scalar)bounds.scalar, reference->scalar, b);
    pair.gap = fabs(pair.actual - pair.reference);
    if (scalar_is_real(actual->scalar) || scalar_is_real(reference->scalar)) {
        pair.differs = !reals_agree(pair.actual, pair.reference, bounds.rtol, bounds.atol);
        if (!isfinite(pair.actual) || !isfinite(pair.reference))
            pair.gap = pair.differs ? INFINITY : 0;
        return pair;
    }
    /* A double cannot hold every 64-bit integer, so their gap is taken first. */
    a = integer_widen(actual->scalar, a);
    b = integer_widen(reference->scalar, b);
    if ((pair.actual < 0) == (pair.reference < 0))
        pair.gap = (double)(a > b ? a - b : b - a);
    pair.differs = pair.gap > bounds.atol + bounds.rtol * fabs(pair.reference);
    return pair;
}

/* The statistics of one quantity, over the values that have it. Empty when zeroed. */
typedef struct {
    uint64_t count;
    uint64_t first, worst; /* indices: of the first value, and of the first with the `largest` */
    double least, largest, sum;
    uint64_t total;   /* a hash, or a number of words */
    uint64_t visited; /* indices, which shows a device that has left some out */
} Tally;

RULE Tally tally_merge(Tally a, Tally b)
{
    Tally both = a.count ? a : b;
    if (a.count && b.count) {
        bool b_is_worse = b.largest > a.largest || (b.largest == a.largest && b.worst < a.worst);
        both.count = a.count + b.count;
        both.first = a.first < b.first ? a.first : b.first;
        both.worst = b_is_worse ? b.worst : a.worst;
        both.least = a.least < b.least ? a.least : b.least;
        both.largest = b_is_worse ? b.largest : a.largest;
        both.sum = a.sum + b.sum;
    }
    both.total = a.total + b.total;
    both.visited = a.visited + b.visited;
    return both;
}

/* A NaN counts as infinity. */
RULE Tally tally_add(Tally tally, uint64_t index, double quantity)
{
    double counted = isnan(quantity) ? INFINITY : quantity;
    Tally one = {1, index, index, counted, counted, counted, 0, 0};
    return tally_merge(tally, one);
}

#endif
