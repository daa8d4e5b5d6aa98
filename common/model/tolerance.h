/* How far two values may be apart, and their comparison in host memory. Case files and recordings
 * both use them. The rule itself is in rules/compare.h. */
#ifndef TWINBENCH_MODEL_TOLERANCE_H
#define TWINBENCH_MODEL_TOLERANCE_H

#include "model/type.h"
#include "rules/compare.h"

#include <string.h>

/* The bounds of one output or field, as in cells.mass. */
typedef struct {
    const char *name;
    double rtol, atol;
} OwnBounds;

/* Zeroed, it asks for equal values. Values of an unknown type must always have equal bytes. */
typedef struct {
    double rtol, atol;
    enum {
        RTOL_GIVEN,        /* `rtol`, for every type */
        RTOL_CASE_DEFAULT, /* each real type's default in a case file */
        RTOL_ROUNDING      /* each real type's rounding_rtol */
    } rtol_from;
    bool applies_to_integers; /* or else they must be equal */
    bool allow_flush;         /* a gap no larger than a subnormal float or double is none */

    /* For whoever holds the values: the comparison here does not look at these. */
    bool allow_nonfinite;
    bool any_order;       /* elements are sorted before they are compared */
    const OwnBounds *own; /* each replaces `rtol` and `atol` for its field */
    size_t own_count;
} Tolerance;

/* The same tolerance, with the `rtol` and `atol` that hold for one type. */
Tolerance tolerance_for(Tolerance tolerance, Scalar scalar);

/* The same for two columns. Reals of two types are compared in the narrower. */
Bounds bounds_between(const Column *actual, const Column *reference, Tolerance tolerance);

/* The relative gap that rounding in one launch may leave; 0 unless the type is real. */
double rounding_rtol(Scalar scalar);

/* `field` is below type_field_count(type). An unknown type's values are its bytes. */
Column column_of(Type type, size_t field, const void *elements);

static inline long double column_read(const Column *column, size_t index)
{
    return scalar_is_real(column->scalar)
               ? bits_value(column->scalar, column_bits(column, index))
               : scalar_read(column->scalar, column_address(column, index), 0);
}

typedef struct {
    size_t count;        /* of values beyond the tolerance */
    size_t first, worst; /* among those; the worst has the largest absolute gap */

    /* The largest |actual - reference| / (|reference| + atol / rtol) of any value, which is above
     * `rtol` for one beyond the tolerance. It is infinite where no rtol would hold. */
    double largest_relative;
} Differences;

/* Is asked about each pair of unequal values. Returns true to leave that pair out. */
typedef bool Exemption(size_t index, void *context);

/* Compares `count` values. `exempt` may be NULL. */
Differences columns_compare(Column actual, Column reference, size_t count, Tolerance tolerance,
                            Exemption *exempt, void *context);
bool columns_agree_at(const Column *actual, const Column *reference, size_t index,
                      Tolerance tolerance);

#endif
