#include "diff/gaps.h"

#include <string.h>

/* The gap of a number to a NaN or an infinity: that of two numbers is never more. */
static const double WIDEST_GAP = 2;

/* Memory that was never set often reads as a real outside this range, or as a NaN. */
static bool is_everyday(double value)
{
    return value == 0 || (fabs(value) > 1e-20 && fabs(value) < 1e20);
}

static bool types_match(Type a, Type b, bool any_precision)
{
    bool match = a.field_count == b.field_count && (any_precision || type_size(a) == type_size(b));
    for (size_t i = 0; match && i < type_field_count(a); i++) {
        Type x = type_field(a, i).type, y = type_field(b, i).type;
        match = x.lanes == y.lanes &&
                (x.scalar == y.scalar ||
                 (any_precision && scalar_is_real(x.scalar) && scalar_is_real(y.scalar)));
    }
    return match;
}

bool types_equal(Type a, Type b)
{
    return types_match(a, b, false);
}

/* A port may take reals as bytes or integers, and a struct as an array of numbers. */
static int detail_of(Type type)
{
    return type.field_count ? 3 : scalar_is_real(type.scalar) ? 2 : type.scalar != SCALAR_UNKNOWN;
}

Arrays arrays_of(const char *const values[2], const uint64_t sizes[2], const Type types[2])
{
    Arrays arrays = {{values[0], values[1]}, .types = {types[0], types[1]}};
    Type *own = arrays.types;
    for (size_t side = 0; side < 2; side++)
        if (!own[side].field_count && (types[0].lanes != 3 || types[1].lanes != 3))
            own[side] = type_of(own[side].scalar, 1);
    if (!types_match(own[0], own[1], true))
        own[0] = own[1] = own[detail_of(own[1]) > detail_of(own[0])];
    arrays.count = least(sizes[0] / type_size(own[0]), sizes[1] / type_size(own[1]));
    return arrays;
}

Column arrays_column(const Arrays *arrays, size_t side)
{
    return column_of(arrays->types[side], arrays->field, arrays->values[side]);
}

Scalar arrays_scalar(const Arrays *arrays)
{
    Scalar a = arrays_column(arrays, 0).scalar, b = arrays_column(arrays, 1).scalar;
    return a == b ? a : scalar_common(a, b);
}

size_t arrays_length(const Arrays *arrays)
{
    return arrays->count * arrays_column(arrays, 0).lanes;
}

double arrays_value(const Arrays *arrays, size_t side, size_t index)
{
    Column column = arrays_column(arrays, side);
    return (double)column_read(&column, index);
}

/* One field of two arrays, while it is being compared. */
typedef struct {
    Column now[2], earlier[2];
    Scalar scalar;
    double allowed;
    Gap gap;
    size_t counted; /* towards the scale */
} Comparing;

static Comparing comparing_of(const Arrays *arrays, double allowed)
{
    Comparing own = {.scalar = arrays_scalar(arrays), .allowed = allowed};
    for (size_t side = 0; side < 2; side++) {
        own.now[side] = own.earlier[side] = arrays_column(arrays, side);
        own.earlier[side].bytes = arrays->earlier[side];
    }
    return own;
}

static double read_at(const Column *column, size_t index)
{
    return (double)column_read(column, index);
}

static bool is_unchanged(const Comparing *own, size_t index)
{
    for (size_t side = 0; side < 2; side++)
        if (!own->earlier[side].bytes || memcmp(column_address(&own->now[side], index),
                                                column_address(&own->earlier[side], index),
                                                scalar_size(own->now[side].scalar)) != 0)
            return false;
    return true;
}

bool arrays_unchanged_at(const Arrays *arrays, size_t index)
{
    Comparing own = comparing_of(arrays, 0);
    return is_unchanged(&own, index);
}

double rounding_allowed(Scalar scalar, double rtol)
{
    return rtol > 0 && scalar_is_real(scalar) ? rtol : rounding_rtol(scalar);
}

/* For the report and for drift. Subnormals may be flushed to zero, so such a distance is none. */
static double relative_gap(double a, double b, Scalar scalar, double scale)
{
    if (!scalar_is_real(scalar))
        return 1;
    if (reals_agree(a, b, 0,
                    scalar_least_normal(scalar == SCALAR_DOUBLE ? SCALAR_DOUBLE : SCALAR_FLOAT)))
        return 0;
    if (!isfinite(a) || !isfinite(b))
        return WIDEST_GAP;
    return fmin(fabs(a - b) / fmax(fmax(fabs(a), fabs(b)), scale), WIDEST_GAP);
}

/* Where an update takes nearly all of a value away, the old value's last digits are what is left.
 * Unless it was an fma, that is a whole number of them, which tells it from a new, small value. */
static bool has_cancelled(const Comparing *own, size_t index, double a, double b)
{
    enum { FEW_DIGITS = 16 };
    if (!own->earlier[0].bytes || (own->scalar != SCALAR_FLOAT && own->scalar != SCALAR_DOUBLE))
        return false;
    double old = read_at(&own->earlier[0], index);
    if (old == 0 || !is_everyday(old) ||
        !reals_agree(read_at(&own->earlier[1], index), old, rounding_rtol(own->scalar), 0))
        return false;
    double digit = ldexp(scalar_epsilon(own->scalar), ilogb(old) - 1);
    return fabs(a - b) <= FEW_DIGITS * digit && (fmod(a, digit) == 0 || fmod(b, digit) == 0);
}

/* An Exemption that exempts all, and takes the mean size of the values that differ a little. */
static bool add_to_scale(size_t index, void *comparing)
{
    Comparing *own = comparing;
    double a = read_at(&own->now[0], index), b = read_at(&own->now[1], index);
    double apart = relative_gap(a, b, own->scalar, 0);
    if (apart > 0 && apart < 1 && !is_unchanged(own, index))
        own->gap.scale += (fmin(fabs(a), fabs(b)) - own->gap.scale) / (double)++own->counted;
    return true;
}

/* An Exemption for values that did not change, are close for the scale, or have cancelled. */
static bool is_explained(size_t index, void *comparing)
{
    Comparing *own = comparing;
    if (is_unchanged(own, index))
        return true;
    double a = read_at(&own->now[0], index), b = read_at(&own->now[1], index);
    double apart = relative_gap(a, b, own->scalar, own->gap.scale);
    own->gap.largest = fmax(own->gap.largest, apart);
    if (apart <= own->allowed || !has_cancelled(own, index, a, b))
        return apart <= own->allowed;
    own->gap.cancelled = fmax(own->gap.cancelled, fabs(a - b));
    return true;
}

double arrays_least_scale(const Arrays *arrays)
{
    enum { SAMPLES = 255 };
    static const double SHARE = 0.01; /* with a float's allowed gap, eight of its last digits */
    Comparing own = comparing_of(arrays, 0);
    double logarithms = 0, counted = 0;
    for (size_t i = 0, length = arrays_length(arrays); i < length; i += length / SAMPLES | 1) {
        double a = read_at(&own.now[0], i), size = fmin(fabs(a), fabs(read_at(&own.now[1], i)));
        if (size > 0 && is_everyday(size) &&
            !(arrays->earlier[0] && a == read_at(&own.earlier[0], i))) {
            logarithms += log2(size);
            counted++;
        }
    }
    return counted > 0 ? SHARE * exp2(logarithms / counted) : 0;
}

Gap arrays_gap(const Arrays *arrays, double allowed)
{
    Comparing own = comparing_of(arrays, allowed);
    Tolerance tolerance = {.rtol = allowed, .allow_flush = true};
    size_t length = arrays_length(arrays);
    if (scalar_is_real(own.scalar)) {
        columns_compare(own.now[1], own.now[0], length, tolerance, add_to_scale, &own);
        own.gap.scale = fmax(own.gap.scale, arrays_least_scale(arrays));
    }
    Differences found =
        columns_compare(own.now[1], own.now[0], length, tolerance, is_explained, &own);
    own.gap.beyond = found.count;
    own.gap.first = found.first;
    return own.gap;
}

double outputs_allowed(const Arrays *arrays, double rtol)
{
    enum { SAMPLES = 1023, MANY = 32, TIGHTER = 10 };
    Comparing own = comparing_of(arrays, 0);
    double allowed = rounding_allowed(own.scalar, rtol), last = 0;
    size_t larger = 0, smaller = 0, off = 0, length = arrays_length(arrays);
    for (size_t i = 0; i < length && allowed > 0 && rtol == 0; i += length / SAMPLES | 1) {
        double a = read_at(&own.now[0], i), b = read_at(&own.now[1], i);
        if (a == b || is_unchanged(&own, i))
            continue;
        larger += fabs(b) > fabs(a);
        smaller += fabs(b) < fabs(a);
        off += relative_gap(a, b, own.scalar, 0) > allowed / TIGHTER && a != last;
        last = a;
    }
    return off >= MANY && (larger == 0 || smaller == 0) ? allowed / TIGHTER : allowed;
}

void arrays_take_differing(const Arrays *arrays, double allowed, char *first)
{
    Comparing own = comparing_of(arrays, allowed);
    double scale = arrays_gap(arrays, allowed).scale;
    for (size_t i = 0; i < arrays_length(arrays); i++)
        if (relative_gap(read_at(&own.now[0], i), read_at(&own.now[1], i), own.scalar, scale) >
            allowed)
            memcpy(first + (column_address(&own.now[0], i) - arrays->values[0]),
                   column_address(&own.now[1], i), scalar_size(own.scalar));
}

bool arrays_are_nan(Arrays arrays)
{
    bool has_nan = false;
    for (; arrays.field < type_field_count(arrays.types[0]); arrays.field++) {
        Comparing own = comparing_of(&arrays, 0);
        for (size_t i = 0, n = scalar_is_real(own.scalar) ? arrays_length(&arrays) : 0; i < n; i++)
            if (isnan(read_at(&own.now[0], i)))
                has_nan = true;
            else if (!is_unchanged(&own, i))
                return false;
    }
    return has_nan;
}

/* It reads every second word, which of a double is the half that holds its leading digits. */
double likeness(const char *a, const char *b, uint64_t size)
{
    enum { SAMPLES = 127, WORD = sizeof(float) };
    static const double NEAR = 1e-3;
    static const char ZERO[WORD];
    size_t step = (size / WORD / 2 / SAMPLES | 1) * 2 * WORD, alike = 0, telling = 0;
    size_t length = least(size, WORD);
    for (size_t at = size / WORD < 2 ? 0 : WORD; at + length <= size; at += step) {
        bool equal = memcmp(a + at, b + at, length) == 0;
        if (equal && memcmp(a + at, ZERO, length) == 0)
            continue;
        float x = 0, y = 0;
        memcpy(&x, a + at, length);
        memcpy(&y, b + at, length);
        telling++;
        alike += equal || (is_everyday(x) && reals_agree(y, x, NEAR, 0));
    }
    return telling ? (double)alike / (double)telling : LIKENESS_OF_ZEROS;
}
