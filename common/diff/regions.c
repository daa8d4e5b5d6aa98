/* The memory that a launch can reach, and the part of it that is behind each operand. */
#include "diff/kernels.h"

/* Through a pointer or a view; or NULL. */
static const Allocation *passed_memory(const RecordedArgument *argument)
{
    return argument->view ? argument->view->allocation : argument->allocation;
}

static bool is_passed(const RecordedCall *call, const Allocation *allocation)
{
    for (size_t i = 0; i < call->argument_count; i++)
        if (passed_memory(&call->arguments[i]) == allocation)
            return true;
    return false;
}

bool launch_reaches_allocation(const Event *launch, const Allocation *allocation)
{
    const RecordedCall *call = launch->launch.call;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        if (launch->launch.snapshots[i].allocation == allocation)
            return true;
    for (size_t i = 0; i < call->reached_count; i++)
        if (call->reached[i] == allocation)
            return true;
    return allocation && is_passed(call, allocation);
}

uint64_t launch_bytes(const Event *launch)
{
    const RecordedCall *call = launch->launch.call;
    uint64_t bytes = 0;
    for (size_t i = 0; i < call->argument_count; i++)
        bytes += passed_memory(&call->arguments[i]) ? passed_memory(&call->arguments[i])->size : 0;
    for (size_t i = 0; i < call->reached_count; i++)
        bytes += call->reached[i]->size;
    return bytes;
}

bool launch_is_stored(const Event *launch)
{
    const Snapshot *snapshots = launch->launch.snapshots;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        if (!snapshots[i].before->stored || !snapshots[i].after->stored)
            return false;
    return launch->launch.snapshot_count > 0;
}

Region pointer_inside(const RecordedCall *call, size_t argument, uint64_t offset)
{
    uint64_t address;
    const RecordedArgument *own =
        argument < call->argument_count ? &call->arguments[argument] : NULL;
    if (!own || own->kind != PASSED_VALUE || offset + sizeof address > own->size)
        return (Region){0};
    memcpy(&address, (const char *)own->bytes + offset, sizeof address);
    for (size_t i = 0; i < call->reached_count + call->argument_count; i++) {
        const Allocation *to = i < call->reached_count
                                   ? call->reached[i]
                                   : call->arguments[i - call->reached_count].allocation;
        if (to && to->address && address - to->address < to->size)
            return (Region){to, address - to->address, .size = to->address + to->size - address};
    }
    return (Region){0};
}

/* Moves on to the next pointer in the call's structs. `field` starts zeroed. */
static Region next_field(const RecordedCall *call, Operand *field)
{
    field->field_offset += field->is_field ? sizeof(uint64_t) : 0;
    field->is_field = true;
    for (; field->index < call->argument_count; field->index++, field->field_offset = 0)
        for (; call->arguments[field->index].kind == PASSED_VALUE &&
               field->field_offset < call->arguments[field->index].size;
             field->field_offset += sizeof(uint64_t)) {
            Region region = pointer_inside(call, field->index, field->field_offset);
            if (region.allocation)
                return region;
        }
    return (Region){0};
}

/* Whether a pointer in one of the call's structs leads there. */
static bool is_in_field(const RecordedCall *call, const Allocation *allocation)
{
    Operand field = {0};
    for (Region to; (to = next_field(call, &field)).allocation;)
        if (to.allocation == allocation)
            return true;
    return false;
}

/* A pool gives out parts of one allocation, so a region ends where the next field's begins. */
static Region field_region(const RecordedCall *call, const Operand *operand)
{
    Region region = pointer_inside(call, operand->index, operand->field_offset);
    Operand field = {0};
    for (Region other; (other = next_field(call, &field)).allocation;)
        if (other.allocation == region.allocation && other.offset > region.offset)
            region.size = least(region.size, other.offset - region.offset);
    return region;
}

/* Whether the allocation is a later piece of the mapped array that an argument points into. */
static bool is_piece_of(const RecordedCall *call, size_t index, const Allocation *piece)
{
    const Allocation *first = call->arguments[index].allocation;
    if (!first || !(first->flags & piece->flags & ALLOCATION_PIECE))
        return false;
    uint64_t end = first->address + first->size;
    for (const Allocation **at = call->reached; at < call->reached + call->reached_count; at++)
        if ((*at)->address > first->address && (*at)->address < piece->address)
            end += (*at)->size;
    return end == piece->address;
}

void kernel_add_hidden_operands(Kernel *kernel, const RecordedLaunch *launch, Arena *arena)
{
    const RecordedCall *call = launch->call;
    size_t named = 0;
    for (Operand field = {.kind = OPERAND_INDIRECT}; next_field(call, &field).allocation;) {
        field.name = arena_printf(arena, "in_struct%zu", ++named);
        *ARENA_PUSH(arena, kernel->operands, kernel->operand_count) = field;
    }
    for (size_t i = 0, ordinal = 0; i < launch->snapshot_count; i++) {
        const Allocation *allocation = launch->snapshots[i].allocation;
        if (is_passed(call, allocation) || (!allocation->symbol && is_in_field(call, allocation)))
            continue;
        Operand *own = ARENA_PUSH(arena, kernel->operands, kernel->operand_count);
        if (allocation->symbol) {
            const char *symbol = arena_string(arena, allocation->symbol);
            *own = (Operand){OPERAND_SYMBOL, .symbol = symbol, .name = symbol, .is_named = true};
            continue;
        }
        *own = (Operand){OPERAND_INDIRECT, .ordinal = ordinal++,
                         .name = arena_printf(arena, "in_struct%zu", ++named)};
        for (const Operand *at = kernel->operands; at < kernel->operands + call->argument_count;
             at++)
            if (is_piece_of(call, at->index, allocation)) {
                own->index = at->index;
                own->signatures = at->signatures;
                own->name = arena_printf(arena, "%s_piece%zu", at->name, ordinal + 1);
            }
    }
}

static Region pointer_region(const RecordedCall *call, size_t index)
{
    if (index >= call->argument_count || call->arguments[index].kind != PASSED_POINTER)
        return (Region){0};
    const RecordedArgument *own = &call->arguments[index];
    Region region = {own->allocation, own->offset, .size = own->size};
    for (const RecordedArgument *other = call->arguments;
         other < call->arguments + call->argument_count; other++)
        if (other->kind == PASSED_POINTER && other->allocation == own->allocation &&
            other->offset > own->offset && other->offset - own->offset < region.size)
            region.size = other->offset - own->offset;
    return region;
}

/* A normalised channel has no known type, since rounding may move it to the next integer. */
static Type pixel_type(const ImageFormat *image)
{
    static const Scalar SCALARS[CHANNEL_KIND_COUNT][sizeof(float) + 1] = {
        [CHANNEL_UNSIGNED] = {[1] = SCALAR_UCHAR, [2] = SCALAR_USHORT, [4] = SCALAR_UINT},
        [CHANNEL_SIGNED] = {[1] = SCALAR_CHAR, [2] = SCALAR_SHORT, [4] = SCALAR_INT},
        [CHANNEL_FLOAT] = {[2] = SCALAR_HALF, [4] = SCALAR_FLOAT}};
    Scalar scalar = SCALARS[image->channel_kind][image->channel_bytes];
    return type_of(scalar, scalar == SCALAR_UNKNOWN ? 1 : channels_count(image->channels));
}

/* With the padding between its rows. */
static Region image_region(const RecordedCall *call, size_t index)
{
    const ImageView *view = index < call->argument_count ? call->arguments[index].view : NULL;
    if (!view || !view->allocation)
        return (Region){0};
    const ImageFormat *image = &view->image;
    uint64_t rows = image->size[1] * image->size[2];
    return (Region){view->allocation, view->offset,
                    .size = view->row_pitch ? (rows - 1) * view->row_pitch + image_row_bytes(image)
                                            : image_bytes(image),
                    .type = pixel_type(image)};
}

static bool is_hidden_operand(const Operand *operand, const RecordedCall *call,
                              const Allocation *allocation, size_t *indirect)
{
    if (operand->kind == OPERAND_SYMBOL)
        return same_string(operand->symbol, allocation->symbol);
    return operand->kind == OPERAND_INDIRECT && !operand->is_field && !allocation->symbol &&
           !is_passed(call, allocation) && !is_in_field(call, allocation) &&
           (*indirect)++ == operand->ordinal;
}

Parameter operand_parameter(const Operand *operand, const Event *launch)
{
    return operand->signatures
               ? operand->signatures[launch->launch.call->kernel->index].items[operand->index]
               : (Parameter){0};
}

/* A piece of an array has its pointer's type, if it begins with a whole element. */
static Type indirect_type(const Operand *operand, const Event *launch, const Allocation *memory)
{
    const RecordedCall *call = launch->launch.call;
    if (memory->kind == ALLOCATION_IMAGE)
        return pixel_type(&memory->image);
    if (!operand->signatures || !is_piece_of(call, operand->index, memory))
        return (Type){0};
    const RecordedArgument *pointer = &call->arguments[operand->index];
    Type type = operand_parameter(operand, launch).type;
    uint64_t place = memory->address - pointer->allocation->address - pointer->offset;
    return place % type_size(type) ? (Type){0} : type;
}

Region operand_region(const Operand *operand, const Event *launch)
{
    const RecordedCall *call = launch->launch.call;
    Region region = operand->kind == OPERAND_POINTER ? pointer_region(call, operand->index)
                    : operand->kind == OPERAND_IMAGE ? image_region(call, operand->index)
                    : operand->is_field              ? field_region(call, operand)
                                                     : (Region){0};
    for (size_t i = 0, indirect = 0; i < launch->launch.snapshot_count; i++) {
        const Snapshot *snapshot = &launch->launch.snapshots[i];
        const Allocation *allocation = snapshot->allocation;
        if (is_hidden_operand(operand, call, allocation, &indirect))
            region = (Region){allocation, 0, .size = allocation->size};
        if (allocation == region.allocation) {
            region.before = snapshot->before;
            region.after = snapshot->after;
        }
    }
    if (operand->counts_from_start) {
        region.size += region.offset;
        region.offset = 0;
    }
    if (operand->kind == OPERAND_INDIRECT && region.allocation)
        region.type = indirect_type(operand, launch, region.allocation);
    else if (operand->kind != OPERAND_IMAGE)
        region.type = operand_parameter(operand, launch).type;
    return region;
}
