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
    const Signature *known = kernel->signature
                                 ? kernel->signature
                                 : source_signature(kernel->code, kernel->name, by_code, arena);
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
    kernel_add_hidden_operands(kernel, first, arena);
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
