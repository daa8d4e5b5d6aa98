/* The buffers of a case that is made from a launch, or from a pair. */
#include "extract/extract.h"

#include "case/case_writer.h"

#include <string.h>

/* One buffer of the case, and what it is in each recording that has it. */
typedef struct {
    BufferState states[2]; /* with no allocation for a side that does not have it */
    bool is_compared;
    bool is_converted; /* the second gets the first's values, in reals of its own precision */
} CaseBuffer;

static bool has_side(const CaseBuffer *buffer, size_t side)
{
    return buffer->states[side].region.allocation != NULL;
}

const char *case_data_name(CaseData *data, const Operand *first, const Operand *second)
{
    const Operand *chosen =
        !first || (!first->is_named && second && second->is_named) ? second : first;
    return case_free_name(chosen ? chosen->name : "reached", &data->names, data->arena);
}

/* A buffer's contents after the launches. With one launch, both arrays are its own. */
static Arrays outputs_of(const CaseBuffer *buffer)
{
    const BufferState *a = &buffer->states[!has_side(buffer, 0)];
    const BufferState *b = &buffer->states[has_side(buffer, 1)];
    Arrays arrays = arrays_of((const char *[]){a->bytes[AFTER], b->bytes[AFTER]},
                              (uint64_t[]){a->region.size, b->region.size},
                              (Type[]){a->region.type, b->region.type});
    arrays.earlier[0] = a->bytes[BEFORE];
    arrays.earlier[1] = b->bytes[BEFORE];
    return arrays;
}

/* The first's bytes; then the rest of the second's, if that is longer; then zeros up to the size.
 * Where they hold addresses, they are a copy that translate_addresses changes. */
static Fill contents_of(const CaseBuffer *buffer, Moment moment, const BufferSpec *spec,
                        Arena *arena)
{
    const BufferState *first = &buffer->states[!has_side(buffer, 0)];
    if (first->region.size == buffer_bytes(spec) && !spec->holds_addresses)
        return fill_of_bytes(first->bytes[moment]);
    char *bytes = arena_allocate(arena, buffer_bytes(spec), 1);
    for (size_t side = 2; side-- > 0;)
        if (has_side(buffer, side))
            memcpy(bytes, buffer->states[side].bytes[moment], buffer->states[side].region.size);
    return fill_of_bytes(bytes);
}

/* The type that `diff` compares it in, which has no vectors unless they are padded. */
static Type buffer_type(const CaseData *data, const CaseBuffer *buffer, uint64_t size,
                        bool holds_addresses)
{
    Type own = buffer->states[!has_side(buffer, 0)].region.type;
    if (own.kind == TYPE_POINTER && holds_addresses && size % sizeof(uint64_t) == 0)
        return type_pointer();
    Type type = case_type(data, outputs_of(buffer).types[0], holds_addresses);
    if (type.scalar == SCALAR_UNKNOWN || type.kind == TYPE_POINTER)
        return type;
    bool is_whole = own.scalar == type.scalar && own.lanes != 3 && size % type_size(own) == 0;
    return type_of(type.scalar, is_whole ? own.lanes : 1);
}

static const ImageFormat *image_of(const BufferState *state)
{
    const Allocation *allocation = state->region.allocation;
    return allocation && allocation->kind == ALLOCATION_IMAGE ? &allocation->image : NULL;
}

static void set_shape(const CaseData *data, const CaseBuffer *buffer, BufferSpec *spec)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    size_t own = !has_side(buffer, 0);
    /* An image is in OpenCL's format, since each of CUDA's textures has one of its own. */
    bool takes_second =
        has_side(buffer, 1) && DIALECTS[data->diff->recordings[1]->api].has_samplers;
    const ImageFormat *image = image_of(takes_second ? b : &buffer->states[own]);
    uint64_t size = a->region.size > b->region.size ? a->region.size : b->region.size;
    spec->holds_addresses = memory_holds_addresses(&data->memory[own], buffer->states[own].region);
    spec->type =
        image ? image_pixel_type(image) : buffer_type(data, buffer, size, spec->holds_addresses);
    spec->count = (size + type_size(spec->type) - 1) / type_size(spec->type);
    spec->memory = image ? MEMORY_IMAGE : MEMORY_DEVICE;
    spec->image = image ? *image : (ImageFormat){0};
}

static BufferSpec spec_of(const CaseData *data, const CaseBuffer *buffer, const char *name)
{
    BufferSpec spec = {name, .role = buffer->is_compared ? ROLE_INOUT : ROLE_SCRATCH};
    if (!buffer->states[0].is_written && !buffer->states[1].is_written)
        spec.role = ROLE_IN;
    set_shape(data, buffer, &spec);
    spec.fill = contents_of(buffer, BEFORE, &spec, data->arena);
    return spec;
}

/* Where only the other program tells the type of bytes that are as many, that one serves. A side
 * that lacks the buffer gets a single element of it, which it is never given. */
static BufferSpec own_spec(CaseData *data, const CaseBuffer *buffer, size_t side, const char *name)
{
    if (!has_side(buffer, side))
        return (BufferSpec){
            name, ROLE_IN, MEMORY_DEVICE, type_of(SCALAR_UINT, 1), 1, .fill.kind = FILL_ZERO};
    CaseBuffer own = {.is_compared = buffer->is_compared};
    const BufferState *other = &buffer->states[!side];
    BufferState *state = &own.states[side];
    *state = buffer->states[side];
    if (!type_is_known(state->region.type) && other->region.size == state->region.size)
        state->region.type = other->region.type;
    BufferSpec spec = spec_of(data, &own, name);
    if (state->region.allocation->kind == ALLOCATION_HOST &&
        DIALECTS[data->diff->recordings[side]->api].has_addresses)
        spec.memory = MEMORY_PINNED; /* an OpenCL driver keeps such a buffer where it likes */
    if (spec.role == ROLE_INOUT)
        case_add_room(data, state, other, &spec);
    return spec;
}

static void add_buffer(CaseData *data, const CaseBuffer *buffer)
{
    const char *name = case_data_name(data, buffer->states[0].operand, buffer->states[1].operand);
    size_t index = data->shared.buffer_count++;
    bool is_own = data->keeps_inputs || buffer->is_converted;
    BufferSpec common = is_own ? (BufferSpec){0} : spec_of(data, buffer, name);
    if (common.role == ROLE_INOUT && data->for_file)
        case_add_bounds(data, outputs_of(buffer), buffer->states, &common);
    else if (common.role == ROLE_INOUT)
        case_add_room(data, &buffer->states[0], &buffer->states[1], &common);
    if (common.role == ROLE_INOUT && !data->pair->launches[1])
        common.expected = contents_of(buffer, AFTER, &common, data->arena);
    for (size_t side = 0; side < 2; side++) {
        size_t count = index;
        BufferSpec spec = is_own ? own_spec(data, buffer, side, name) : common;
        if (side && buffer->is_converted)
            spec.fill = case_converted(&data->buffers[0][index], &spec, data->arena);
        *ARENA_PUSH(data->arena, data->buffers[side], count) = spec;
        if (has_side(buffer, side))
            memory_place(&data->memory[side], buffer->states[side].region, index, name,
                         data->arena);
    }
    data->shared.buffers = data->buffers[0];
}

static const Reached *block_of(const CaseData *data, size_t side, Region region)
{
    return memory_reached(&data->memory[side], region.allocation)->block;
}

/* The buffer that has the region's first byte; or NULL. */
static const BufferSpec *buffer_with(const CaseData *data, size_t side, Region region)
{
    uint64_t offset = region.offset;
    const CasePart *found = memory_part(&data->memory[side], region.allocation, &offset);
    return found && offset < found->size ? &data->buffers[0][found->buffer] : NULL;
}

/* Returns true if the operand has data, and is memory that the case does not have yet. */
static bool take_state(CaseData *data, size_t side, const Operand *operand, CaseBuffer *buffer)
{
    BufferState *state = &buffer->states[side];
    *state = buffer_state(data->diff, operand, data->pair->launches[side]);
    return state->region.size && state->bytes[BEFORE] && state->bytes[AFTER] &&
           !buffer_with(data, side, state->region);
}

/* Returns true if the state, which now has the operand's whole block, has data. */
static bool widen(const CaseData *data, size_t side, BufferState *state)
{
    const Operand *operand = state->operand;
    *state =
        memory_block_state(&data->memory[side], block_of(data, side, state->region), data->arena);
    state->operand = operand;
    return state->bytes[BEFORE] && state->bytes[AFTER];
}

/* Two operands share their whole blocks, if they lie alike in those, or else only what each points
 * to. Returns false where neither will do. */
static bool fit_together(const CaseData *data, CaseBuffer *buffer)
{
    Splitting most = SPLIT_FREELY;
    uint64_t starts[2];
    bool lie_alike = true;
    for (size_t side = 0; side < 2; side++) {
        Region region = buffer->states[side].region;
        const Reached *own = memory_reached(&data->memory[side], region.allocation);
        most = own->block->splitting > most ? own->block->splitting : most;
        starts[side] = own->start + region.offset;
        lie_alike &= memory_has_one_start(&data->memory[side], region);
    }
    if (most != SPLIT_FREELY && lie_alike && starts[0] == starts[1])
        return widen(data, 0, &buffer->states[0]) && widen(data, 1, &buffer->states[1]);
    for (size_t side = 0; side < 2; side++) {
        const Reached *block = block_of(data, side, buffer->states[side].region);
        if (block->splitting == SPLIT_NEVER && buffer->states[side].region.size < block->block_size)
            return false;
    }
    return true;
}

static bool holds_addresses(const CaseData *data, const CaseBuffer *buffer, size_t side)
{
    return memory_holds_addresses(&data->memory[side], buffer->states[side].region);
}

/* Not where the types differ, which for unknown ones only the sizes show; nor where unlike inputs
 * gave the same outputs, as they do in another layout. */
static bool can_share(const CaseData *data, const CaseBuffer *buffer, bool outputs_agree)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    Arrays arrays = outputs_of(buffer);
    bool is_rigid = a->region.allocation->symbol || b->region.allocation->symbol || image_of(a) ||
                    image_of(b) || holds_addresses(data, buffer, 0);
    uint64_t sizes[] = {a->region.size, b->region.size};
    bool are_told = type_is_known(a->region.type) && type_is_known(b->region.type);
    if (!types_equal(arrays.types[0], arrays.types[1]) ||
        (!are_told && (sizes[0] == 2 * sizes[1] || sizes[1] == 2 * sizes[0])))
        return false;
    if ((is_rigid && sizes[0] != sizes[1]) ||
        holds_addresses(data, buffer, 0) != holds_addresses(data, buffer, 1))
        return false;
    return a->is_written || b->is_written || !outputs_agree ||
           buffers_likeness(a, b, BEFORE) >= ALIKE ||
           (sizes[0] == sizes[1] && memcmp(a->bytes[BEFORE], b->bytes[BEFORE], sizes[0]) == 0);
}

/* Whether both hold as many values, and one of them in double what the other holds in float. */
static bool can_convert(const CaseData *data, const CaseBuffer *buffer)
{
    const BufferState *a = &buffer->states[0], *b = &buffer->states[1];
    Arrays arrays = outputs_of(buffer);
    return !data->for_file && !data->keeps_inputs && !image_of(a) && !image_of(b) &&
           !types_equal(arrays.types[0], arrays.types[1]) && a->is_written == b->is_written &&
           !holds_addresses(data, buffer, 0) && !holds_addresses(data, buffer, 1) &&
           arrays.count * type_size(arrays.types[0]) == a->region.size &&
           arrays.count * type_size(arrays.types[1]) == b->region.size;
}

/* Only CUDA can see an image in another format than its own. */
static bool stored_alike(const CaseData *data, const CaseBuffer *buffer)
{
    const ImageFormat *a = image_of(&buffer->states[0]), *b = image_of(&buffer->states[1]);
    if (!a || !b)
        return !a && !b;
    ImageFormat seen = *b;
    if (data->diff->recordings[0]->api != data->diff->recordings[1]->api &&
        image_pixel_type(a).scalar == image_pixel_type(b).scalar)
        seen.channel_kind = a->channel_kind;
    return memcmp(a, &seen, sizeof seen) == 0;
}

/* An image and a buffer, or images of two formats: each side has its own, with the first's bytes.
 */
static void add_apart(CaseData *data, const CaseBuffer *buffer)
{
    CaseBuffer first = {.states[0] = buffer->states[0]}, second = {.states[1] = buffer->states[1]};
    if (!image_of(&first.states[0]) != !image_of(&second.states[1]))
        second.states[1].bytes[BEFORE] = first.states[0].bytes[BEFORE];
    add_buffer(data, &first);
    add_buffer(data, &second);
}

/* Bytes of an unknown type may differ by rounding alone, so a replay does not judge by them.
 * Returns true if the recorded outputs differ. */
static bool add_shared(CaseData *data, const BufferPair *both, bool outputs_agree)
{
    Difference difference = {0};
    if (!data->keeps_inputs)
        buffer_measure(data->diff, data->pair, both, AFTER, data->diff->rtol, &difference);
    bool differs = difference.gap.beyond > 0;
    CaseBuffer buffer = {.is_compared = !both->operands[0]->is_ignored &&
                                        (data->for_file || !difference_is_untyped(&difference))};
    if (take_state(data, 0, both->operands[0], &buffer) &&
        take_state(data, 1, both->operands[1], &buffer) && fit_together(data, &buffer)) {
        buffer.is_converted = can_convert(data, &buffer);
        if (data->keeps_inputs || buffer.is_converted)
            add_buffer(data, &buffer);
        else if (can_share(data, &buffer, outputs_agree))
            (stored_alike(data, &buffer) ? add_buffer : add_apart)(data, &buffer);
    }
    const BufferSpec *held[2];
    for (size_t side = 0; side < 2; side++)
        held[side] = buffer_with(data, side,
                                 operand_region(both->operands[side], data->pair->launches[side]));
    if (differs && (!held[0] || held[0] != held[1] || held[0]->role != ROLE_INOUT))
        data->uncompared = buffer_name(both);
    return differs;
}

/* A launch may reach more than its kernel's first did, and so more than its operands. */
static void add_unshared(CaseData *data, size_t side)
{
    const LaunchMemory *memory = &data->memory[side];
    bool is_compared = !data->pair->launches[1] || data->keeps_inputs;
    for (size_t i = 0; i < memory->kernel->operand_count; i++) {
        CaseBuffer buffer = {.is_compared = is_compared};
        if (!take_state(data, side, &memory->kernel->operands[i], &buffer))
            continue;
        const Reached *block = block_of(data, side, buffer.states[side].region);
        if (block->splitting == SPLIT_FREELY || block->is_placed ||
            widen(data, side, &buffer.states[side]))
            add_buffer(data, &buffer);
    }
    for (const Reached *at = memory->items; at < memory->items + memory->count; at++) {
        CaseBuffer buffer = {.is_compared = is_compared};
        buffer.states[side].region.allocation = at->snapshot->allocation;
        if (!at->block->is_placed && at->block->block_size &&
            widen(data, side, &buffer.states[side]))
            add_buffer(data, &buffer);
    }
}

/* A buffer whose contents both sides share holds the first's addresses. */
static void translate_addresses(CaseData *data, size_t sides)
{
    bool *is_done = arena_allocate(data->arena, data->shared.buffer_count, sizeof *is_done);
    for (const LaunchMemory *memory = data->memory; memory < data->memory + sides; memory++)
        for (size_t i = 0; i < memory->part_count; i++) {
            size_t index = memory->parts[i].buffer;
            const BufferSpec *spec = &data->buffers[memory - data->memory][index];
            if (!spec->holds_addresses || is_done[index])
                continue;
            is_done[index] = !data->keeps_inputs;
            relocations_apply(&memory->addresses, (void *)spec->fill.bytes, buffer_bytes(spec));
            if (spec->expected.bytes)
                relocations_apply(&memory->addresses, (void *)spec->expected.bytes,
                                  buffer_bytes(spec));
        }
}

Status case_data_make(CaseData *data, bool *differ)
{
    const LaunchPair *pair = data->pair;
    size_t sides = pair->launches[1] ? 2 : 1;
    bool agree =
        sides == 2 && !data->keeps_inputs && launches_agree(data->diff, pair) == THEY_AGREE;
    side_set_user_defaults(&data->shared);
    for (size_t side = 0; side < sides; side++)
        data->memory[side] =
            launch_memory_find(data->diff, side, pair->launches[side], sides == 1, data->arena);
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        *differ |= add_shared(data, &pair->kernels->buffers[i], agree);
    for (size_t side = 0; side < sides; side++)
        add_unshared(data, side);
    translate_addresses(data, sides);
    Tolerance *tolerance = &data->shared.checks.tolerance;
    if (tolerance->own_count == 1 && data->for_file)
        *tolerance = (Tolerance){tolerance->own->rtol, tolerance->own->atol,
                                 .allow_nonfinite = tolerance->allow_nonfinite};
    return data->diff->status;
}
