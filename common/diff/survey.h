/* What the files behind arrays_gap share: one field of two arrays, surveyed lane by lane. */
#ifndef TWINBENCH_DIFF_SURVEY_H
#define TWINBENCH_DIFF_SURVEY_H

#include "diff/gaps.h"
#include "rules/slope.h"

enum { MOST_LANES = 16, SURVEY_GRAIN = 1 << 16 }; /* the second is what one thread takes at once */

enum { INPUT_EPSILONS = 16 }; /* of the largest input, are what a short cancellation may leave */

typedef enum { OF_CHANGE, OF_VALUE, FAINTLY_OF_VALUE, BASIS_COUNT } Basis;

/* Totals over the unequal values of one lane. */
typedef struct {
    size_t unequal, outside;      /* the second are beyond the tolerance */
    size_t steep[BASIS_COUNT][2]; /* those below the first's, and above it, as seen from the base */
    size_t sized;                 /* pairs of finite values that are not zero, and of these: */
    double sizes, exponents;      /* the sums for the smaller of each */
    size_t coarse;                /* values within the tolerance whose gap is many last places */
    double coarse_gaps;
    double largest, widest; /* the relative gap within the tolerance, and the absolute of any */
    bool has_subnormals, has_tiny; /* see Gap */
} Lane;

typedef struct {
    const Arrays *arrays;
    Column now[2], earlier[2];
    Scalar scalar;
    bool is_wide_integer; /* which may be a sum in fixed point */
    size_t length, lane_count;
    Bounds bounds;
    Steepness steepness;
    Lane lanes[MOST_LANES];
    size_t unequal, outside; /* in all lanes */
} Survey;

void survey_take(Survey *survey, const Arrays *arrays, double allowed);

/* Reads a pair of values. False if they are equal, or if neither launch changed its own. */
bool survey_pair(const Survey *survey, size_t index, NumberPair *pair);

/* A value of an array that is laid out as the first's. */
double survey_read(const Survey *survey, const char *bytes, size_t index);

/* What both held before the launch; NAN if that is unknown, is poison, or was not the same. */
double survey_earlier(const Survey *survey, size_t index);

/* The gap as a fraction of the value or of its change, if it is steep; otherwise 0. */
double survey_slope(const Survey *survey, size_t index, NumberPair pair, Basis basis);

/* slope.c: if a lane has a slope that rounding does not explain, makes its values `beyond`. */
void slope_find(const Survey *survey, Gap *gap);

/* nudge.c: whether the trial also moves whole numbers, which may be flags or indices. */
bool trial_moves_whole_numbers(unsigned trial);

#endif
