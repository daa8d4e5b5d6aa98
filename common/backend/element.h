/* The types of a buffer's elements and a kernel's arguments. */
#ifndef TWINBENCH_BASE_ELEMENT_H
#define TWINBENCH_BASE_ELEMENT_H

#include "base/text.h"

typedef enum {
    SCALAR_UNKNOWN, /* a struct, or a type that the compiler did not name: opaque bytes */
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_SHORT,
    SCALAR_USHORT,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE
} Scalar;

/* float4 is four lanes of SCALAR_FLOAT. */
typedef struct {
    Scalar scalar;
    unsigned lanes;
} ElementType;

size_t scalar_size(Scalar scalar); /* 1 for SCALAR_UNKNOWN */
bool scalar_is_real(Scalar scalar);
size_t element_size(ElementType type);
Label element_name(ElementType type); /* as OpenCL C spells it */

/* `float`, `uint4`, `unsigned int`, `uint32_t` and the like. STATUS_USAGE suggests a near name. */
Status element_parse(const char *name, ElementType *type, Error *error);

/* A long double holds any scalar exactly. Opaque bytes count as uchar. */
long double scalar_least(Scalar scalar);
long double scalar_most(Scalar scalar);
long double scalar_read(Scalar scalar, const void *values, size_t index);

/* The value must be in range, or for a real type not finite. */
void scalar_write(Scalar scalar, void *values, size_t index, long double value);

/* The nearest value of a real type, or infinity. */
long double scalar_round(Scalar scalar, long double value);

/* Reals are rounded, and integers wrap. A real must be in range to become an integer. */
void scalars_convert(Scalar from, const void *values, Scalar to, void *converted, size_t count);

/* The fewest digits that tell the value from its neighbours in the type. */
Label scalar_format(Scalar scalar, long double value);

#endif
