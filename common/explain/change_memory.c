/* Experiments on which memory a kernel uses, and on what it promises about it. */
#include "explain/experiments.h"

#include <inttypes.h>

/* The most that either API allows a kernel to declare, on NVIDIA. */
enum { MOST_STATIC_LOCAL = 48 << 10, MOST_CONSTANT = 64 << 10 };

static const char RESTRICT[] = "restrict __restrict __restrict__";
static const char CONSTANT[] = "__constant constant";
static const char LOCAL[] = "__local local __shared__";

/* For each buffer, whether the side passes it to a parameter that has one of the words. */
static bool *buffers_marked(const SideCode *side, const char *words, Arena *arena)
{
    bool *marked = arena_allocate(arena, side->side.buffer_count, sizeof *marked);
    for (size_t i = 0; i < side->kernels.count && side->readable; i++) {
        const Step *step = side->kernels.items[i];
        const Function *kernel =
            code_kernel(&side_code_of(side, step->source)->code, step->call.kernel);
        Span list = kernel ? kernel->parameters : (Span){0};
        for (size_t j = 0; j < step->call.argument_count; j++)
            if (span_has(span_take_item(&list), words) &&
                step->call.arguments[j].kind == ARGUMENT_BUFFER)
                marked[step->call.arguments[j].buffer] = true;
    }
    return marked;
}

/* Whether the kernel is launched, and always with one of the marked buffers at that position, and
 * at no other. */
static bool always_takes(const Change *change, const Function *kernel, size_t position,
                         const bool *marked)
{
    bool launched = false;
    for (size_t i = 0; i < change->own->kernels.count; i++) {
        const KernelCall *call = &change->own->kernels.items[i]->call;
        if (!change_launches(change, i, kernel))
            continue;
        const Argument *given = position < call->argument_count ? &call->arguments[position] : NULL;
        if (!given || given->kind != ARGUMENT_BUFFER || !marked[given->buffer])
            return false;
        for (const Argument *next = call->arguments; next < call->arguments + call->argument_count;
             next++)
            if (next != given && next->kind == ARGUMENT_BUFFER && next->buffer == given->buffer)
                return false;
        launched = true;
    }
    return launched;
}

typedef void Qualifier(Change *change, Span parameter);

static void qualify(Change *change, const bool *marked, Qualifier *qualifier)
{
    const Code *code = change->code;
    for (const Function *kernel = code->functions; kernel < code->functions + code->function_count;
         kernel++)
        for (size_t i = 0; kernel->is_kernel && function_parameter(kernel, i).count; i++)
            if (span_has(function_parameter(kernel, i), "*") &&
                always_takes(change, kernel, i, marked))
                qualifier(change, function_parameter(kernel, i));
}

static const char *restrict_word(const Change *change)
{
    return side_api(change->own) == API_CUDA ? "__restrict__" : "restrict";
}

static void add_restrict(Change *change, Span parameter)
{
    if (!span_has(parameter, RESTRICT))
        change_insert(change, code_index(change->code, parameter) + parameter_name(parameter),
                      label_printf("%s ", restrict_word(change)).text);
}

/* NVIDIA's compilers take an input that is restrict through the read-only cache, as __ldg does. */
void propose_restrict(Change *change)
{
    const Side *side = &change->other->side;
    bool *marked = buffers_marked(change->other, RESTRICT, change->arena);
    bool loads = side_code_has(change->other, "__ldg") && !side_code_has(change->own, "__ldg");
    for (size_t i = 0; i < side->buffer_count && loads; i++)
        marked[i] |= side->buffers[i].role == ROLE_IN;
    qualify(change, marked, add_restrict);
    if (!change->edit_count)
        return;
    change_differs(change, "has pointers that may overlap",
                   loads ? "loads with __ldg" : "declares them restrict");
    change->action = arena_printf(change->arena, "declare them %s", restrict_word(change));
}

static void make_constant(Change *change, Span parameter)
{
    size_t at = span_find_any(parameter, "__global global");
    if (at < parameter.count)
        change_replace(change, code_index(change->code, parameter) + at, 1, "__constant");
}

static bool uses_constant(const SideCode *side)
{
    return side_code_has(side, side_api(side) == API_CUDA ? "__constant__" : CONSTANT);
}

static void leave_constant(Change *change)
{
    Span words = change->code->words;
    for (size_t at = 0; at < words.count; at++) {
        Span rest = span_part(words, at, words.count);
        if (span_is(words, at, "__constant__"))
            change_replace(change, at, 1, span_is(words, at - 1, "__device__") ? "" : "__device__");
        else if (token_among(words.items[at], CONSTANT) && side_api(change->own) == API_OPENCL &&
                 span_is(rest, span_find_any(rest, "* , ; = [ )"), "*"))
            change_replace(change, at, 1, "__global");
    }
    if (!change->edit_count)
        return;
    change_differs(change, "reads constant memory", "does not");
    change->action = "keep the data in global memory";
}

void propose_constant_memory(Change *change)
{
    const SideCode *other = change->other;
    if (!uses_constant(other)) {
        leave_constant(change);
        return;
    }
    bool *marked = buffers_marked(other, CONSTANT, change->arena);
    for (size_t i = 0; i < other->kernels.count; i++) {
        const KernelCall *call = &other->kernels.items[i]->call;
        for (size_t j = 0; j < call->symbol_count; j++)
            if (call->symbols[j].kind == ARGUMENT_BUFFER)
                marked[call->symbols[j].buffer] = true;
    }
    for (size_t i = 0; i < change->own->side.buffer_count; i++)
        marked[i] &= buffer_bytes(&change->own->side.buffers[i]) <= MOST_CONSTANT;
    qualify(change, marked, make_constant);
    if (!change->edit_count)
        return;
    change_differs(change, "reads a buffer from global memory", "has it in constant memory");
    change->action = "declare the pointer __constant";
}

/* The most that any launch gives the kernel: at that position, or for CUDA in all. */
static uint64_t dynamic_bytes(const SideCode *side, const Change *only, const Function *kernel,
                              size_t position)
{
    uint64_t most = 0;
    for (size_t i = 0; i < side->kernels.count; i++) {
        const KernelCall *call = &side->kernels.items[i]->call;
        uint64_t bytes = call->launch.shared_bytes;
        for (size_t j = 0; j < call->argument_count; j++)
            if (call->arguments[j].kind == ARGUMENT_LOCAL && (!only || j == position))
                bytes += call->arguments[j].size;
        if ((!only || change_launches(only, i, kernel)) && bytes > most)
            most = bytes;
    }
    return most;
}

static const char *element_type(Span declaration, Arena *arena)
{
    Strings kept = {0};
    for (size_t i = 0; i < declaration.count; i++)
        if (!token_among(declaration.items[i], LOCAL) &&
            !token_among(declaration.items[i], RESTRICT) &&
            !token_among(declaration.items[i], "* const extern"))
            strings_add(&kept, arena, declaration.items[i]);
    return span_text((Span){kept.items, kept.count}, arena);
}

/* extern __shared__ T name[]; */
static void size_shared_array(Change *change, const Function *kernel)
{
    Span body = kernel->body, rest = span_part(body, span_find(body, "extern"), body.count);
    size_t open = span_find(rest, "[");
    uint64_t bytes = dynamic_bytes(change->own, change, kernel, 0);
    bool is_alone = !span_has(span_part(rest, 1, rest.count), "extern"); /* several would overlap */
    if (!span_is(rest, open + 1, "]") || !is_alone || !bytes || bytes > MOST_STATIC_LOCAL)
        return;
    size_t at = code_index(change->code, rest);
    change_replace(change, at, 1, "");
    change_insert(change, at + open + 1,
                  arena_printf(change->arena, "%" PRIu64 " / sizeof(%s)", bytes,
                               element_type(span_part(rest, 0, open - 1), change->arena)));
    for (size_t i = 0; i < change->own->kernels.count; i++)
        if (change_launches(change, i, kernel))
            change_launch(change, i)->call.launch.shared_bytes = 0;
}

/* The argument stays, as small as it can be, so that the call keeps its form. */
static void size_local_argument(Change *change, const Function *kernel, size_t position)
{
    Arena *arena = change->arena;
    Span parameter = function_parameter(kernel, position);
    uint64_t bytes = dynamic_bytes(change->own, change, kernel, position);
    size_t at = parameter_name(parameter);
    if (!bytes || !span_has(parameter, "*") || !span_has(parameter, LOCAL))
        return;
    const char *type = element_type(span_part(parameter, 0, at), arena),
               *name = parameter.items[at];
    change_shadow(change, kernel, parameter,
                  arena_printf(arena,
                               "__local %s %s_static[%" PRIu64 " / sizeof(%s)]; __local %s *", type,
                               name, bytes, type, type),
                  arena_printf(arena, "%s_static", name));
    for (size_t i = 0; i < change->own->kernels.count; i++) {
        if (!change_launches(change, i, kernel))
            continue;
        KernelCall *call = &change_launch(change, i)->call;
        call->arguments =
            arena_copy(arena, call->arguments, call->argument_count * sizeof(Argument));
        call->arguments[position].size = sizeof(int);
    }
}

void propose_static_local(Change *change)
{
    const Code *code = change->code;
    if (!dynamic_bytes(change->own, NULL, NULL, 0) || dynamic_bytes(change->other, NULL, NULL, 0) ||
        !side_code_has(change->other, LOCAL))
        return;
    change_differs(change, "sizes its local memory at the launch", "declares the size");
    change->obstacle =
        "it is not one array of a plain type, in the kernel itself, that fits a declaration";
    for (const Function *kernel = code->functions; kernel < code->functions + code->function_count;
         kernel++) {
        if (side_api(change->own) == API_CUDA)
            size_shared_array(change, kernel);
        for (size_t i = 0;
             side_api(change->own) == API_OPENCL && function_parameter(kernel, i).count; i++)
            size_local_argument(change, kernel, i);
    }
    if (change->edit_count)
        change->action = "declare the array in the kernel, with its size";
}
