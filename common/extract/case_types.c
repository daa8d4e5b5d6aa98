/* The types of a case that is made from launches, and the tolerances of their fields. */
#include "extract/extract.h"

#include "case/case_writer.h"
#include "timing/statistics.h"

#include <float.h>
#include <stdlib.h>

/* The reader of source gives a pointer as eight bytes. */
static Type with_pointers(Type type, Arena *arena)
{
    Field *fields = arena_copy(arena, type.fields, type.field_count * sizeof *fields);
    for (Field *at = fields; at < fields + type.field_count; at++) {
        size_t step = sizeof(uint64_t), count = at->type.lanes / step;
        size_t *offsets = arena_allocate(arena, count, sizeof *offsets), all = type.size;
        for (size_t i = 0; i < count; i++)
            all |= offsets[i] = field_offset(*at, i * step);
        if (at->type.kind != TYPE_POINTER || at->type.scalar != SCALAR_UNKNOWN || all % step)
            continue;
        *at = (Field){at->name, type_pointer(), offsets};
        at->type.lanes = (unsigned)count;
    }
    type.fields = fields;
    return type;
}

Type case_type(const CaseData *data, Type type, bool holds_addresses)
{
    if (type.kind == TYPE_POINTER && holds_addresses)
        return type_pointer();
    if (!type.field_count && (type.scalar == SCALAR_UNKNOWN || type_is_plain(type)))
        return type_of(type.scalar, type.scalar == SCALAR_UNKNOWN ? 1 : type.lanes);
    if (!type.field_count) { /* three lanes, padded to four */
        Field *lanes = arena_allocate(data->arena, 1, sizeof *lanes);
        *lanes = (Field){"xyz", .type = type_of(type.scalar, type.lanes)};
        type = (Type){.kind = TYPE_STRUCT, .size = type.size, .fields = lanes, .field_count = 1};
    }
    type.is_fixed = true;
    type = holds_addresses ? with_pointers(type, data->arena) : type;
    return !data->for_file || case_can_declare(type) ? type : type_of(SCALAR_UNKNOWN, 1);
}

/* Gives one field twice the bounds that `diff` did, and room for the cancellation that it excused.
 * If those would hide any of the values that it reported, the field gets exactly its bounds. */
static OwnBounds bounds_for(const Arrays *arrays, double given_rtol)
{
    static const double ROUND_UP = 1.05; /* before it is cut to two digits */
    Gap gap = arrays_gap(arrays, rounding_allowed(arrays_scalar(arrays), given_rtol));
    double atol = 2 * ROUND_UP * fmax(gap.tolerance.atol, gap.cancelled);
    Tolerance wide = {.rtol = 2 * gap.tolerance.rtol,
                      .atol = strtod(label_printf("%.2g", atol).text, NULL)};
    Column first = arrays_column(arrays, 0), second = arrays_column(arrays, 1);
    bool hides = gap.beyond && (columns_agree_at(&second, &first, gap.first, wide) ||
                                arrays_compare(arrays, wide).count < gap.beyond);
    Tolerance chosen = hides ? gap.tolerance : wide;
    return (OwnBounds){.rtol = chosen.rtol, .atol = chosen.atol};
}

static bool has_nonfinite(Column column, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(column_read(&column, i)))
            return true;
    return false;
}

static const char *field_name(const CaseData *data, const BufferSpec *spec, size_t field)
{
    return spec->type.field_count
               ? arena_printf(data->arena, "%s.%s", spec->name, spec->type.fields[field].name)
               : spec->name;
}

/* Each real field gets bounds of its own, so that a large one cannot hide a fault in a small one.
 */
void case_add_bounds(CaseData *data, Arrays arrays, const BufferState *states,
                     const BufferSpec *spec)
{
    Tolerance *tolerance = &data->shared.checks.tolerance;
    OwnBounds *own = (OwnBounds *)tolerance->own;
    arrays.count = arrays.count * type_size(arrays.types[0]) / type_size(spec->type);
    arrays.types[0] = arrays.types[1] = spec->type;
    for (; arrays.field < type_field_count(spec->type); arrays.field++) {
        if (!scalar_is_real(arrays_scalar(&arrays)))
            continue;
        OwnBounds bounds = bounds_for(&arrays, data->diff->rtol);
        bounds.name = field_name(data, spec, arrays.field);
        *ARENA_PUSH(data->arena, own, tolerance->own_count) = bounds;
        for (const BufferState *state = states; state < states + 2; state++) {
            Column column = column_of(spec->type, arrays.field, state->bytes[AFTER]);
            tolerance->allow_nonfinite |=
                has_nonfinite(column, state->region.size / column.stride * column.lanes);
        }
    }
    tolerance->own = own;
}

/* The median size of a sample of the values that the launch changed; or 0. */
static double typical_size(const BufferState *state, Type type, size_t field, Arena *arena)
{
    enum { SAMPLE = 4096 };
    Column before = column_of(type, field, state->bytes[BEFORE]);
    Column after = column_of(type, field, state->bytes[AFTER]);
    size_t length = state->region.size / after.stride * after.lanes, count = 0;
    double *sizes = arena_allocate(arena, SAMPLE + 1, sizeof *sizes);
    for (size_t i = 0; i < length; i += (length / SAMPLE + 1) | 1) {
        double value = (double)column_read(&after, i);
        if (isfinite(value) && value != 0 && value != (double)column_read(&before, i))
            sizes[count++] = fabs(value);
    }
    return count ? median_of(sizes, count) : 0;
}

/* Whether 64-bit integers are large enough to hold a float's digits, and are not the same in both
 * programs. Such sums round as floats do, and have a sign whatever their type says. */
static bool is_fixed_point(const BufferState *own, const BufferState *other, Type type,
                           Arena *arena)
{
    bool is_wide = type.scalar == SCALAR_LONG || type.scalar == SCALAR_ULONG;
    return is_wide && type.kind != TYPE_POINTER &&
           typical_size(own, type_of(SCALAR_LONG, 1), 0, arena) * FLT_EPSILON > 1 &&
           memcmp(own->bytes[AFTER], other->bytes[AFTER],
                  least(own->region.size, other->region.size)) != 0;
}

/* The widest distance between two values that are further apart than that; or 0. */
static double widest_beyond(const Arrays *arrays, double rtol)
{
    Differences found =
        arrays_compare(arrays, (Tolerance){.rtol = rtol, .applies_to_integers = true});
    Column first = arrays_column(arrays, 0), second = arrays_column(arrays, 1);
    return found.count ? fabs((double)(column_read(&first, found.worst) -
                                       column_read(&second, found.worst)))
                       : 0;
}

/* A change may give one side the other's arithmetic. So a value that cancellation has left near
 * zero gets room for twice what the two programs differ by there, within some multiples of the
 * rounding of a typical value. Where the case must show that the sides agree, it gets fewer. */
void case_add_room(CaseData *data, const BufferState *own, const BufferState *other,
                   BufferSpec *spec)
{
    const double least_room = 0.1, most_room = data->keeps_inputs ? 10 : 1;
    Tolerance *tolerance = &data->shared.checks.tolerance;
    OwnBounds *all = (OwnBounds *)tolerance->own;
    other = other->bytes[AFTER] ? other : own;
    bool is_fixed = is_fixed_point(own, other, spec->type, data->arena);
    spec->type.scalar = is_fixed ? SCALAR_LONG : spec->type.scalar;
    Arrays arrays = arrays_of((const char *[]){own->bytes[AFTER], other->bytes[AFTER]},
                              (uint64_t[]){own->region.size, other->region.size},
                              (Type[]){spec->type, is_fixed ? spec->type : other->region.type});
    bool is_alike = type_field_count(arrays.types[0]) == type_field_count(spec->type);
    for (; arrays.field < type_field_count(spec->type); arrays.field++) {
        Scalar scalar = is_fixed ? SCALAR_FLOAT : type_field(spec->type, arrays.field).type.scalar;
        if (!scalar_is_real(scalar))
            continue;
        bool has_peer = is_alike && scalar_is_real(arrays_scalar(&arrays));
        double rtol =
            rounding_allowed(has_peer ? arrays_scalar(&arrays) : scalar, data->diff->rtol);
        double unit = rtol * typical_size(own, spec->type, arrays.field, data->arena);
        double seen = has_peer || is_fixed ? widest_beyond(&arrays, rtol) : 0;
        *ARENA_PUSH(data->arena, all, tolerance->own_count) =
            (OwnBounds){field_name(data, spec, arrays.field), 2 * rtol,
                        .atol = fmin(fmax(2 * seen, least_room * unit), most_room * unit)};
    }
    tolerance->own = all;
    tolerance->allow_nonfinite = tolerance->allow_flush = true;
}

Fill case_converted(const BufferSpec *from, const BufferSpec *to, Arena *arena)
{
    char *bytes = arena_allocate(arena, buffer_bytes(to), 1);
    for (size_t field = 0; field < type_field_count(to->type); field++) {
        Column given = column_of(from->type, field, from->fill.bytes);
        Column made = column_of(to->type, field, bytes);
        for (size_t i = 0; i < to->count * made.lanes; i++) {
            char *place = bytes + (column_address(&made, i) - bytes);
            if (made.scalar == given.scalar)
                memcpy(place, column_address(&given, i), scalar_size(made.scalar));
            else
                scalar_write(made.scalar, place, 0, column_read(&given, i));
        }
    }
    return fill_of_bytes(bytes);
}
