#include "diff/gaps.h"

#include "base/parallel.h"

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
    if (!types[0].field_count && !types[1].field_count)
        arrays.lanes = types[types[1].lanes > types[0].lanes].lanes;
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

/* An Exemption. */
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

/* Compares all values. It does not find the worst. */
static Differences compare_all(const Comparing *own, Tolerance tolerance, Exemption *exempt)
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

double rounding_allowed(Scalar scalar, double rtol)
{
    return rtol > 0 && scalar_is_real(scalar) ? rtol : rounding_rtol(scalar);
}

double constant_allowed(Scalar scalar, double rtol)
{
    return rounding_allowed(scalar, rtol) / (rtol > 0 ? 1 : 10);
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
