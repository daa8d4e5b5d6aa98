#include "model/type.h"

#include "base/phrase.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ALIASES = 7 };

static const struct {
    const char *name;
    long double least, most;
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
    [SCALAR_HALF] = {"half", -65504, 65504},
    [SCALAR_FLOAT] = {"float", -FLT_MAX, FLT_MAX},
    [SCALAR_DOUBLE] = {"double", -DBL_MAX, DBL_MAX},
    [SCALAR_BFLOAT16] = {"bfloat16", -0x1.fep127, 0x1.fep127},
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

double scalar_epsilon(Scalar scalar)
{
    return power_of_two(-scalar_fraction_bits(scalar));
}

double scalar_least_normal(Scalar scalar)
{
    return power_of_two(scalar_least_exponent(scalar));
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
    return scalar_fraction_bits(a) < scalar_fraction_bits(b) ? a : b;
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
    TypeKind kind = type.kind == TYPE_POINTER ? TYPE_POINTER : TYPE_NUMBER;
    return (Field){
        "", {type.scalar, lanes ? (unsigned)lanes : 1, kind, .declared = type.declared}, NULL};
}

bool type_has_pointers(Type type)
{
    bool has = type.kind == TYPE_POINTER;
    for (size_t i = 0; i < type.field_count; i++)
        has |= type.fields[i].type.kind == TYPE_POINTER;
    return has;
}

bool type_is_plain(Type type)
{
    return !type.field_count && type_size(type) == type_size(type_field(type, 0).type);
}

Label type_name(Type type)
{
    if (type.kind == TYPE_STRUCT && type.name)
        return label_printf("%s", type.name);
    if (type.kind == TYPE_POINTER && type.scalar == SCALAR_ULONG)
        return label_printf("pointer");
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

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");

/* A float is rounded once, and not by way of a double. */
static uint64_t scalar_bits(Scalar scalar, long double value)
{
    if (scalar_is_real(scalar))
        return real_bits(scalar, scalar == SCALAR_FLOAT ? (float)value : (double)value);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

long double scalar_round(Scalar scalar, long double value)
{
    return scalar_is_real(scalar) ? bits_value(scalar, scalar_bits(scalar, value)) : (double)value;
}

long double scalar_read(Scalar scalar, const void *values, size_t index)
{
    size_t size = scalar_size(scalar);
    uint64_t bits = bits_load((const char *)values + index * size, size, false);
    if (scalar_is_real(scalar))
        return bits_value(scalar, bits);
    return integer_is_negative(scalar, bits) ? (long double)(int64_t)integer_widen(scalar, bits)
                                             : (long double)bits;
}

void scalar_write(Scalar scalar, void *values, size_t index, long double value)
{
    size_t size = scalar_size(scalar);
    bits_store((char *)values + index * size, size, false, scalar_bits(scalar, value));
}

void scalars_convert(Scalar from, const void *values, Scalar to, void *converted, size_t count)
{
    size_t from_size = scalar_size(from), to_size = scalar_size(to);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = bits_load((const char *)values + i * from_size, from_size, false);
        if (scalar_is_real(from) != scalar_is_real(to))
            bits = scalar_bits(to, scalar_read(from, values, i));
        else
            bits = scalar_is_real(to) ? real_bits(to, bits_value(from, bits))
                                      : integer_widen(from, bits);
        bits_store((char *)converted + i * to_size, to_size, false, bits);
    }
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
