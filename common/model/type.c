#include "model/type.h"

#include "base/phrase.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SIGN_OF_16_BITS = 0x8000, MOST_ALIASES = 7 };

static const struct {
    const char *name;
    long double least, most;
    int fraction_bits, least_exponent; /* of a real */
} SCALARS[] = {
    [SCALAR_UNKNOWN] = {"bytes", .least = 0, .most = UINT8_MAX},
    [SCALAR_CHAR] = {"char", .least = INT8_MIN, .most = INT8_MAX},
    [SCALAR_UCHAR] = {"uchar", .least = 0, .most = UINT8_MAX},
    [SCALAR_SHORT] = {"short", .least = INT16_MIN, .most = INT16_MAX},
    [SCALAR_USHORT] = {"ushort", .least = 0, .most = UINT16_MAX},
    [SCALAR_INT] = {"int", .least = INT32_MIN, .most = INT32_MAX},
    [SCALAR_UINT] = {"uint", .least = 0, .most = UINT32_MAX},
    [SCALAR_LONG] = {"long", .least = INT64_MIN, .most = INT64_MAX},
    [SCALAR_ULONG] = {"ulong", .least = 0, .most = UINT64_MAX},
    [SCALAR_HALF] = {"half", -65504, 65504, 10, -14},
    [SCALAR_FLOAT] = {"float", -FLT_MAX, FLT_MAX, 23, -126},
    [SCALAR_DOUBLE] = {"double", -DBL_MAX, DBL_MAX, 52, -1022},
    [SCALAR_BFLOAT16] = {"bfloat16", -0x1.fep127, 0x1.fep127, 7, -126},
};

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

/* What C and CUDA call the same types on 64-bit Linux. */
static const char *const ALIASES[SCALAR_COUNT][MOST_ALIASES] = {
    [SCALAR_CHAR] = {"int8_t", "signed char"},
    [SCALAR_UCHAR] = {"uint8_t", "unsigned char", "bool"},
    [SCALAR_SHORT] = {"int16_t", "short int", "signed short"},
    [SCALAR_USHORT] = {"uint16_t", "unsigned short", "unsigned short int"},
    [SCALAR_INT] = {"int32_t", "signed", "signed int"},
    [SCALAR_UINT] = {"uint32_t", "unsigned", "unsigned int"},
    [SCALAR_LONG] = {"int64_t", "long int", "long long", "long long int", "longlong", "ptrdiff_t"},
    [SCALAR_ULONG] = {"uint64_t", "unsigned long", "unsigned long int", "unsigned long long",
                      "unsigned long long int", "ulonglong", "size_t"},
    [SCALAR_HALF] = {"__half"},
    [SCALAR_BFLOAT16] = {"__nv_bfloat16", "nv_bfloat16"},
};

bool scalar_is_real(Scalar scalar)
{
    return SCALARS[scalar].fraction_bits > 0;
}

double scalar_epsilon(Scalar scalar)
{
    return ldexp(1, -SCALARS[scalar].fraction_bits);
}

double scalar_least_normal(Scalar scalar)
{
    return ldexp(1, SCALARS[scalar].least_exponent);
}

bool scalars_stored_alike(Scalar a, Scalar b)
{
    if (scalar_is_real(a) && scalar_is_real(b))
        return a == b;
    return scalar_size(a) == scalar_size(b) &&
           (scalar_is_real(a) == scalar_is_real(b) || scalar_size(a) == sizeof(short));
}

Scalar scalar_common(Scalar a, Scalar b)
{
    if (a == SCALAR_UNKNOWN || b == SCALAR_UNKNOWN)
        return SCALAR_UNKNOWN;
    if (a != b && !scalar_is_real(a) && !scalar_is_real(b))
        return SCALAR_LONG;
    return SCALARS[a].fraction_bits < SCALARS[b].fraction_bits ? a : b;
}

long double scalar_least(Scalar scalar)
{
    return SCALARS[scalar].least;
}

long double scalar_most(Scalar scalar)
{
    return SCALARS[scalar].most;
}

size_t type_size(Type type)
{
    return type.size ? type.size : scalar_size(type.scalar) * (type.lanes ? type.lanes : 1);
}

Field type_field(Type type, size_t index)
{
    if (type.field_count)
        return type.fields[index];
    size_t lanes = type.scalar == SCALAR_UNKNOWN ? type_size(type) : type.lanes;
    return (Field){"", {type.scalar, lanes ? (unsigned)lanes : 1, .declared = type.declared}, NULL};
}

bool type_is_plain(Type type)
{
    return !type.field_count && type_size(type) == type_size(type_field(type, 0).type);
}

Label type_name(Type type)
{
    if (type.kind == TYPE_STRUCT && type.name)
        return label_printf("%s", type.name);
    const char *name = SCALARS[type.scalar].name;
    return type.lanes > 1 ? label_printf("%s%u", name, type.lanes) : label_printf("%s", name);
}

static Label with_single_spaces(const char *name)
{
    Label tidy = {""};
    size_t length = 0;
    for (const char *at = skip_spaces(name); *at && length + 1 < sizeof tidy.text;) {
        const char *next = skip_spaces(at);
        if (next == at)
            tidy.text[length++] = *next++;
        else if (*next)
            tidy.text[length++] = ' ';
        at = next;
    }
    return tidy;
}

/* The lanes that follow `stem` in `name`: 1 for the stem alone, and 0 if it is another name. */
static unsigned lanes_after(const char *name, const char *stem)
{
    static const unsigned LANES[] = {2, 3, 4, 8, 16};
    if (strncmp(name, stem, strlen(stem)) != 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(LANES); i++)
        if (strcmp(name + strlen(stem), label_printf("%u", LANES[i]).text) == 0)
            return LANES[i];
    return name[strlen(stem)] ? 0 : 1;
}

Status type_parse(const char *name, Type *type, Error *error)
{
    Label tidy = with_single_spaces(name);
    const char *known[COUNT_OF(SCALARS)];
    for (Scalar scalar = 0; scalar < SCALAR_COUNT; scalar++) {
        unsigned lanes = lanes_after(tidy.text, known[scalar] = SCALARS[scalar].name);
        for (size_t i = 0; !lanes && i < MOST_ALIASES && ALIASES[scalar][i]; i++)
            lanes = lanes_after(tidy.text, ALIASES[scalar][i]);
        if (lanes == 1 || (lanes && scalar != SCALAR_UNKNOWN)) {
            *type = type_of(scalar, lanes);
            return STATUS_OK;
        }
    }
    unknown_name(error, "type", tidy.text, known, COUNT_OF(known));
    return STATUS_USAGE;
}

/* The two 16-bit reals, which not every C compiler has. They differ in their fraction's width. */
static unsigned real16_infinity(Scalar scalar)
{
    return SIGN_OF_16_BITS - (1U << SCALARS[scalar].fraction_bits);
}

static double real16_value(Scalar scalar, uint16_t bits)
{
    int fraction_bits = SCALARS[scalar].fraction_bits;
    unsigned size = bits & (SIGN_OF_16_BITS - 1U), exponent = size >> fraction_bits;
    unsigned above_least = exponent ? exponent - 1 : 0; /* a subnormal has the least exponent too */
    double value = ldexp(size - (above_least << fraction_bits),
                         (int)above_least + SCALARS[scalar].least_exponent - fraction_bits);
    if (size >= real16_infinity(scalar))
        value = size == real16_infinity(scalar) ? INFINITY : NAN;
    return bits & SIGN_OF_16_BITS ? -value : value;
}

/* Rounds to the nearest, and ties to even. A fraction that rounds up carries into the exponent. */
static uint16_t real16_bits(Scalar scalar, double value)
{
    int fraction_bits = SCALARS[scalar].fraction_bits;
    long infinity = real16_infinity(scalar);
    if (isnan(value))
        return (uint16_t)(infinity | 1 << (fraction_bits - 1));
    double size = fmin(fabs(value), 2 * (double)scalar_most(scalar));
    int exponent = ilogb(fmax(size, scalar_least_normal(scalar)));
    long bits = lrint(ldexp(size, fraction_bits - exponent)) +
                ((exponent - SCALARS[scalar].least_exponent) << fraction_bits);
    return (uint16_t)((bits < infinity ? bits : infinity) | (signbit(value) ? SIGN_OF_16_BITS : 0));
}

long double scalar_round(Scalar scalar, long double value)
{
    if (scalar == SCALAR_HALF || scalar == SCALAR_BFLOAT16)
        return real16_value(scalar, real16_bits(scalar, (double)value));
    return scalar == SCALAR_FLOAT ? (float)value : (double)value;
}

/* A value's bytes. The low ones come first, so a narrow integer lies at the start of `bits`. */
typedef union {
    uint64_t bits;
    float single;
    double twice;
} Stored;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");

long double scalar_read(Scalar scalar, const void *values, size_t index)
{
    Stored stored = {0};
    memcpy(&stored, (const char *)values + index * scalar_size(scalar), scalar_size(scalar));
    if (scalar == SCALAR_FLOAT || scalar == SCALAR_DOUBLE)
        return scalar == SCALAR_FLOAT ? stored.single : stored.twice;
    if (scalar_is_real(scalar))
        return real16_value(scalar, (uint16_t)stored.bits);
    bool is_negative = stored.bits > scalar_most(scalar); /* in two's complement */
    return stored.bits + (is_negative ? 2 * scalar_least(scalar) : 0);
}

void scalar_write(Scalar scalar, void *values, size_t index, long double value)
{
    Stored stored;
    if (scalar == SCALAR_FLOAT)
        stored.single = (float)value;
    else if (scalar == SCALAR_DOUBLE)
        stored.twice = (double)value;
    else if (scalar_is_real(scalar))
        stored.bits = real16_bits(scalar, (double)value);
    else
        stored.bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy((char *)values + index * scalar_size(scalar), &stored, scalar_size(scalar));
}

void scalars_convert(Scalar from, const void *values, Scalar to, void *converted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        scalar_write(to, converted, i, scalar_read(from, values, i));
}

Label scalar_format(Scalar scalar, long double value)
{
    if (isnan(value))
        return label_printf("nan");
    if (!scalar_is_real(scalar))
        return label_printf("%.0Lf", value);
    Label label;
    /* Starting from six keeps %g from writing 100 as 1e+02. */
    for (int digits = scalar_size(scalar) == 2 && fabsl(value) < 1000 ? 3 : FLT_DIG;
         digits <= DBL_DECIMAL_DIG; digits++) {
        label = label_printf("%.*Lg", digits, value);
        if (scalar == SCALAR_FLOAT
                ? strtof(label.text, NULL) == (float)value
                : scalar_round(scalar, strtod(label.text, NULL)) == scalar_round(scalar, value))
            break;
    }
    return label;
}
