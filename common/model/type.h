/* The types of a buffer's elements and a kernel's arguments. */
#ifndef TWINBENCH_MODEL_TYPE_H
#define TWINBENCH_MODEL_TYPE_H

#include "base/text.h"
#include "rules/scalar.h"

typedef enum {
    TYPE_NUMBER, /* a scalar or a vector; with SCALAR_UNKNOWN, a type that nothing tells */
    TYPE_STRUCT,
    TYPE_POINTER, /* an address inside a struct or a buffer */
    TYPE_IMAGE    /* an image, a texture, a sampler or another handle */
} TypeKind;

/* A type as one compiler lays it out. float4 is four lanes of SCALAR_FLOAT. Its pointers are into
 * the arena of whoever made it. */
typedef struct {
    Scalar scalar;
    unsigned lanes;
    TypeKind kind;
    const char *name;       /* of a struct; or NULL */
    size_t size, alignment; /* with padding; 0 where the lanes lie end to end */
    const struct Field *fields;
    size_t field_count;
    bool is_fixed;   /* a case gave its offsets, so they are the same on every side */
    Scalar declared; /* where a case's side changed `scalar`: what it was; or SCALAR_UNKNOWN */
} Type;

/* The values that one member has in a struct, through any nested structs and arrays. */
typedef struct Field {
    const char *name;      /* the path to it, as in cells.mass */
    Type type;             /* its lanes are those values */
    const size_t *offsets; /* of each, in the struct */
} Field;

static inline Type type_of(Scalar scalar, unsigned lanes)
{
    return (Type){.scalar = scalar, .lanes = lanes};
}

size_t type_size(Type type); /* with padding */
Label type_name(Type type);  /* a struct's own, or as OpenCL C spells it */

/* `float`, `uint4`, `unsigned int`, `uint32_t` and the like. STATUS_USAGE suggests a near name. */
Status type_parse(const char *name, Type *type, Error *error);

/* A number that is not a struct counts as its own only field, which has no name or offsets. */
static inline size_t type_field_count(Type type)
{
    return type.field_count ? type.field_count : 1;
}

Field type_field(Type type, size_t index);

static inline size_t field_offset(Field field, size_t lane)
{
    return field.offsets ? field.offsets[lane] : lane * scalar_size(field.type.scalar);
}

/* An address, as a case declares one. */
static inline Type type_pointer(void)
{
    return (Type){SCALAR_ULONG, 1, TYPE_POINTER, .alignment = sizeof(uint64_t)};
}

bool type_has_pointers(Type type);

/* Whether it is one or more numbers of one kind, with no padding. */
bool type_is_plain(Type type);

/* Of a real type: the step from 1 to the next value, and the least value that is not subnormal. */
double scalar_epsilon(Scalar scalar);
double scalar_least_normal(Scalar scalar);

/* Whether a value of one type can be passed as the other. Signed and unsigned integers of one size
 * can, as in C; and many kernels hold the bits of a half or a bfloat16 in a short. */
bool scalars_stored_alike(Scalar a, Scalar b);

/* The type in which two can be compared: the real with fewer digits, or for integers a long. */
Scalar scalar_common(Scalar a, Scalar b);

/* A long double holds any scalar exactly. Opaque bytes count as uchar. Values in memory need no
 * alignment. */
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
