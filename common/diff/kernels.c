#include "diff/kernels.h"

#include "base/phrase.h"
#include "base/random.h"
#include "capture/table.h"
#include "source/mangled.h"
#include "source/parse.h"

#include <ctype.h>

static const char *stem_of(const char *name, Arena *arena)
{
    static const char *const NOISE[] = {"opencl", "kernel", "device", "1d_", "cuda",
                                        "ocl",    "gpu",    "cl",     "cu"};
    enum { SHORTEST_GLUED = 4 }; /* a shorter word counts only beside underscores */
    const char *scope = strrchr(name, ':');
    const char *start = scope && !strchr(name, '<') ? scope + 1 : name;
    char *stem = arena_string(arena, start), *end = stem;
    for (const char *at = start; *at;) {
        size_t skip = *at == '_';
        for (size_t i = 0; i < COUNT_OF(NOISE) && !skip; i++) {
            size_t length = strlen(NOISE[i]);
            if (strncasecmp(at, NOISE[i], length) == 0 &&
                (length >= SHORTEST_GLUED || NOISE[i][length - 1] == '_' ||
                 ((at == start || at[-1] == '_') && (!at[length] || at[length] == '_'))))
                skip = length;
        }
        if (!skip)
            *end++ = (char)tolower((unsigned char)*at);
        at += skip ? skip : 1;
    }
    *end = '\0';
    return stem;
}

/* Reads each build's source once. Returns NULL where there is none, or it cannot be read. */
static const Signature *source_signature(const Code *code, const char *name, Parsed **by_code,
                                         Arena *arena)
{
    Source source;
    Error unread;
    for (size_t i = 0; code && i < code->part_count; i++) {
        const Signature *in_part = source_signature(code->parts[i], name, by_code, arena);
        if (in_part)
            return in_part;
    }
    if (!code || code->kind != CODE_SOURCE)
        return NULL;
    if (!by_code[code->index]) {
        by_code[code->index] = arena_allocate(arena, 1, sizeof(Parsed));
        if (code_source(code, "/recorded", "program", arena, &source, &unread) == STATUS_OK)
            (void)source_parse(&source, API_OPENCL, arena, by_code[code->index], &unread);
    }
    const Declaration *found = parsed_kernel(by_code[code->index], name);
    return found ? &found->signature : NULL;
}

/* From the source, or else from the mangled name. The OpenCL runtime fills in what those lack, if
 * it tells. A const in a mangled name is not relied on. */
static Signature signature_of(const RecordedCall *call, Parsed **by_code, Arena *arena)
{
    const RecordedKernel *kernel = call->kernel;
    Signature mangled = demangle(kernel->name, arena).parameters;
    const Signature *known = source_signature(kernel->code, kernel->name, by_code, arena);
    Signature signature = {arena_allocate(arena, call->argument_count, sizeof(Parameter)),
                           call->argument_count};
    known = known ? known : &mangled;
    for (size_t i = 0; i < signature.count; i++) {
        Parameter *own = &signature.items[i];
        if (known->count == signature.count)
            *own = known->items[i];
        own->is_const &= known != &mangled;
        const RecordedParameter *told = &kernel->parameters[i];
        Error unknown;
        Type type;
        own->name = own->name && *own->name ? own->name : arena_string(arena, told->name);
        own->is_const |= told->is_const || told->space == SPACE_CONSTANT;
        own->kind = same_string(told->type, "sampler_t") ? TAKES_IMAGE : own->kind;
        if (!type_is_known(own->type) && told->type &&
            type_parse(phrase_trim(told->type, strchr(told->type, '*'), arena), &type, &unknown) ==
                STATUS_OK)
            own->type = type;
    }
    return signature;
}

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

/* What a launch reaches, other than through its pointers. */
static void add_hidden_operands(Kernel *kernel, const RecordedLaunch *launch, Arena *arena)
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

static void add_operands(Kernel *kernel, const RecordedLaunch *first, const Signature *signatures,
                         Arena *arena)
{
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const Parameter *parameter = &signatures[first->call->kernel->index].items[i];
        PassedKind passed = first->call->arguments[i].kind;
        const ImageView *view = first->call->arguments[i].view;
        bool is_named = parameter->name && is_identifier(parameter->name);
        bool is_pointer = passed == PASSED_POINTER || passed == PASSED_NULL ||
                          (passed == PASSED_VALUE && parameter->kind == TAKES_POINTER);
        bool is_value = passed == PASSED_VALUE && parameter->kind != TAKES_IMAGE;
        *ARENA_PUSH(arena, kernel->operands, kernel->operand_count) =
            (Operand){is_pointer                 ? OPERAND_POINTER
                      : view && view->allocation ? OPERAND_IMAGE
                      : is_value                 ? OPERAND_VALUE
                                                 : OPERAND_OTHER,
                      i,
                      .name = is_named ? parameter->name : arena_printf(arena, "arg%zu", i + 1),
                      .is_named = is_named,
                      .is_const = view ? !view->is_writable : parameter->is_const,
                      .signatures = signatures};
    }
    add_hidden_operands(kernel, first, arena);
}

static uint64_t hash_of_name(const char *name)
{
    return hash_bytes(HASH_START, name, strlen(name));
}

/* For each function of a program, by the hash of its stem: its builds and its launches in all. */
static uint64_t *tally_of(Table *tallies, const RecordedKernel *kernel, Arena *arena)
{
    const char *stem = stem_of(demangle(kernel->name, arena).plain, arena);
    return &table_place(tallies, hash_of_name(stem))->number;
}

static const uint64_t ONE_BUILD = 1ULL << 32;

/* Where the other program has no templates, it may build one kernel once for each instance. That
 * kernel has the template's name, or else as many builds and launches. */
static const char **shown_names(const Recording *recording, const Recording *other, Arena *arena)
{
    const char **names = arena_allocate(arena, recording->kernel_count, sizeof *names);
    const Recording *both[2] = {recording, other};
    bool may_merge = other && !DIALECTS[other->api].has_templates;
    Table tallies[2] = {0}, others = {0};
    for (size_t side = 0; side < 2 && may_merge; side++)
        for (size_t i = 0; i < both[side]->kernel_count; i++)
            *tally_of(&tallies[side], both[side]->kernels[i], arena) +=
                ONE_BUILD + both[side]->kernels[i]->launch_count;
    for (size_t i = 0; may_merge && i < other->kernel_count; i++)
        table_place(&others, *tally_of(&tallies[1], other->kernels[i], arena))->number = 1;
    for (size_t i = 0; i < recording->kernel_count; i++) {
        Demangled symbol = demangle(recording->kernels[i]->name, arena);
        names[i] = arena_string(arena, symbol.name);
        if (!may_merge || !strchr(symbol.name, '<'))
            continue;
        uint64_t own = *tally_of(&tallies[0], recording->kernels[i], arena);
        if (*tally_of(&tallies[1], recording->kernels[i], arena) ||
            (own >= 2 * ONE_BUILD && table_get(&others, own).number))
            names[i] = symbol.plain;
    }
    table_release(&tallies[0]);
    table_release(&tallies[1]);
    table_release(&others);
    return names;
}

static Kernel *kernel_for(KernelList *kernels, Table *by_name, const char *name,
                          const RecordedCall *call, Arena *arena)
{
    TableValue *known = table_place(by_name, random_bits(hash_of_name(name), call->argument_count));
    if (!known->pointer) {
        known->pointer = &kernels->items[kernels->count];
        kernels->items[kernels->count++] =
            (Kernel){name, .stem = stem_of(name, arena), .argument_count = call->argument_count};
    }
    return known->pointer;
}

KernelList kernels_find(const Recording *recording, const Recording *other, Arena *arena)
{
    KernelList kernels = {arena_allocate(arena, recording->kernel_count, sizeof(Kernel)), 0,
                          arena_allocate(arena, recording->kernel_count, sizeof(Kernel *))};
    Signature *signatures = arena_allocate(arena, recording->kernel_count, sizeof(Signature));
    Parsed **by_code = arena_allocate(arena, recording->code_count, sizeof(Parsed *));
    const char **names = shown_names(recording, other, arena);
    Table by_name = {0};
    for (size_t i = 0; i < recording->launch_count; i++) {
        const RecordedLaunch *launch = &recording_visit(recording, recording->launches[i])->launch;
        size_t build = launch->call->kernel->index;
        if (!kernels.of_recorded[build]) {
            kernels.of_recorded[build] =
                kernel_for(&kernels, &by_name, names[build], launch->call, arena);
            signatures[build] = signature_of(launch->call, by_code, arena);
        }
        Kernel *kernel = kernels.of_recorded[build];
        if (kernel->launch_count == 0)
            add_operands(kernel, launch, signatures, arena);
        *ARENA_PUSH(arena, kernel->launches, kernel->launch_count) = launch->number;
    }
    table_release(&by_name);
    kernels_shorten_names(&kernels, arena);
    return kernels;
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
