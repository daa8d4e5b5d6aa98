#include "diff/kernels.h"

#include "base/phrase.h"
#include "case/lines.h"
#include "source/mangled.h"
#include "source/signature.h"

#include <ctype.h>
#include <string.h>

static const char *stem_of(const char *name, Arena *arena)
{
    static const char *const NOISE[] = {"opencl", "kernel", "cuda", "ocl", "gpu", "cl", "cu"};
    enum { SHORTEST_GLUED = 4 }; /* a shorter word counts only between underscores */
    const char *scope = strrchr(name, ':');
    const char *start = scope && !strchr(name, '<') ? scope + 1 : name;
    char *stem = arena_string(arena, start), *end = stem;
    for (const char *at = start; *at;) {
        size_t skip = *at == '_';
        for (size_t i = 0; i < COUNT_OF(NOISE) && !skip; i++) {
            size_t length = strlen(NOISE[i]);
            if (strncasecmp(at, NOISE[i], length) == 0 &&
                (length >= SHORTEST_GLUED ||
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

/* The source behind its -D flags and its headers, which is all that a signature depends on. */
static const Outline *outline_of(const Code *code, Arena *arena)
{
    Text text = {0};
    Strings flags = {0};
    Error unread;
    (void)split_words(code->flags, arena, &flags, &unread);
    for (size_t i = 0; i < flags.count; i++) {
        if (!starts_with(flags.items[i], "-D"))
            continue;
        const char *macro = flags.items[i] + 2;
        macro = *macro || i + 1 == flags.count ? macro : flags.items[++i];
        int name = (int)strcspn(macro, "=");
        text_printf(&text, "#define %.*s %s\n", name, macro, macro[name] ? macro + name + 1 : "1");
    }
    for (size_t i = code->header_count; i-- > 0;)
        text_printf(&text, "%s\n", code->headers[i].text);
    text_add(&text, code->bytes);
    Outline *outline = arena_allocate(arena, 1, sizeof *outline);
    if (outline_read(text_finish(&text, arena), NULL, API_OPENCL, arena, outline, &unread))
        outline->kernel_count = 0;
    return outline;
}

static void read_source(Kernel *kernel, const Outline *outline, Arena *arena)
{
    for (size_t i = 0; i < outline->kernel_count; i++) {
        TextSignature signature;
        Error unread;
        if (!same_string(outline->kernels[i].name, kernel->name) ||
            signature_read(outline, &outline->kernels[i], arena, &signature, &unread) ||
            signature.parameter_count != kernel->argument_count)
            continue;
        for (size_t j = 0; j < signature.parameter_count; j++) {
            const TextParameter *parameter = &signature.parameters[j];
            Operand *operand = &kernel->operands[j];
            if (*parameter->name) /* PoCL reports some under other names, as step under _cl_step */
                operand->name = parameter->name;
            if (operand->type.scalar == SCALAR_UNKNOWN)
                operand->type = parameter->type;
            operand->never_read = !parameter->is_read;
        }
    }
}

static Operand describe_argument(const RecordedCall *call, size_t index, const Demangled *symbol,
                                 Arena *arena)
{
    PassedKind passed = call->arguments[index].kind;
    Operand operand = {.kind = passed == PASSED_VALUE                              ? OPERAND_VALUE
                               : passed == PASSED_POINTER || passed == PASSED_NULL ? OPERAND_POINTER
                                                                                   : OPERAND_OTHER,
                       .index = index};
    if (symbol->parameters.count == call->argument_count) {
        operand.type = symbol->parameters.items[index].type;
        if (symbol->parameters.items[index].kind == TAKES_POINTER)
            operand.kind = OPERAND_POINTER;
    }
    if (index >= call->kernel->parameter_count)
        return operand;
    const RecordedParameter *told = &call->kernel->parameters[index];
    operand.name = arena_string(arena, told->name);
    operand.is_const = told->is_const || told->space == SPACE_CONSTANT;
    Error unknown;
    Type type;
    if (told->type && type_parse(phrase_trim(told->type, strchr(told->type, '*'), arena), &type,
                                 &unknown) == STATUS_OK)
        operand.type = type;
    return operand;
}

static bool is_passed(const RecordedCall *call, const Allocation *allocation)
{
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->arguments[i].kind == PASSED_POINTER &&
            call->arguments[i].allocation == allocation)
            return true;
    return false;
}

bool launch_reaches_allocation(const Event *launch, const Allocation *allocation)
{
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        if (launch->launch.snapshots[i].allocation == allocation)
            return true;
    return is_passed(launch->launch.call, allocation);
}

bool launch_is_stored(const Event *launch)
{
    const Snapshot *snapshots = launch->launch.snapshots;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        if (!snapshots[i].before->stored || !snapshots[i].after->stored)
            return false;
    return launch->launch.snapshot_count > 0;
}

/* What a launch reaches, other than through its pointers. */
static void add_hidden_operands(Kernel *kernel, const RecordedLaunch *launch, Arena *arena)
{
    for (size_t i = 0, indirect = 0; i < launch->snapshot_count; i++) {
        const Allocation *allocation = launch->snapshots[i].allocation;
        if (is_passed(launch->call, allocation))
            continue;
        Operand *operand = ARENA_PUSH(arena, kernel->operands, kernel->operand_count);
        if (allocation->symbol) {
            const char *symbol = arena_string(arena, allocation->symbol);
            *operand =
                (Operand){OPERAND_SYMBOL, .symbol = symbol, .name = symbol, .is_named = true};
        } else {
            *operand = (Operand){OPERAND_INDIRECT, indirect,
                                 .name = arena_printf(arena, "in_struct%zu", indirect + 1)};
            indirect++;
        }
        operand->type.lanes = 1;
    }
}

static void describe(Kernel *kernel, const Recording *recording, const Outline **outlines,
                     Arena *scratch, Arena *arena)
{
    const RecordedLaunch *first = &recording->launches[kernel->launches[0] - 1]->launch;
    const Code *code = first->call->kernel->code;
    Demangled symbol = demangle(first->call->kernel->name, scratch);
    for (size_t i = 0; i < kernel->argument_count; i++)
        *ARENA_PUSH(arena, kernel->operands, kernel->operand_count) =
            describe_argument(first->call, i, &symbol, arena);
    if (code && code->kind == CODE_SOURCE) {
        if (!outlines[code->index])
            outlines[code->index] = outline_of(code, scratch);
        read_source(kernel, outlines[code->index], scratch);
    }
    for (Operand *operand = kernel->operands; operand < kernel->operands + kernel->operand_count;
         operand++) {
        operand->is_named = operand->name && is_identifier(operand->name);
        operand->name = operand->is_named ? arena_string(arena, operand->name)
                                          : arena_printf(arena, "arg%zu", operand->index + 1);
        if (operand->type.scalar == SCALAR_UNKNOWN || operand->type.lanes == 0)
            operand->type.lanes = 1;
    }
    add_hidden_operands(kernel, first, arena);
}

static const char *shown_name(const RecordedKernel *recorded, const Recording *other, Arena *arena)
{
    Demangled symbol = demangle(recorded->name, arena);
    for (size_t i = 0; strchr(symbol.name, '<') && other && i < other->kernel_count; i++)
        if (other->api == API_OPENCL &&
            same_string(stem_of(symbol.plain, arena), stem_of(other->kernels[i]->name, arena)))
            return symbol.plain;
    return arena_string(arena, symbol.name);
}

static Kernel *kernel_for(Kernels *kernels, const RecordedCall *call, const Recording *other,
                          Arena *arena)
{
    const char *name = shown_name(call->kernel, other, arena);
    for (Kernel *kernel = kernels->items; kernel < kernels->items + kernels->count; kernel++)
        if (kernel->argument_count == call->argument_count && same_string(kernel->name, name))
            return kernel;
    Kernel *kernel = &kernels->items[kernels->count++];
    *kernel = (Kernel){name, stem_of(name, arena), .argument_count = call->argument_count};
    return kernel;
}

Kernels kernels_find(const Recording *recording, const Recording *other, Arena *arena)
{
    Kernels kernels = {arena_allocate(arena, recording->kernel_count, sizeof(Kernel)), 0,
                       arena_allocate(arena, recording->kernel_count, sizeof(Kernel *))};
    for (size_t i = 0; i < recording->launch_count; i++) {
        const RecordedCall *call = recording->launches[i]->launch.call;
        Kernel **kernel = &kernels.of_recorded[call->kernel->index];
        if (!*kernel)
            *kernel = kernel_for(&kernels, call, other, arena);
        *ARENA_PUSH(arena, (*kernel)->launches, (*kernel)->launch_count) = (uint32_t)i + 1;
    }
    Arena scratch = {0};
    const Outline **outlines = arena_allocate(&scratch, recording->code_count, sizeof(Outline *));
    for (size_t i = 0; i < kernels.count; i++)
        describe(&kernels.items[i], recording, outlines, &scratch, arena);
    arena_release(&scratch);
    return kernels;
}

bool same_launches(const Recording *a, const Recording *b)
{
    if (a->launch_count != b->launch_count || a->kernel_count != b->kernel_count)
        return false;
    for (size_t i = 0; i < a->kernel_count; i++)
        if (!same_string(a->kernels[i]->name, b->kernels[i]->name))
            return false;
    for (size_t i = 0; i < a->launch_count; i++)
        if (a->launches[i]->launch.call->kernel->index !=
            b->launches[i]->launch.call->kernel->index)
            return false;
    return true;
}

static Region pointer_region(const RecordedCall *call, size_t index)
{
    if (index >= call->argument_count || call->arguments[index].kind != PASSED_POINTER)
        return (Region){0};
    const RecordedArgument *own = &call->arguments[index];
    Region region = {own->allocation, own->offset, own->size, .size = own->size};
    for (const RecordedArgument *other = call->arguments;
         other < call->arguments + call->argument_count; other++)
        if (other->kind == PASSED_POINTER && other->allocation == own->allocation &&
            other->offset > own->offset && other->offset - own->offset < region.size)
            region.size = other->offset - own->offset;
    return region;
}

static bool is_hidden_operand(const Operand *operand, const RecordedCall *call,
                              const Allocation *allocation, size_t *indirect)
{
    if (operand->kind == OPERAND_SYMBOL)
        return same_string(operand->symbol, allocation->symbol);
    return operand->kind == OPERAND_INDIRECT && !allocation->symbol &&
           !is_passed(call, allocation) && (*indirect)++ == operand->index;
}

Region operand_region(const Operand *operand, const Event *launch)
{
    const RecordedCall *call = launch->launch.call;
    Region region =
        operand->kind == OPERAND_POINTER ? pointer_region(call, operand->index) : (Region){0};
    for (size_t i = 0, indirect = 0; i < launch->launch.snapshot_count; i++) {
        const Snapshot *snapshot = &launch->launch.snapshots[i];
        const Allocation *allocation = snapshot->allocation;
        if (is_hidden_operand(operand, call, allocation, &indirect))
            region = (Region){allocation, 0, allocation->size, .size = allocation->size};
        if (allocation == region.allocation) {
            region.before = snapshot->before;
            region.after = snapshot->after;
        }
    }
    return region;
}
