/* How far apart two arrays of values are. */
#ifndef TWINBENCH_DIFF_GAPS_H
#define TWINBENCH_DIFF_GAPS_H

#include "model/type.h"

#include <stdint.h>

/* The bytes need no alignment. */
typedef struct {
    const char *values[2];
    const char *earlier[2]; /* if set, only values that changed on either side count */
    Scalar scalars[2];      /* the same, unless both are real */
    size_t count;
    bool is_guess; /* no source tells the type */
} Arrays;

/* Over the length that both have. One known type stands for both. With none, it is float or double
 * if all that differs looks like those, and otherwise bytes. */
Arrays arrays_of(const char *const values[2], const uint64_t sizes[2], const Scalar scalars[2]);

/* A gap is relative to the larger value, or to the mean size of the values that differ if that is
 * more: a sum that cancels keeps the error of its terms. Unequal integers have a gap of 1. */
typedef struct {
    double largest;
    double scale;         /* that mean */
    size_t beyond, first; /* how many gaps are larger than was allowed, and the first */
    double cancelled; /* the widest distance that cancellation explains, which is not `beyond` */
} Gap;

Gap arrays_gap(const Arrays *arrays, double allowed);

/* Overwrites `first`, a copy of the first's values, with each of the second's that is further from
 * it than was allowed. Both have one type. */
void arrays_take_differing(const Arrays *arrays, double allowed, char *first);

/* A small share of the values' usual size: the least that a gap is relative to. */
double arrays_least_scale(const Arrays *arrays);

/* The narrower of the two types. */
Scalar arrays_scalar(const Arrays *arrays);

/* The gap that rounding in one launch may leave; `rtol`, if that is above 0; 0 for an integer. */
double rounding_allowed(Scalar scalar, double rtol);

/* The same for a launch's outputs; but a tenth of the default where many unlike values are off by
 * that much, all the same way. Rounding errs both ways, and a wrong constant does not. */
double outputs_allowed(const Arrays *arrays, double rtol);

double value_at(Scalar scalar, const char *values, size_t index);

/* Whether four bytes are more likely a float than an integer. */
bool looks_like_float(const char *bytes);

/* From 0 to 1: how many of a sample of the values are nearly equal, whatever their type. Zeros on
 * both sides tell nothing, and if there is nothing else it is LIKENESS_OF_ZEROS. */
#define LIKENESS_OF_ZEROS 0.25
#define ALIKE 0.8 /* a likeness that is no accident */
double likeness(const char *a, const char *b, uint64_t size);

#endif
