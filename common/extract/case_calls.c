/* The calls of a case that is made from a launch, or from a pair, once it has its buffers. */
#include "extract/extract.h"

#include "base/phrase.h"
#include "case/case_writer.h"
#include "source/binary.h"
#include "source/mangled.h"

#include <ctype.h>
#include <string.h>

enum { LARGEST_COPIED_SYMBOL = 64 << 10 }; /* all of the constant memory */

static bool is_null(const RecordedArgument *argument)
{
    static const char ZEROS[sizeof(uint64_t)];
    return argument->kind == PASSED_NULL ||
           (argument->kind == PASSED_POINTER && argument->size == 0) ||
           (argument->kind == PASSED_VALUE && argument->size == sizeof ZEROS &&
            memcmp(argument->bytes, ZEROS, sizeof ZEROS) == 0);
}

/* The source's name lets the case be pointed at that source. An overloaded one would not do. */
static const char *name_for_call(const RecordedKernel *kernel, Arena *arena)
{
    const char *name = demangle(kernel->name, arena).name, *symbol;
    Binary binary = {kernel->code->bytes, kernel->code->size};
    Error unknown;
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_:<>,*&+-() ", *at))
            return kernel->name;
    return binary_find_kernel(binary, name, arena, &symbol, &unknown) == STATUS_OK &&
                   same_string(symbol, kernel->name)
               ? name
               : kernel->name;
}

static void link_value(const CaseData *data, size_t side, Argument *value)
{
    Side own = data->shared;
    own.buffers = data->buffers[side];
    argument_link(&own, value, data->arena);
}

/* With the case's addresses for the program's, and with no name yet. */
static Argument make_value(const CaseData *data, size_t side, size_t index, Type type)
{
    const RecordedArgument *recorded = &data->memory[side].launch->launch.call->arguments[index];
    void *bytes = arena_copy(data->arena, recorded->bytes, recorded->size);
    relocations_apply(&data->memory[side].addresses, bytes, recorded->size);
    Argument value = {ARGUMENT_VALUE, .bytes = bytes, .size = recorded->size};
    if (memcmp(bytes, recorded->bytes, value.size) != 0)
        link_value(data, side, &value);
    value.type = case_type(data, type, value.link_count > 0);
    if (type_size(value.type) != value.size || value.type.lanes == 3)
        value.type = type_of(SCALAR_UNKNOWN, 1);
    if (value.link_count && value.size == sizeof(uint64_t) && !value.type.field_count)
        value.type = type_pointer();
    return value;
}

static void add_value(CaseData *data, const ValuePair *pair, size_t side, Argument value)
{
    value.name = case_data_name(data, pair->operands[0], pair->operands[1]);
    data->passed[side][pair->operands[side]->index] = value;
    if (type_is_known(value.type) && !value.link_count)
        side_add_param(&data->shared.params, data->arena, value.name, value.type, value.bytes);
}

static bool follows_download(const Recording *recording, const Event *launch)
{
    const Event *event = recording->events;
    while (event < launch && (recording_visit(recording, event)->kind != EVENT_TRANSFER ||
                              event->transfer->direction != DIRECTION_DOWNLOAD))
        event++;
    return event < launch;
}

/* A value that the host worked out from drifting results is an input like any other, so the sides
 * share one that differs only by rounding. With `only_equal` they do not: it may be the fault.
 * Addresses are the same only if they lead to the same place in the case. */
static bool can_share(const CaseData *data, const ValuePair *pair, const Argument values[2],
                      bool only_equal)
{
    if (pair->sizes[0] != pair->sizes[1] || !types_equal(pair->types[0], pair->types[1]))
        return false;
    if (values[0].link_count || values[1].link_count)
        return memcmp(values[0].bytes, values[1].bytes, values[0].size) == 0;
    return pair->gap <= (only_equal ? 0 : rounding_allowed(pair->scalar, data->diff->rtol));
}

static void add_values(CaseData *data, bool only_equal)
{
    ValuePairs pairs = pair_values(data->pair, data->arena);
    for (const ValuePair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
        const Operand *const *operands = pair->operands;
        Argument values[2] = {0};
        for (size_t side = 0; side < 2; side++)
            if (operands[side])
                values[side] = make_value(data, side, operands[side]->index, pair->types[side]);
        if (operands[0])
            add_value(data, pair, 0, values[0]);
        bool is_own =
            data->keeps_inputs || (!data->for_file && !types_equal(pair->types[0], pair->types[1]));
        if (operands[0] && operands[1] && is_own) {
            values[1].name = data->passed[0][operands[0]->index].name;
            data->passed[1][operands[1]->index] = values[1];
        } else if (operands[0] && operands[1] && can_share(data, pair, values, only_equal)) {
            data->passed[1][operands[1]->index] = data->passed[0][operands[0]->index];
        } else if (operands[1]) {
            add_value(data, pair, 1, values[1]);
        }
    }
}

/* Gives it no name. */
static Status make_view(const CaseData *data, size_t side, const ImageView *recorded,
                        BufferView *view, Error *error)
{
    *view = (BufferView){.offset = recorded->offset,
                         .is_writable = recorded->is_writable,
                         .image = recorded->image,
                         .sampler = recorded->sampler};
    if (!recorded->allocation)
        return STATUS_OK;
    const CasePart *place = memory_part(&data->memory[side], recorded->allocation, &view->offset);
    if (!place)
        return FAIL(error, STATUS_UNAVAILABLE, "the pixels of one of its images were not kept");
    view->buffer = place->buffer;
    if (recorded->allocation->kind != ALLOCATION_IMAGE)
        view->row_pitch = recorded->row_pitch;
    else if (DIALECTS[data->diff->recordings[side]->api].has_samplers &&
             memcmp(&view->image, &recorded->allocation->image, sizeof view->image) != 0)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "it sees an image in another format, which a case cannot hold");
    return STATUS_OK;
}

static const BufferView *add_view(CaseData *data, BufferView view, const char *wanted)
{
    Side *shared = &data->shared;
    if (view.image.dimensions)
        wanted = arena_printf(data->arena, "%s_%s", shared->buffers[view.buffer].name,
                              view.is_writable ? "surface" : "texture");
    view.name = case_free_name(wanted, &data->names, data->arena);
    shared->views[shared->view_count] = view;
    return &shared->views[shared->view_count++];
}

/* A handle in a struct cannot be told from a number, so it stays as it is, and its view gets it. */
static Status add_hidden_views(CaseData *data, size_t side, Error *error)
{
    const LaunchMemory *memory = &data->memory[side];
    if (memory->hidden_view_count && data->pair->launches[1] &&
        data->diff->recordings[0]->api == data->diff->recordings[1]->api)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "it may take a texture inside a struct, and two sides cannot give theirs the "
                    "same handle; extract each recording alone");
    for (size_t i = 0; i < memory->hidden_view_count; i++) {
        BufferView view;
        TRY(make_view(data, side, memory->hidden_views[i], &view, error));
        view.handle = memory->hidden_views[i]->handle;
        add_view(data, view, NULL);
    }
    return STATUS_OK;
}

/* OpenCL takes an image by the name of its buffer. */
static Status pass_view(CaseData *data, size_t side, size_t index, Error *error)
{
    const ImageView *recorded = data->pair->launches[side]->launch.call->arguments[index].view;
    BufferView view;
    TRY(make_view(data, side, recorded, &view, error));
    bool is_bare = recorded->allocation && recorded->allocation->kind == ALLOCATION_IMAGE &&
                   DIALECTS[data->diff->recordings[side]->api].has_samplers;
    view.name = is_bare ? data->shared.buffers[view.buffer].name : NULL;
    const BufferView *kept =
        is_bare ? arena_copy(data->arena, &view, sizeof view)
                : add_view(data, view, data->memory[side].kernel->operands[index].name);
    data->passed[side][index] = (Argument){ARGUMENT_VIEW, kept->name, .view = kept};
    return STATUS_OK;
}

static bool pass_pointer(CaseData *data, size_t side, const RecordedArgument *recorded,
                         Argument *argument)
{
    uint64_t offset = recorded->offset;
    const CasePart *place = memory_part(&data->memory[side], recorded->allocation, &offset);
    if (!place)
        return false;
    const BufferSpec *buffer = &data->buffers[side][place->buffer];
    uint64_t elements = offset / type_size(buffer->type);
    const char *name = offset
                           ? arena_printf(data->arena, "%s + %zu", buffer->name, (size_t)elements)
                           : buffer->name;
    *argument = (Argument){ARGUMENT_BUFFER, name, buffer->type, place->buffer, .offset = offset};
    return offset % type_size(buffer->type) == 0;
}

/* CUDA's recorder takes any 64-bit argument that equals a handle for that texture. */
static bool is_mistaken_number(const ImageView *view, Parameter parameter)
{
    return view->handle && parameter.kind == TAKES_VALUE && type_is_known(parameter.type) &&
           !same_string(parameter.spelling, "unsigned long long");
}

/* Likewise it takes for a pointer a struct, or a number, whose 64 bits are an address. */
static void pass_as_value(CaseData *data, size_t side, const Operand *operand, Argument *argument)
{
    uint64_t address = case_address(data->shared.buffers[argument->buffer].name) + argument->offset;
    *argument = (Argument){ARGUMENT_VALUE, case_data_name(data, operand, NULL), type_pointer(),
                           .bytes = arena_copy(data->arena, &address, sizeof address),
                           .size = sizeof address};
    link_value(data, side, argument);
}

/* Where OpenCL does not tell a parameter's kind, a null buffer is recorded as local memory. */
static Status pass_other(CaseData *data, size_t side, size_t index, Error *error)
{
    static const uint64_t NOWHERE = 0;
    const Event *launch = data->pair->launches[side];
    const RecordedArgument *recorded = &launch->launch.call->arguments[index];
    const Operand *operand = &data->memory[side].kernel->operands[index];
    Argument *argument = &data->passed[side][index];
    Parameter parameter = operand_parameter(operand, launch);
    bool is_cuda = DIALECTS[launch->launch.call->launch.api].has_addresses;
    bool takes_value = is_cuda && parameter.kind == TAKES_VALUE;
    if (recorded->kind == PASSED_VIEW && is_mistaken_number(recorded->view, parameter)) {
        *argument = (Argument){ARGUMENT_VALUE, case_data_name(data, operand, NULL), parameter.type,
                               .bytes = &recorded->view->handle, .size = sizeof(uint64_t)};
    } else if (recorded->kind == PASSED_VIEW) {
        return pass_view(data, side, index, error);
    } else if (recorded->kind == PASSED_POINTER && pass_pointer(data, side, recorded, argument)) {
        if (takes_value)
            pass_as_value(data, side, operand, argument);
    } else if (recorded->kind == PASSED_LOCAL && parameter.kind != TAKES_POINTER) {
        *argument =
            (Argument){ARGUMENT_LOCAL, "local", type_of(SCALAR_UNKNOWN, 1), .size = recorded->size};
    } else if (recorded->kind == PASSED_LOCAL || (is_null(recorded) && !takes_value)) {
        *argument = (Argument){ARGUMENT_NULL, "NULL", .bytes = &NOWHERE, .size = sizeof NOWHERE};
    } else if (recorded->kind == PASSED_VALUE && is_cuda) {
        *argument = make_value(data, side, index, parameter.type);
        argument->type = parameter.kind == TAKES_POINTER ? type_pointer() : argument->type;
        argument->name = case_data_name(data, operand, NULL);
    } else {
        return FAIL(error, STATUS_UNAVAILABLE, "argument %zu of %s was not recorded", index + 1,
                    data->memory[side].kernel->name);
    }
    return STATUS_OK;
}

/* A variable whose name is no identifier is one of the compiler's own constants, and one of another
 * module is memory like any other. One that is only read by its name needs only its contents. */
static void add_symbols(const CaseData *data, size_t side, KernelCall *call)
{
    const LaunchMemory *memory = &data->memory[side];
    const Code *code = memory->launch->launch.call->code;
    for (size_t i = 0; i < memory->part_count; i++) {
        const CasePart *place = &memory->parts[i];
        const Allocation *variable = place->block->snapshot->allocation;
        const BufferSpec *buffer = &data->buffers[side][place->buffer];
        if (!variable->symbol || !is_identifier(variable->symbol) ||
            (code && variable->code && variable->code != code))
            continue;
        *ARENA_PUSH(data->arena, call->symbols, call->symbol_count) =
            (Argument){ARGUMENT_BUFFER,
                       variable->symbol,
                       buffer->type,
                       place->buffer,
                       .size = buffer_bytes(buffer),
                       .is_bound = buffer->role != ROLE_IN || place->block->is_pointed_to ||
                                   buffer_bytes(buffer) > LARGEST_COPIED_SYMBOL};
    }
}

static Status make_call(CaseData *data, size_t side, KernelCall *call, Error *error)
{
    const RecordedCall *recorded = data->pair->launches[side]->launch.call;
    *call = (KernelCall){
        recorded->kernel->code->kind == CODE_CUBIN ? name_for_call(recorded->kernel, data->arena)
                                                   : recorded->kernel->name,
        recorded->launch, data->passed[side], .argument_count = recorded->argument_count,
        .attributes = recorded->attributes};
    memcpy(call->global_offset, recorded->global_offset, sizeof call->global_offset);
    TRY(add_hidden_views(data, side, error));
    for (size_t i = 0; i < call->argument_count; i++)
        if (!call->arguments[i].name)
            TRY(pass_other(data, side, i, error));
    add_symbols(data, side, call);
    return STATUS_OK;
}

Status case_calls_make(CaseData *data, bool differ, KernelCall calls[2], Error *error)
{
    const LaunchPair *pair = data->pair;
    size_t sides = pair->launches[1] ? 2 : 1, most_views = 0;
    for (size_t side = 0; side < sides; side++) {
        size_t count = pair->launches[side]->launch.call->argument_count;
        data->passed[side] = arena_allocate(data->arena, count, sizeof(Argument));
        most_views += count + data->memory[side].hidden_view_count;
    }
    data->shared.views = arena_allocate(data->arena, most_views, sizeof(BufferView));
    add_values(data, (differ && data->for_file) ||
                         !follows_download(data->diff->recordings[0], pair->launches[0]));
    for (size_t side = 0; side < sides; side++)
        TRY(make_call(data, side, &calls[side], error));
    return STATUS_OK;
}
