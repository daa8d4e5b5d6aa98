#include "diff/case_data.h"

#include "base/files.h"
#include "base/host.h"
#include "base/numbers.h"
#include "base/phrase.h"
#include "diff/pairing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One buffer of the case, and what it is in each recording that has it. */
typedef struct {
    const Operand *operands[2];
    BufferState states[2];
    bool is_compared;
    const Arrays
        *mixed; /* the first's values, but for those of the second that are `apart`; or NULL */
    double apart;
} CaseBuffer;

typedef struct {
    double rtol, atol;
    bool nonfinite;
} Leeway;

/* As a case file takes it: an identifier that no other has in any letter case. */
static const char *take_name(CaseData *data, const char *wanted)
{
    enum { LONGEST_NAME = 64 };
    static const char *const RESERVED[] = {"NULL", "NAN",      "INFINITY",  "rtol",
                                           "atol", "geometry", "nonfinite", "order"};
    const char *stem = is_identifier(wanted) && strlen(wanted) <= LONGEST_NAME ? wanted : "data";
    for (size_t attempt = 1;; attempt++) {
        const char *name = attempt == 1 ? stem : arena_printf(data->arena, "%s_%zu", stem, attempt);
        bool is_free = true;
        for (size_t i = 0; i < COUNT_OF(RESERVED) + data->taken.count; i++)
            is_free &= strcasecmp(name, i < COUNT_OF(RESERVED)
                                            ? RESERVED[i]
                                            : data->taken.items[i - COUNT_OF(RESERVED)]) != 0;
        if (is_free) {
            strings_add(&data->taken, data->arena, name);
            return name;
        }
    }
}

static const char *better_name(const Operand *const operands[2])
{
    return operands[!operands[0] ||
                    (!operands[0]->is_named && operands[1] && operands[1]->is_named)]
        ->name;
}

static Status write_data(const CaseData *data, const char *name, const char *ending,
                         const void *bytes, size_t size, Error *error)
{
    return file_write(arena_printf(data->arena, "%s/%s%s", data->folder, name, ending), bytes, size,
                      error);
}

static Type buffer_type(const CaseBuffer *buffer, uint64_t size)
{
    Type type = type_of(SCALAR_UNKNOWN, 1);
    for (size_t side = 0; side < 2; side++)
        if (buffer->states[side].region.type.scalar != SCALAR_UNKNOWN && !type.scalar)
            type = type_of(buffer->states[side].region.type.scalar,
                           buffer->states[side].region.type.lanes);
    if (type.lanes == 3 || size % type_size(type))
        type.lanes = 1;
    return size % type_size(type) ? type_of(SCALAR_UNKNOWN, 1) : type;
}

/* The case allows what the comparison of the recordings does. */
static void widen_leeway(const CaseData *data, const CaseBuffer *buffer, Scalar scalar,
                         Leeway *leeway)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[buffer->operands[1] != NULL];
    if (!scalar_is_real(scalar))
        return;
    Arrays arrays = arrays_of((const char *[]){a->bytes[AFTER], b->bytes[AFTER]},
                              (uint64_t[]){a->region.size, b->region.size},
                              (Type[]){type_of(scalar, 1), type_of(scalar, 1)});
    arrays.earlier[0] = a->bytes[BEFORE];
    arrays.earlier[1] = b->bytes[BEFORE];
    double rtol = outputs_allowed(&arrays, data->diff->rtol);
    leeway->rtol = fmax(leeway->rtol, rtol);
    Gap gap = arrays_gap(&arrays, rtol);
    leeway->atol = fmax(
        leeway->atol, fmax(rtol * fmax(gap.scale, arrays_least_scale(&arrays)), 2 * gap.cancelled));
    const BufferState *longer = b->region.size > a->region.size ? b : a;
    for (size_t i = 0; i < longer->region.size / scalar_size(scalar) && !leeway->nonfinite; i++)
        leeway->nonfinite = !isfinite(arrays_value(&arrays, i >= arrays.count && longer == b, i));
}

/* The first's bytes; and where the second's buffer is longer, the rest of that. */
static Status write_input(const CaseData *data, const CaseBuffer *buffer, const char *name,
                          uint64_t size, Error *error)
{
    void *bytes;
    TRY(host_allocate(size, &bytes, error));
    for (size_t side = 2; side-- > 0;)
        if (buffer->operands[side])
            memcpy(bytes, buffer->states[side].bytes[BEFORE], buffer->states[side].region.size);
    if (buffer->mixed) {
        memcpy(bytes, buffer->mixed->values[0],
               buffer->mixed->count * type_size(buffer->mixed->types[0]));
        arrays_take_differing(buffer->mixed, buffer->apart, bytes);
    }
    Status status = write_data(data, name, ".in", bytes, size, error);
    free(bytes);
    return status;
}

/* Each operand that points where this buffer does is given its name. */
static void pass_buffer(CaseData *data, const LaunchPair *pair, const CaseBuffer *buffer,
                        const char *name)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0;
             buffer->operands[side] && i < pair->kernels->kernels[side]->operand_count; i++) {
            Region region =
                operand_region(&pair->kernels->kernels[side]->operands[i], pair->launches[side]);
            if (region.allocation == buffer->states[side].region.allocation &&
                region.offset == buffer->states[side].region.offset)
                data->names[side][i] = name;
        }
}

static Status add_buffer(CaseData *data, const LaunchPair *pair, const CaseBuffer *buffer,
                         Leeway *leeway, Error *error)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    uint64_t size = a->region.size > b->region.size ? a->region.size : b->region.size;
    Type type = buffer_type(buffer, size);
    bool is_written = a->is_written || b->is_written;
    const char *name = take_name(data, better_name(buffer->operands));
    TRY(write_input(data, buffer, name, size, error));
    strings_printf(&data->buffers, data->arena, "%s = %s %s[%" PRIu64 "] file(%s.in)", name,
                   !is_written           ? "in"
                   : buffer->is_compared ? "inout"
                                         : "scratch",
                   type_name(type).text, size / type_size(type), name);
    pass_buffer(data, pair, buffer, name);
    if (!is_written || !buffer->is_compared)
        return STATUS_OK;
    widen_leeway(data, buffer, type.scalar, leeway);
    if (pair->launches[1])
        return STATUS_OK;
    strings_printf(&data->verify, data->arena, "%s = file(%s.out)", name, name);
    return write_data(data, name, ".out", a->bytes[AFTER], size, error);
}

/* Whether it is memory that the case does not have yet. */
static bool take_state(CaseData *data, const LaunchPair *pair, size_t side, const Operand *operand,
                       CaseBuffer *buffer)
{
    BufferState state = buffer_state(data->diff, operand, pair->launches[side]);
    if (data->names[side][operand - pair->kernels->kernels[side]->operands] || !state.region.size ||
        !state.bytes[BEFORE] || !state.bytes[AFTER])
        return false;
    buffer->operands[side] = operand;
    buffer->states[side] = state;
    return true;
}

/* Not where the precisions differ, which in structs only the sizes show; nor where unlike inputs
 * gave the same outputs, as in another layout. */
static bool can_share(const CaseBuffer *buffer, bool outputs_agree)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    Scalar x = a->region.type.scalar, y = b->region.type.scalar;
    bool has_symbol = a->operand->kind == OPERAND_SYMBOL || b->operand->kind == OPERAND_SYMBOL;
    uint64_t sizes[] = {a->region.size, b->region.size};
    bool are_structs = x == SCALAR_UNKNOWN && y == SCALAR_UNKNOWN;
    if (are_structs ? sizes[0] == 2 * sizes[1] || sizes[1] == 2 * sizes[0]
                    : scalar_is_real(x) && scalar_is_real(y) && x != y)
        return false;
    if (a->is_written || b->is_written)
        return !has_symbol;
    if (has_symbol && sizes[0] != sizes[1])
        return false;
    return !outputs_agree || buffers_likeness(a, b, BEFORE) >= ALIKE ||
           (sizes[0] == sizes[1] && memcmp(a->bytes[BEFORE], b->bytes[BEFORE], sizes[0]) == 0);
}

/* The second's buffer for LaunchPair.own_input. The first then gets one of its own too. */
static Status add_own_input(CaseData *data, const LaunchPair *pair, Leeway *leeway, Error *error)
{
    Arrays arrays;
    CaseBuffer buffer = {.mixed = &arrays, .apart = pair->apart};
    if (buffer_compare(data->diff, pair->own_input, pair, BEFORE, (Region[2]){0}, &arrays) !=
            VALUES_AVAILABLE ||
        !types_equal(arrays.types[0], arrays.types[1]) ||
        !take_state(data, pair, 1, pair->own_input->operands[1], &buffer))
        return FAIL(error, STATUS_UNAVAILABLE, "the two inputs cannot be mixed");
    return add_buffer(data, pair, &buffer, leeway, error);
}

static Status add_buffers(CaseData *data, const LaunchPair *pair, Leeway *leeway, Error *error)
{
    bool agree = pair->launches[1] && launches_agree(data->diff, pair) == THEY_AGREE;
    if (pair->own_input)
        TRY(add_own_input(data, pair, leeway, error));
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        const BufferPair *both = &pair->kernels->buffers[i];
        CaseBuffer buffer = {.is_compared = !both->operands[0]->is_ignored};
        if (take_state(data, pair, 0, both->operands[0], &buffer) &&
            take_state(data, pair, 1, both->operands[1], &buffer) && can_share(&buffer, agree))
            TRY(add_buffer(data, pair, &buffer, leeway, error));
    }
    for (size_t side = 0; side < 2 && pair->launches[side]; side++)
        for (size_t i = 0; i < pair->kernels->kernels[side]->operand_count; i++) {
            const Operand *operand = &pair->kernels->kernels[side]->operands[i];
            CaseBuffer buffer = {.is_compared =
                                     !pair->launches[1] && operand->kind == OPERAND_POINTER};
            if (take_state(data, pair, side, operand, &buffer))
                TRY(add_buffer(data, pair, &buffer, leeway, error));
        }
    return data->diff->status;
}

/* Whether its text reads back as the same bytes. */
static bool can_be_spelt(const ValuePair *value, size_t side)
{
    Type type = value->types[side];
    for (size_t i = 0; i < type.lanes && scalar_is_real(type.scalar); i++) {
        double lane = (double)scalar_read(type.scalar, value->bytes[side], i);
        if (!isfinite(lane) || (lane == 0 && signbit(lane)))
            return false;
    }
    return type.scalar != SCALAR_UNKNOWN && type.lanes != 3;
}

static Status add_value(CaseData *data, const ValuePair *value, size_t side, const char *wanted,
                        Error *error)
{
    const char *name = data->names[side][value->operands[side]->index] = take_name(data, wanted);
    if (can_be_spelt(value, side)) {
        strings_printf(&data->values, data->arena, "%s = %s %s", name,
                       type_name(value->types[side]).text, value_text(value, side, data->arena));
        return STATUS_OK;
    }
    strings_printf(&data->values, data->arena, "%s = bytes file(%s.in)", name, name);
    return write_data(data, name, ".in", value->bytes[side], value->sizes[side], error);
}

/* Values that the host worked out from drifting results are an input like any other. */
static Status add_values(CaseData *data, const LaunchPair *pair, Error *error)
{
    ValuePairs values = pair_values(pair, data->arena);
    for (const ValuePair *value = values.items; value < values.items + values.count; value++) {
        const Operand *const *operands = value->operands;
        if (operands[0] && operands[1] && value->sizes[0] == value->sizes[1] &&
            value->types[0].scalar == value->types[1].scalar &&
            value->gap <= rounding_allowed(value->scalar, data->diff->rtol)) {
            TRY(add_value(data, value, 0, better_name(operands), error));
            data->names[1][operands[1]->index] = data->names[0][operands[0]->index];
            continue;
        }
        for (size_t side = 0; side < 2; side++)
            if (operands[side])
                TRY(add_value(data, value, side, better_name(operands), error));
    }
    return STATUS_OK;
}

Status case_data_write(CaseData *data, const LaunchPair *pair, Error *error)
{
    for (size_t side = 0; side < 2 && pair->launches[side]; side++)
        data->names[side] = arena_allocate(data->arena, pair->kernels->kernels[side]->operand_count,
                                           sizeof(char *));
    Leeway leeway = {0};
    TRY(add_buffers(data, pair, &leeway, error));
    TRY(add_values(data, pair, error));
    if (leeway.rtol > 0)
        strings_printf(&data->verify, data->arena, "rtol = %g", leeway.rtol);
    if (leeway.atol > 0)
        strings_printf(&data->verify, data->arena, "atol = %.2g", leeway.atol);
    if (leeway.nonfinite)
        strings_add(&data->verify, data->arena, "nonfinite = allow");
    return STATUS_OK;
}
