#include "diff/gaps.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { PIECE = 256 }; /* values are compared as bytes this many at a time, before as numbers */

/* The gap of a number to a NaN or an infinity: that of two numbers is never more. */
static const double WIDEST_GAP = 2;

double value_at(Scalar scalar, const char *values, size_t index)
{
    union {
        float single;
        double twice;
    } value;
    if (scalar == SCALAR_FLOAT) {
        memcpy(&value, values + index * sizeof(float), sizeof(float));
        return value.single;
    }
    size_t size = scalar == SCALAR_DOUBLE ? sizeof(double) : scalar_size(scalar);
    memcpy(&value, values + index * size, size);
    return scalar == SCALAR_DOUBLE ? value.twice : (double)scalar_read(scalar, &value, 0);
}

/* Small integers, seen as reals, are far smaller than this, and negative ones are NaN. */
static bool is_everyday(double value)
{
    return value == 0 || (fabs(value) > 1e-20 && fabs(value) < 1e20);
}

bool looks_like_float(const char *bytes)
{
    return is_everyday(value_at(SCALAR_FLOAT, bytes, 0));
}

static bool differences_look_like(Scalar scalar, const char *const values[2], uint64_t size)
{
    size_t step = scalar_size(scalar), odd = 0, count = 0;
    for (size_t i = 0; i < size / step; i++)
        if (memcmp(values[0] + i * step, values[1] + i * step, step) != 0) {
            count++;
            odd += !is_everyday(value_at(scalar, values[0], i)) ||
                   !is_everyday(value_at(scalar, values[1], i));
        }
    return size % step == 0 && odd * 10 < count; /* some may be memory that was never set */
}

Arrays arrays_of(const char *const values[2], const uint64_t sizes[2], const Scalar scalars[2])
{
    Arrays arrays = {{values[0], values[1]}, .scalars = {scalars[0], scalars[1]}};
    if (!scalar_is_real(scalars[0]) || !scalar_is_real(scalars[1])) {
        bool second = scalars[0] == SCALAR_UNKNOWN || scalar_is_real(scalars[1]);
        uint64_t size = sizes[0] < sizes[1] ? sizes[0] : sizes[1];
        Scalar scalar = scalars[second];
        if (scalar == SCALAR_UNKNOWN && differences_look_like(SCALAR_FLOAT, values, size))
            scalar = SCALAR_FLOAT;
        else if (scalar == SCALAR_UNKNOWN && differences_look_like(SCALAR_DOUBLE, values, size))
            scalar = SCALAR_DOUBLE;
        arrays.is_guess = scalar != scalars[second];
        arrays.scalars[0] = arrays.scalars[1] = scalar;
    }
    size_t first = sizes[0] / scalar_size(arrays.scalars[0]);
    size_t second = sizes[1] / scalar_size(arrays.scalars[1]);
    arrays.count = first < second ? first : second;
    return arrays;
}

Scalar arrays_scalar(const Arrays *arrays)
{
    return arrays->scalars[scalar_size(arrays->scalars[1]) < scalar_size(arrays->scalars[0])];
}

/* Far more than one step, since errors add up within a launch; as in a case's diagnosis. */
double rounding_allowed(Scalar scalar, double rtol)
{
    if (!scalar_is_real(scalar))
        return 0;
    if (rtol > 0)
        return rtol;
    return scalar == SCALAR_DOUBLE ? 1e-11 : scalar == SCALAR_FLOAT ? 1e-4 : 1e-2;
}

static bool same_bytes(const char *a, const char *b, size_t size, size_t first, size_t count)
{
    return memcmp(a + first * size, b + first * size, count * size) == 0;
}

/* Whether the values from `first` on are equal as bytes, or do not count. */
static bool is_settled(const Arrays *arrays, const size_t sizes[2], size_t first, size_t count)
{
    const char *const *values = arrays->values, *const *earlier = arrays->earlier;
    return (sizes[0] == sizes[1] && same_bytes(values[0], values[1], sizes[0], first, count)) ||
           (earlier[0] && same_bytes(values[0], earlier[0], sizes[0], first, count) &&
            same_bytes(values[1], earlier[1], sizes[1], first, count));
}

/* Subnormals may be flushed to zero, so a distance that small is none. */
static double gap_between(double a, double b, Scalar scalar, double scale)
{
    if (a == b || (isnan(a) && isnan(b)) ||
        fabs(a - b) < (scalar == SCALAR_DOUBLE ? DBL_MIN : FLT_MIN))
        return 0;
    if (!isfinite(a) || !isfinite(b))
        return WIDEST_GAP;
    return fmin(fabs(a - b) / fmax(fmax(fabs(a), fabs(b)), scale), WIDEST_GAP);
}

/* Where an update takes nearly all of a value away, the old value's last digits are what is left.
 * Unless it was an fma, that is a whole number of them, which tells it from a new, small value. */
static bool has_cancelled(const Arrays *arrays, size_t index, double a, double b)
{
    enum { FEW_DIGITS = 16 };
    Scalar scalar = arrays_scalar(arrays);
    if (!arrays->earlier[0] || (scalar != SCALAR_FLOAT && scalar != SCALAR_DOUBLE))
        return false;
    double old = value_at(arrays->scalars[0], arrays->earlier[0], index);
    double others = value_at(arrays->scalars[1], arrays->earlier[1], index);
    if (old == 0 || !is_everyday(old) ||
        !(fabs(old - others) <= rounding_allowed(scalar, 0) * fabs(old)))
        return false;
    double digit = ldexp(scalar == SCALAR_FLOAT ? FLT_EPSILON : DBL_EPSILON, ilogb(old) - 1);
    return fabs(a - b) <= FEW_DIGITS * digit && (fmod(a, digit) == 0 || fmod(b, digit) == 0);
}

/* The gaps at a given scale, with the scale that the values call for. */
static Gap measure(const Arrays *arrays, double scale, double allowed)
{
    const size_t sizes[2] = {scalar_size(arrays->scalars[0]), scalar_size(arrays->scalars[1])};
    Scalar scalar = arrays_scalar(arrays);
    bool is_real = scalar_is_real(scalar);
    Gap gap = {0};
    size_t counted = 0;
    for (size_t first = 0, count; first < arrays->count; first += count) {
        count = arrays->count - first < PIECE ? arrays->count - first : PIECE;
        if (is_settled(arrays, sizes, first, count))
            continue;
        for (size_t i = first; i < first + count; i++) {
            if (is_settled(arrays, sizes, i, 1))
                continue;
            double a = value_at(arrays->scalars[0], arrays->values[0], i);
            double b = value_at(arrays->scalars[1], arrays->values[1], i);
            double apart = is_real ? gap_between(a, b, scalar, scale) : 1;
            if (apart > 0 && apart < 1) /* garbage must not set the scale */
                gap.scale += (fmin(fabs(a), fabs(b)) - gap.scale) / (double)++counted;
            gap.largest = fmax(gap.largest, apart);
            if (apart > allowed && has_cancelled(arrays, i, a, b))
                gap.cancelled = fmax(gap.cancelled, fabs(a - b));
            else if (apart > allowed && gap.beyond++ == 0)
                gap.first = i;
        }
    }
    return gap;
}

double arrays_least_scale(const Arrays *arrays)
{
    enum { SAMPLES = 255 };
    static const double SHARE =
        0.01; /* with the gap allowed to a float, eight of its last digits */
    double logarithms = 0, counted = 0;
    for (size_t i = 0; i < arrays->count; i += arrays->count / SAMPLES | 1) {
        double a = value_at(arrays->scalars[0], arrays->values[0], i);
        double size = fmin(fabs(a), fabs(value_at(arrays->scalars[1], arrays->values[1], i)));
        if (size > 0 && is_everyday(size) &&
            !(arrays->earlier[0] && a == value_at(arrays->scalars[0], arrays->earlier[0], i))) {
            logarithms += log2(size);
            counted++;
        }
    }
    return counted > 0 ? SHARE * exp2(logarithms / counted) : 0;
}

Gap arrays_gap(const Arrays *arrays, double allowed)
{
    Gap plain = measure(arrays, 0, allowed);
    if (plain.largest == 0 || !scalar_is_real(arrays_scalar(arrays)))
        return plain;
    double scale = fmax(plain.scale, arrays_least_scale(arrays));
    Gap scaled = measure(arrays, scale, allowed);
    scaled.scale = scale;
    return scaled;
}

double outputs_allowed(const Arrays *arrays, double rtol)
{
    enum { SAMPLES = 1023, MANY = 32, TIGHTER = 10 };
    Scalar scalar = arrays_scalar(arrays);
    const size_t sizes[2] = {scalar_size(arrays->scalars[0]), scalar_size(arrays->scalars[1])};
    double allowed = rounding_allowed(scalar, rtol), last = 0;
    size_t larger = 0, smaller = 0, off = 0;
    for (size_t i = 0; i < arrays->count && allowed > 0 && rtol == 0;
         i += arrays->count / SAMPLES | 1) {
        double a = value_at(arrays->scalars[0], arrays->values[0], i),
               b = value_at(arrays->scalars[1], arrays->values[1], i);
        if (is_settled(arrays, sizes, i, 1))
            continue;
        larger += fabs(b) > fabs(a);
        smaller += fabs(b) < fabs(a);
        off += gap_between(a, b, scalar, 0) > allowed / TIGHTER && a != last;
        last = a;
    }
    return off >= MANY && (larger == 0 || smaller == 0) ? allowed / TIGHTER : allowed;
}

void arrays_take_differing(const Arrays *arrays, double allowed, char *first)
{
    Scalar scalar = arrays->scalars[0];
    size_t size = scalar_size(scalar);
    double scale = arrays_gap(arrays, allowed).scale;
    for (size_t i = 0; i < arrays->count; i++)
        if (!scalar_is_real(scalar) ||
            gap_between(value_at(scalar, arrays->values[0], i),
                        value_at(scalar, arrays->values[1], i), scalar, scale) > allowed)
            memcpy(first + i * size, arrays->values[1] + i * size, size);
}

/* It reads every second word, which of a double is the half that holds its leading digits. */
double likeness(const char *a, const char *b, uint64_t size)
{
    enum { SAMPLES = 127, WORD = 4 };
    static const double NEAR = 1e-3;
    static const char ZERO[WORD];
    size_t step = (size / WORD / 2 / SAMPLES | 1) * 2 * WORD, alike = 0, telling = 0;
    size_t length = size < WORD ? size : WORD;
    for (size_t at = size / WORD < 2 ? 0 : WORD; at + length <= size; at += step) {
        bool equal = memcmp(a + at, b + at, length) == 0;
        if (equal && memcmp(a + at, ZERO, length) == 0)
            continue;
        double x = length == WORD ? value_at(SCALAR_FLOAT, a + at, 0) : NAN;
        telling++;
        alike += equal ||
                 (is_everyday(x) && fabs(x - value_at(SCALAR_FLOAT, b + at, 0)) <= NEAR * fabs(x));
    }
    return telling ? (double)alike / (double)telling : LIKENESS_OF_ZEROS;
}
