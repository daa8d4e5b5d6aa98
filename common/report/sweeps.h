/* Finds the sweeps in a result: cases that differ in one parameter, which is a number or a shape.
 */
#ifndef TWINBENCH_REPORT_SWEEPS_H
#define TWINBENCH_REPORT_SWEEPS_H

#include "result/result.h"

/* Both are above zero, since they go on logarithmic axes. */
typedef struct {
    double x; /* for a shape, its total */
    Estimate ns;
} Point;

/* One side's headline clock, in the order of x. */
typedef struct {
    const char *name;
    Point *points;
    size_t count;
} Curve;

typedef struct {
    const CaseResult *first; /* its other parameters are those of every case */
    const char *param;
    Curve *curves;
    size_t curve_count;
} Sweep;

typedef struct {
    Sweep *items;
    size_t count;
} Sweeps;

/* A sweep over two parameters gives one for each value of either. */
Sweeps sweeps_find(const Result *result, Arena *arena);

#endif
