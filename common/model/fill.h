/* A buffer's contents, described so that they are made only when needed, and always the same. */
#ifndef TWINBENCH_MODEL_FILL_H
#define TWINBENCH_MODEL_FILL_H

#include "model/formula.h"
#include "rules/fill.h"

typedef struct Fill {
    enum {
        FILL_NONE,
        FILL_ZERO,
        FILL_CONSTANT,
        FILL_RAMP,
        FILL_RANDOM,
        FILL_FILE,
        FILL_FORMULA,
        FILL_FIELDS,
        FILL_MEMORY
    } kind;
    long double low, high; /* the constant is `low`; long double holds any 64-bit integer */
    uint64_t seed;         /* FILL_RANDOM: from low up to, but not including, high */
    const char *path;      /* FILL_FILE: raw bytes, or NumPy's .npy */
    const void *bytes; /* FILL_MEMORY: the whole buffer as it is stored; borrowed, and unaligned */
    const Formula *formula;
    const struct Fill *fields; /* FILL_FIELDS: one for each field of the buffer's type */
    Scalar made_as; /* it is made in this type and then converted, unless that is SCALAR_UNKNOWN */
} Fill;

static inline Fill fill_of_bytes(const void *bytes)
{
    return (Fill){FILL_MEMORY, .bytes = bytes};
}

/* The part of a buffer's fill that is for one of its fields. */
static inline const Fill *fill_of_field(const Fill *fill, size_t index)
{
    return fill->kind == FILL_FIELDS ? &fill->fields[index] : fill;
}

/* Returns true if the fill needs only arithmetic to give values of that type, so that a device can
 * make it. */
bool fill_recipe(const Fill *fill, Scalar scalar, Recipe *recipe);

/* Writes scalars number `first` to `first + count - 1` of the fill. A vector's lanes count as
 * scalars. Only a file or a formula can fail. FILL_NONE writes zeros, and FILL_FIELDS is for
 * side_input. */
Status fill_make(const Fill *fill, Scalar scalar, size_t first, size_t count, void *values,
                 Error *error);

/* How many scalars a data file holds. STATUS_USAGE if it cannot be read as that type. */
Status fill_file_count(const char *path, Scalar scalar, size_t *count, Error *error);

/* STATUS_USAGE unless the data file holds exactly `count` elements of the type. */
Status fill_file_check(const char *path, Type type, size_t count, Error *error);

#endif
