/* The types of a case that is made from launches, and the tolerances of their fields. */
#include "diff/extract.h"

#include "case/case_writer.h"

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

/* Each real field gets bounds of its own, so that a large one cannot hide a fault in a small one.
 */
void case_add_bounds(CaseData *data, Arrays arrays, const BufferState states[2],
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
        bounds.name = spec->type.field_count ? arena_printf(data->arena, "%s.%s", spec->name,
                                                            spec->type.fields[arrays.field].name)
                                             : spec->name;
        *ARENA_PUSH(data->arena, own, tolerance->own_count) = bounds;
        for (const BufferState *state = states; state < states + 2; state++) {
            Column column = column_of(spec->type, arrays.field, state->bytes[AFTER]);
            tolerance->allow_nonfinite |=
                has_nonfinite(column, state->region.size / column.stride * column.lanes);
        }
    }
    tolerance->own = own;
}
