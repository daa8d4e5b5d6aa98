/* The one rule for when two values agree, and the one comparison that applies it. Case files and
 * recordings both use them. */
#ifndef TWINBENCH_MODEL_TOLERANCE_H
#define TWINBENCH_MODEL_TOLERANCE_H

#include "model/type.h"

#include <math.h>
#include <string.h>

/* The rule. A NaN agrees only with a NaN, and an infinity only with itself. */
static inline bool reals_agree(double actual, double reference, double rtol, double atol)
{
    if (!isfinite(actual) || !isfinite(reference))
        return actual == reference || (isnan(actual) && isnan(reference));
    return fabs(actual - reference) <= atol + rtol * fabs(reference);
}

/* The bounds of one real-valued output or field, as in cells.mass. */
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

/* The relative gap that rounding in one launch may leave; 0 unless the type is real. */
double rounding_rtol(Scalar scalar);

/* One field's values in an array of elements, numbered lane after lane. It borrows the bytes,
 * which need no alignment. */
typedef struct {
    const char *bytes;
    Scalar scalar;
    size_t lanes, stride;  /* the values in one element, and its size */
    const size_t *offsets; /* of each lane in its element; or NULL where they lie end to end */
    bool is_packed;        /* all of its values lie end to end */
} Column;

/* `field` is below type_field_count(type). An unknown type's values are its bytes. */
Column column_of(Type type, size_t field, const void *elements);

static inline size_t column_offset(const Column *column, size_t index)
{
    if (column->is_packed)
        return index * scalar_size(column->scalar);
    size_t lane = index % column->lanes;
    return index / column->lanes * column->stride +
           (column->offsets ? column->offsets[lane] : lane * scalar_size(column->scalar));
}

static inline const char *column_address(const Column *column, size_t index)
{
    return column->bytes + column_offset(column, index);
}

static inline long double column_read(const Column *column, size_t index)
{
    const char *at = column_address(column, index);
    float single;
    double twice;
    if (column->scalar == SCALAR_FLOAT) /* the usual types take no call */
        return *(float *)memcpy(&single, at, sizeof single);
    if (column->scalar == SCALAR_DOUBLE)
        return *(double *)memcpy(&twice, at, sizeof twice);
    return scalar_read(column->scalar, at, 0);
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

/* Compares `count` values. Reals of two types are compared in the narrower, under its tolerance.
 * `exempt` may be NULL. */
Differences columns_compare(Column actual, Column reference, size_t count, Tolerance tolerance,
                            Exemption *exempt, void *context);
bool columns_agree_at(const Column *actual, const Column *reference, size_t index,
                      Tolerance tolerance);

#endif
