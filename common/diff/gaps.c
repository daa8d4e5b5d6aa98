#include "diff/gaps.h"

#include "base/parallel.h"

#include <float.h>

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

/* One field of two arrays, while it is being compared. */
typedef struct {
    Column now[2], earlier[2];
    Scalar scalar;
    size_t length;
    Gap gap;
    size_t counted; /* towards the gap's scale */
    Differences found;
} Comparing;

static Comparing comparing_of(const Arrays *arrays)
{
    Comparing own = {.scalar = arrays_scalar(arrays), .length = arrays_length(arrays)};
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

/* A constant size spares a call for each of the usual values. */
static bool same_value(const Column *a, const Column *b, size_t index)
{
    const char *first = column_address(a, index), *second = column_address(b, index);
    size_t size = scalar_size(a->scalar);
    return size == sizeof(float) ? memcmp(first, second, sizeof(float)) == 0
                                 : memcmp(first, second, size) == 0;
}

/* An Exemption, as are add_to_scale and has_cancelled. */
static bool is_unchanged(size_t index, void *comparing)
{
    const Comparing *own = comparing;
    return own->earlier[0].bytes && same_value(&own->now[0], &own->earlier[0], index) &&
           own->earlier[1].bytes && same_value(&own->now[1], &own->earlier[1], index);
}

enum { MOST_PARTS = 64, SMALLEST_PART = 1 << 16 }; /* in elements */

/* A comparison that is shared out over the host's cores. Each part has its own totals. */
typedef struct {
    const Comparing *whole;
    Tolerance tolerance;
    Exemption *exempt;
    size_t part_size;
    Comparing *parts;
} SharedComparison;

static Status compare_part(void *context, LoopRange range, Error *error)
{
    (void)error;
    const SharedComparison *shared = context;
    Comparing own = *shared->whole;
    own.gap = (Gap){.tolerance = own.gap.tolerance};
    own.counted = 0;
    for (size_t side = 0; side < 2; side++) {
        own.now[side].bytes += range.first * own.now[side].stride;
        if (own.earlier[side].bytes)
            own.earlier[side].bytes += range.first * own.now[side].stride;
    }
    own.found = columns_compare(own.now[1], own.now[0], (range.end - range.first) * own.now->lanes,
                                shared->tolerance, shared->exempt, &own);
    own.found.first += range.first * own.now->lanes;
    shared->parts[range.first / shared->part_size] = own;
    return STATUS_OK;
}

/* Compares all values, and adds what the Exemption gathers to `own`. It does not find the worst. */
static Differences compare_all(Comparing *own, Tolerance tolerance, Exemption *exempt)
{
    size_t elements = own->length / own->now->lanes;
    Comparing parts[MOST_PARTS];
    SharedComparison shared = {own, tolerance, exempt, SMALLEST_PART + elements / MOST_PARTS,
                               parts};
    Differences found = {0};
    Error never;
    (void)parallel_for(elements, shared.part_size, compare_part, &shared, &never);
    for (size_t i = 0; i * shared.part_size < elements; i++) {
        const Comparing *part = &parts[i];
        if (part->found.count && !found.count)
            found.first = part->found.first;
        found.count += part->found.count;
        found.largest_relative = fmax(found.largest_relative, part->found.largest_relative);
        own->gap.cancelled = fmax(own->gap.cancelled, part->gap.cancelled);
        own->gap.only_subnormals |= part->gap.only_subnormals;
        own->counted += part->counted;
        if (part->counted)
            own->gap.scale +=
                (part->gap.scale - own->gap.scale) * ((double)part->counted / (double)own->counted);
    }
    return found;
}

Differences arrays_compare(const Arrays *arrays, Tolerance tolerance)
{
    Comparing own = comparing_of(arrays);
    return compare_all(&own, tolerance, arrays->earlier[0] ? is_unchanged : NULL);
}

void arrays_pack(const Arrays *arrays, char *packed)
{
    Comparing own = comparing_of(arrays);
    size_t size = scalar_size(own.scalar);
    for (size_t i = 0; i < 2 * own.length; i++) {
        size_t index = i < own.length ? i : i - own.length;
        const Column *from = &own.now[i >= own.length && !is_unchanged(index, &own)];
        if (from->scalar == own.scalar)
            memcpy(packed + i * size, column_address(from, index), size);
        else
            scalar_write(own.scalar, packed, i, scalar_round(own.scalar, column_read(from, index)));
    }
}

/* Exempts all, and takes the mean size of the values that differ a little. */
static bool add_to_scale(size_t index, void *comparing)
{
    Comparing *own = comparing;
    double a = read_at(&own->now[0], index), b = read_at(&own->now[1], index);
    double larger = fmax(fabs(a), fabs(b));
    if (a == b || !(fabs(a - b) < larger) || is_unchanged(index, own))
        return true;
    if (larger < (own->scalar == SCALAR_DOUBLE ? DBL_MIN : FLT_MIN))
        own->gap.only_subnormals = true;
    else
        own->gap.scale += (fmin(fabs(a), fabs(b)) - own->gap.scale) / (double)++own->counted;
    return true;
}

/* A gap with nothing set but what tells the size of the values. Where many values differ, a sample
 * of them will do. The scale is at least a small share of the usual size of all that changed. */
static Gap scale_of(const Arrays *arrays)
{
    enum { SAMPLES = 255, MANY = 64 };
    static const double SHARE = 0.01; /* with a float's allowed gap, a few of its last digits */
    Comparing own = comparing_of(arrays);
    double logarithms = 0, changed = 0;
    for (size_t i = 0; i < own.length; i += own.length / SAMPLES | 1) {
        double size = fmin(fabs(read_at(&own.now[0], i)), fabs(read_at(&own.now[1], i)));
        if (add_to_scale(i, &own) && size > 0 && is_everyday(size) && !is_unchanged(i, &own)) {
            logarithms += log2(size);
            changed++;
        }
    }
    if (own.counted < MANY)
        (void)compare_all(&own, (Tolerance){0}, add_to_scale);
    own.gap.scale = fmax(own.gap.scale, changed > 0 ? SHARE * exp2(logarithms / changed) : 0);
    own.gap.only_subnormals &= own.counted == 0;
    return own.gap;
}

/* Where an update takes nearly all of a value away, the old value's last digits are what is left.
 * Unless it was an fma, that is a whole number of them, which tells it from a new, small value. */
static bool has_cancelled(size_t index, void *comparing)
{
    enum { FEW_DIGITS = 16 };
    Comparing *own = comparing;
    if (is_unchanged(index, own) ||
        columns_agree_at(&own->now[1], &own->now[0], index, own->gap.tolerance))
        return true;
    double a = read_at(&own->now[0], index), b = read_at(&own->now[1], index);
    double old = read_at(&own->earlier[0], index);
    if (old == 0 || !is_everyday(old) ||
        !reals_agree(read_at(&own->earlier[1], index), old, rounding_rtol(own->scalar), 0))
        return false;
    double digit = ldexp(scalar_epsilon(own->scalar), ilogb(old) - 1);
    if (!(fabs(a - b) <= FEW_DIGITS * digit) || (fmod(a, digit) != 0 && fmod(b, digit) != 0))
        return false;
    own->gap.cancelled = fmax(own->gap.cancelled, fabs(a - b));
    return true;
}

Gap arrays_gap(const Arrays *arrays, double allowed)
{
    static const double WIDEST = 2; /* as between a number and its negative */
    Comparing own = comparing_of(arrays);
    Arrays whole = arrays->whole ? *arrays->whole : *arrays;
    whole.field = arrays->field;
    if (scalar_is_real(own.scalar))
        own.gap = scale_of(&whole);
    own.gap.tolerance = tolerance_for(
        (Tolerance){allowed / 2, allowed / 2 * own.gap.scale, .allow_flush = true}, own.scalar);
    Differences found = arrays_compare(arrays, own.gap.tolerance);
    own.gap.largest = scalar_is_real(own.scalar) ? fmin(2 * found.largest_relative, WIDEST)
                                                 : (double)(found.count > 0);
    if (found.count && arrays->earlier[0] &&
        (own.scalar == SCALAR_FLOAT || own.scalar == SCALAR_DOUBLE))
        found = compare_all(&own, own.gap.tolerance, has_cancelled);
    own.gap.beyond = found.count;
    own.gap.first = found.first;
    return own.gap;
}

double rounding_allowed(Scalar scalar, double rtol)
{
    return rtol > 0 && scalar_is_real(scalar) ? rtol : rounding_rtol(scalar);
}

double constant_allowed(Scalar scalar, double rtol)
{
    return rounding_allowed(scalar, rtol) / (rtol > 0 ? 1 : 10);
}

double outputs_allowed(const Arrays *arrays, double rtol)
{
    enum { SAMPLES = 1023, MANY = 32 };
    Comparing own = comparing_of(arrays);
    double tight = constant_allowed(own.scalar, rtol), last = 0;
    size_t larger = 0, smaller = 0, off = 0;
    for (size_t i = 0; i < own.length && tight > 0 && !(larger && smaller);
         i += own.length / SAMPLES | 1) {
        double a = read_at(&own.now[0], i), b = read_at(&own.now[1], i);
        if (a == b || is_unchanged(i, &own))
            continue;
        larger += fabs(b) > fabs(a);
        smaller += fabs(b) < fabs(a);
        off += !reals_agree(b, a, tight, 0) && a != last;
        last = a;
    }
    return off >= MANY && !(larger && smaller) ? tight : rounding_allowed(own.scalar, rtol);
}

void arrays_take_differing(const Arrays *arrays, double allowed, char *first)
{
    Comparing own = comparing_of(arrays);
    Tolerance tolerance = arrays_gap(arrays, allowed).tolerance;
    for (size_t i = 0; i < own.length; i++)
        if (!columns_agree_at(&own.now[1], &own.now[0], i, tolerance))
            memcpy(first + column_offset(&own.now[0], i), column_address(&own.now[1], i),
                   scalar_size(own.scalar));
}

bool arrays_are_nan(Arrays arrays)
{
    bool has_nan = false;
    for (; arrays.field < type_field_count(arrays.types[0]); arrays.field++) {
        Comparing own = comparing_of(&arrays);
        for (size_t i = 0; scalar_is_real(own.scalar) && i < own.length; i++) {
            double value = read_at(&own.now[0], i);
            if (isfinite(value) && !is_unchanged(i, &own))
                return false;
            has_nan |= isnan(value);
        }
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
