/* The buffers, values and tolerances of a case that is made from a launch, or from a pair. */
#include "diff/extract.h"

#include "case/case_writer.h"
#include "diff/pairing.h"

#include <stdlib.h>
#include <string.h>

/* One buffer of the case, and what it is in each recording that has it. */
typedef struct {
    BufferState states[2]; /* with no operand for a side that does not have it */
    bool is_compared;
} CaseBuffer;

static const char *take_name(CaseData *data, const Operand *first, const Operand *second)
{
    bool use_second = !first || (!first->is_named && second && second->is_named);
    return case_free_name((use_second ? second : first)->name, &data->names, data->arena);
}

/* The type with the layout that was recorded, whichever API is given it. */
static Type stored_type(const CaseData *data, Type type)
{
    if (!type.field_count && (type.scalar == SCALAR_UNKNOWN || type_is_plain(type)))
        return type_of(type.scalar, type.scalar == SCALAR_UNKNOWN ? 1 : type.lanes);
    if (!type.field_count) { /* three lanes, padded to four */
        Field *lanes = arena_allocate(data->arena, 1, sizeof *lanes);
        *lanes = (Field){"xyz", .type = type_of(type.scalar, type.lanes)};
        type = (Type){.kind = TYPE_STRUCT, .size = type.size, .fields = lanes, .field_count = 1};
    }
    type.is_fixed = true;
    return !data->for_file || case_can_declare(type) ? type : type_of(SCALAR_UNKNOWN, 1);
}

/* A buffer's contents after the launches. With one launch, both arrays are its own. */
static Arrays outputs_of(const CaseBuffer *buffer)
{
    const BufferState *a = &buffer->states[!buffer->states[0].operand];
    const BufferState *b = &buffer->states[buffer->states[1].operand != NULL];
    Arrays arrays = arrays_of((const char *[]){a->bytes[AFTER], b->bytes[AFTER]},
                              (uint64_t[]){a->region.size, b->region.size},
                              (Type[]){a->region.type, b->region.type});
    arrays.earlier[0] = a->bytes[BEFORE];
    arrays.earlier[1] = b->bytes[BEFORE];
    return arrays;
}

/* Gives one field twice the bounds that `diff` did, and room for the cancellation that it excused.
 * If those would hide any of the values that it reported, the field gets exactly its bounds. */
static OwnBounds bounds_for(const Arrays *arrays, double given_rtol)
{
    static const double ROUND_UP = 1.05; /* before it is cut to two digits */
    Gap gap = arrays_gap(arrays, outputs_allowed(arrays, given_rtol));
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
static void add_bounds(CaseData *data, const CaseBuffer *buffer, const BufferSpec *spec)
{
    Tolerance *tolerance = &data->shared.checks.tolerance;
    OwnBounds *own = (OwnBounds *)tolerance->own;
    Arrays arrays = outputs_of(buffer);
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
        for (const BufferState *state = buffer->states; state < buffer->states + 2; state++) {
            Column column = column_of(spec->type, arrays.field, state->bytes[AFTER]);
            tolerance->allow_nonfinite |=
                has_nonfinite(column, state->region.size / column.stride * column.lanes);
        }
    }
    tolerance->own = own;
}

/* The first's bytes; then the rest of the second's, if that is longer; then zeros up to `size`. */
static Fill contents_of(const CaseBuffer *buffer, Moment moment, size_t size, Arena *arena)
{
    if (buffer->states[0].region.size == size)
        return fill_of_bytes(buffer->states[0].bytes[moment]);
    char *bytes = arena_allocate(arena, size, 1);
    for (size_t side = 2; side-- > 0;)
        if (buffer->states[side].operand)
            memcpy(bytes, buffer->states[side].bytes[moment], buffer->states[side].region.size);
    return fill_of_bytes(bytes);
}

/* The type that `diff` compares it in, which has no vectors unless they are padded. */
static Type buffer_type(const CaseData *data, const CaseBuffer *buffer, uint64_t size)
{
    Type own = buffer->states[!buffer->states[0].operand].region.type;
    Type type = stored_type(data, outputs_of(buffer).types[0]);
    if (type.scalar == SCALAR_UNKNOWN)
        return type;
    bool is_whole = own.scalar == type.scalar && own.lanes != 3 && size % type_size(own) == 0;
    return type_of(type.scalar, is_whole ? own.lanes : 1);
}

/* Each operand that points where this buffer does is given it. */
static void pass_buffer(CaseData *data, size_t side, Region own, Argument argument)
{
    const Kernel *kernel = data->pair->kernels->kernels[side];
    for (size_t i = 0; i < kernel->operand_count; i++) {
        Region region = operand_region(&kernel->operands[i], data->pair->launches[side]);
        if (region.allocation == own.allocation && region.offset == own.offset)
            data->passed[side][i] = argument;
    }
}

static void add_buffer(CaseData *data, const CaseBuffer *buffer)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    uint64_t size = a->region.size > b->region.size ? a->region.size : b->region.size;
    Type type = buffer_type(data, buffer, size);
    size_t index = data->shared.buffer_count,
           count = (size + type_size(type) - 1) / type_size(type);
    BufferSpec *spec = ARENA_PUSH(data->arena, data->shared.buffers, data->shared.buffer_count);
    *spec = (BufferSpec){take_name(data, a->operand, b->operand), .type = type, .count = count};
    spec->role = !a->is_written && !b->is_written ? ROLE_IN
                 : buffer->is_compared            ? ROLE_INOUT
                                                  : ROLE_SCRATCH;
    spec->fill = contents_of(buffer, BEFORE, buffer_bytes(spec), data->arena);
    for (size_t side = 0; side < 2; side++)
        if (buffer->states[side].operand)
            pass_buffer(data, side, buffer->states[side].region,
                        (Argument){ARGUMENT_BUFFER, spec->name, type, .buffer = index});
    if (spec->role == ROLE_INOUT)
        add_bounds(data, buffer, spec);
    if (spec->role == ROLE_INOUT && !data->pair->launches[1])
        spec->expected = contents_of(buffer, AFTER, buffer_bytes(spec), data->arena);
}

/* Returns true if the operand has data, and is memory that the case does not have yet. */
static bool take_state(CaseData *data, size_t side, const Operand *operand, CaseBuffer *buffer)
{
    BufferState *state = &buffer->states[side];
    *state = buffer_state(data->diff, operand, data->pair->launches[side]);
    return !data->passed[side][operand - data->pair->kernels->kernels[side]->operands].name &&
           state->region.size && state->bytes[BEFORE] && state->bytes[AFTER];
}

/* Not where the types differ, which for unknown ones only the sizes show; nor where unlike inputs
 * gave the same outputs, as they do in another layout. */
static bool can_share(const CaseBuffer *buffer, bool outputs_agree)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    Arrays arrays = outputs_of(buffer);
    bool has_symbol = a->operand->kind == OPERAND_SYMBOL || b->operand->kind == OPERAND_SYMBOL;
    uint64_t sizes[] = {a->region.size, b->region.size};
    if (type_is_known(arrays.types[0]) ? !types_equal(arrays.types[0], arrays.types[1])
                                       : sizes[0] == 2 * sizes[1] || sizes[1] == 2 * sizes[0])
        return false;
    if (a->is_written || b->is_written)
        return !has_symbol;
    if (has_symbol && sizes[0] != sizes[1])
        return false;
    return !outputs_agree || buffers_likeness(a, b, BEFORE) >= ALIKE ||
           (sizes[0] == sizes[1] && memcmp(a->bytes[BEFORE], b->bytes[BEFORE], sizes[0]) == 0);
}

/* The second's buffer for LaunchPair.own_input. The first then gets one of its own too. */
static Status add_own_input(CaseData *data, Error *error)
{
    const LaunchPair *pair = data->pair;
    Arrays arrays;
    CaseBuffer buffer = {0};
    if (buffer_compare(data->diff, pair->own_input, pair, BEFORE, (Region[2]){0}, &arrays) !=
            VALUES_AVAILABLE ||
        !types_equal(arrays.types[0], arrays.types[1]) ||
        !take_state(data, 1, pair->own_input->operands[1], &buffer))
        return FAIL(error, STATUS_UNAVAILABLE, "the two inputs cannot be mixed");
    char *mixed = arena_copy(data->arena, arrays.values[1], buffer.states[1].region.size);
    buffer.states[1].bytes[BEFORE] =
        memcpy(mixed, arrays.values[0], arrays.count * type_size(arrays.types[0]));
    for (; arrays.field < type_field_count(arrays.types[0]); arrays.field++)
        arrays_take_differing(&arrays, pair->apart, mixed);
    add_buffer(data, &buffer);
    return STATUS_OK;
}

/* Bytes of an unknown type may differ by rounding alone, so a replay does not judge by them.
 * Returns true if the recorded outputs differ. */
static bool add_shared(CaseData *data, const BufferPair *both, bool outputs_agree)
{
    Difference difference;
    buffer_measure(data->diff, data->pair, both, AFTER, (Allowance){.rtol = data->diff->rtol},
                   &difference);
    bool differs = difference.gap.beyond > 0;
    CaseBuffer buffer = {.is_compared = !both->operands[0]->is_ignored &&
                                        (data->for_file || !difference_is_untyped(&difference))};
    if (take_state(data, 0, both->operands[0], &buffer) &&
        take_state(data, 1, both->operands[1], &buffer) && can_share(&buffer, outputs_agree))
        add_buffer(data, &buffer);
    const Argument *passed[2];
    for (size_t side = 0; side < 2; side++)
        passed[side] = &data->passed[side][both->operands[side] -
                                           data->pair->kernels->kernels[side]->operands];
    if (differs && (!passed[0]->name || passed[0]->name != passed[1]->name ||
                    data->shared.buffers[passed[0]->buffer].role != ROLE_INOUT))
        data->uncompared = buffer_name(both);
    return differs;
}

static void add_unshared(CaseData *data, size_t side)
{
    const Kernel *kernel = data->pair->kernels->kernels[side];
    for (const Operand *operand = kernel->operands;
         operand < kernel->operands + kernel->operand_count; operand++) {
        CaseBuffer buffer = {.is_compared =
                                 !data->pair->launches[1] && operand->kind == OPERAND_POINTER};
        if (take_state(data, side, operand, &buffer))
            add_buffer(data, &buffer);
    }
}

static void add_value(CaseData *data, const ValuePair *value, size_t side)
{
    const char *name = take_name(data, value->operands[0], value->operands[1]);
    Type type = stored_type(data, value->types[side]);
    if (type_size(type) != value->sizes[side] || type.lanes == 3)
        type = type_of(SCALAR_UNKNOWN, 1);
    data->passed[side][value->operands[side]->index] = (Argument){
        ARGUMENT_VALUE, name, type, .bytes = value->bytes[side], .size = value->sizes[side]};
    if (type_is_known(type))
        side_add_param(&data->shared.params, data->arena, name, type, value->bytes[side]);
}

static bool follows_download(const Recording *recording, const Event *launch)
{
    const Event *event = recording->events;
    while (event < launch &&
           (event->kind != EVENT_TRANSFER || event->transfer->direction != DIRECTION_DOWNLOAD))
        event++;
    return event < launch;
}

/* A value that the host worked out from drifting results is an input like any other, so the sides
 * share one that differs only by rounding. With `only_equal` they do not: it may be the fault. */
static void add_values(CaseData *data, bool only_equal)
{
    ValuePairs values = pair_values(data->pair, data->arena);
    for (const ValuePair *value = values.items; value < values.items + values.count; value++) {
        const Operand *const *operands = value->operands;
        if (operands[0])
            add_value(data, value, 0);
        if (operands[0] && operands[1] && value->sizes[0] == value->sizes[1] &&
            types_equal(value->types[0], value->types[1]) &&
            value->gap <= (only_equal ? 0 : rounding_allowed(value->scalar, data->diff->rtol)))
            data->passed[1][operands[1]->index] = data->passed[0][operands[0]->index];
        else if (operands[1])
            add_value(data, value, 1);
    }
}

Status case_data_make(CaseData *data, Error *error)
{
    const LaunchPair *pair = data->pair;
    size_t sides = pair->launches[1] ? 2 : 1;
    bool agree = sides == 2 && launches_agree(data->diff, pair) == THEY_AGREE, differ = false;
    side_set_user_defaults(&data->shared);
    for (size_t side = 0; side < sides; side++)
        data->passed[side] = arena_allocate(
            data->arena, pair->kernels->kernels[side]->operand_count, sizeof(Argument));
    if (pair->own_input)
        TRY(add_own_input(data, error));
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        differ |= add_shared(data, &pair->kernels->buffers[i], agree);
    for (size_t side = 0; side < sides; side++)
        add_unshared(data, side);
    add_values(data, (differ && data->for_file) ||
                         !follows_download(data->diff->recordings[0], pair->launches[0]));
    Tolerance *tolerance = &data->shared.checks.tolerance;
    if (tolerance->own_count == 1)
        *tolerance = (Tolerance){tolerance->own->rtol, tolerance->own->atol,
                                 .allow_nonfinite = tolerance->allow_nonfinite};
    return data->diff->status;
}
