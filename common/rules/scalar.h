/* The types of numbers, the values that their bits stand for, and where they lie in a buffer. */
#ifndef TWINBENCH_RULES_SCALAR_H
#define TWINBENCH_RULES_SCALAR_H

#include "rules/language.h"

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
    SCALAR_DOUBLE,
    SCALAR_BFLOAT16, /* OpenCL C has no such type, and holds its bits in a ushort */
    SCALAR_COUNT
} Scalar;

RULE bool scalar_is_real(Scalar scalar)
{
    return scalar >= SCALAR_HALF;
}

/* 1 for SCALAR_UNKNOWN. */
RULE size_t scalar_size(Scalar scalar)
{
    if (scalar_is_real(scalar))
        return scalar == SCALAR_FLOAT ? 4 : scalar == SCALAR_DOUBLE ? 8 : 2;
    return scalar <= SCALAR_UCHAR ? 1 : scalar <= SCALAR_USHORT ? 2 : scalar <= SCALAR_UINT ? 4 : 8;
}

/* 0 unless the type is real. */
RULE int scalar_fraction_bits(Scalar scalar)
{
    if (scalar == SCALAR_HALF || scalar == SCALAR_BFLOAT16)
        return scalar == SCALAR_HALF ? 10 : 7;
    return scalar == SCALAR_FLOAT ? 23 : scalar == SCALAR_DOUBLE ? 52 : 0;
}

/* Of the least value that is not subnormal. */
RULE int scalar_least_exponent(Scalar scalar)
{
    return scalar == SCALAR_HALF ? -14 : scalar == SCALAR_DOUBLE ? -1022 : -126;
}

typedef union {
    uint64_t bits64;
    double real64;
} Cast64;

typedef union {
    uint32_t bits32;
    float real32;
} Cast32;

RULE double power_of_two(int exponent)
{
    Cast64 cast = {(uint64_t)(exponent + 1023) << 52};
    return cast.real64;
}

/* The two 16-bit reals, which not every compiler has. They differ in their fraction's width. */
enum { SIGN_OF_16_BITS = 0x8000 };

RULE int real16_fraction_bits(Scalar scalar)
{
    return scalar_fraction_bits(scalar == SCALAR_HALF ? SCALAR_HALF : SCALAR_BFLOAT16);
}

RULE double real16_value(Scalar scalar, uint32_t bits)
{
    int fraction_bits = real16_fraction_bits(scalar);
    uint32_t size = bits & (SIGN_OF_16_BITS - 1U), exponent = size >> fraction_bits;
    uint32_t infinity = SIGN_OF_16_BITS - (1U << fraction_bits);
    uint32_t above_least = exponent ? exponent - 1 : 0; /* a subnormal has the least exponent too */
    double value = (size - (above_least << fraction_bits)) *
                   power_of_two((int)above_least + scalar_least_exponent(scalar) - fraction_bits);
    if (size >= infinity)
        value = size == infinity ? INFINITY : NAN;
    return bits & SIGN_OF_16_BITS ? -value : value;
}

/* Rounds to the nearest, and ties to even. A fraction that rounds up carries into the exponent. */
RULE uint32_t real16_bits(Scalar scalar, double value)
{
    int fraction_bits = real16_fraction_bits(scalar), least = scalar_least_exponent(scalar);
    uint32_t infinity = SIGN_OF_16_BITS - (1U << fraction_bits);
    Cast64 cast;
    cast.real64 = value;
    uint32_t sign = (uint32_t)(cast.bits64 >> 48) & SIGN_OF_16_BITS;
    int exponent = (int)(cast.bits64 >> 52 & 0x7ff) - 1023;
    if (exponent > 1 - least)
        return isnan(value) ? infinity | 1U << (fraction_bits - 1) : infinity | sign;
    exponent = exponent < least ? least : exponent;
    /* From 2^52 on a double has no fraction, so the sum is rounded to a whole number. */
    cast.real64 = fabs(value) * power_of_two(fraction_bits - exponent) + 0x1p52;
    return ((uint32_t)cast.bits64 + ((uint32_t)(exponent - least) << fraction_bits)) | sign;
}

RULE bool integer_is_negative(Scalar scalar, uint64_t bits)
{
    bool is_signed = (scalar - SCALAR_CHAR) % 2 == 0; /* each is listed before its unsigned type */
    return is_signed && bits >> (8 * scalar_size(scalar) - 1);
}

/* As 64 bits, in two's complement. */
RULE uint64_t integer_widen(Scalar scalar, uint64_t bits)
{
    uint64_t ones = ~(uint64_t)0;
    return integer_is_negative(scalar, bits) ? bits | ones << (8 * scalar_size(scalar) - 1) : bits;
}

/* Exact, except for an integer beyond 2^53. */
RULE double bits_value(Scalar scalar, uint64_t bits)
{
    Cast32 narrow = {(uint32_t)bits};
    Cast64 wide = {bits};
    if (scalar == SCALAR_FLOAT || scalar == SCALAR_DOUBLE)
        return scalar == SCALAR_FLOAT ? narrow.real32 : wide.real64;
    if (scalar_is_real(scalar))
        return real16_value(scalar, (uint32_t)bits);
    return integer_is_negative(scalar, bits) ? -(double)(0 - integer_widen(scalar, bits))
                                             : (double)bits;
}

/* The nearest value of a real type, or infinity. */
RULE uint64_t real_bits(Scalar scalar, double value)
{
    Cast32 narrow;
    Cast64 wide;
    narrow.real32 = (float)value;
    wide.real64 = value;
    if (scalar == SCALAR_FLOAT || scalar == SCALAR_DOUBLE)
        return scalar == SCALAR_FLOAT ? narrow.bits32 : wide.bits64;
    return real16_bits(scalar, value);
}

/* One field's values in an array of elements, numbered lane after lane. It borrows the bytes. */
typedef struct {
    GLOBAL const char *bytes;
    Scalar scalar;
    size_t lanes, stride; /* the values in one element, and its size */
    GLOBAL const size_t
        *offsets;      /* of each lane in its element; or NULL where they lie end to end */
    bool is_packed;    /* all of its values lie end to end */
    bool is_unaligned; /* which only a device needs to know */
} Column;

RULE size_t column_offset(const Column *column, size_t index)
{
    if (column->is_packed)
        return index * scalar_size(column->scalar);
    size_t element = column->lanes == 1 ? index : index / column->lanes;
    size_t lane = index - element * column->lanes;
    return element * column->stride +
           (column->offsets ? column->offsets[lane] : lane * scalar_size(column->scalar));
}

RULE GLOBAL const char *column_address(const Column *column, size_t index)
{
    return column->bytes + column_offset(column, index);
}

RULE uint64_t column_bits(const Column *column, size_t index)
{
    return bits_load(column_address(column, index), scalar_size(column->scalar),
                     column->is_unaligned);
}

#endif
