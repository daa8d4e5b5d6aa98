/* Experiments on which memory a kernel uses, and on what it promises about it. */
#include "explain/experiments.h"

#include <inttypes.h>
#include <string.h>

/* The most that either API allows a kernel to declare, on NVIDIA. */
enum { MOST_STATIC_LOCAL = 48 << 10, MOST_CONSTANT = 64 << 10 };

static bool is_restrict(const Parameter *parameter)
{
    return parameter->is_restrict;
}

static bool is_in_constant_memory(const Parameter *parameter)
{
    return parameter->in_constant_memory;
}

/* For each buffer, whether the side passes it to a parameter that has the property. */
static bool *buffers_marked(const SideCode *side, bool (*has)(const Parameter *), Arena *arena)
{
    bool *marked = arena_allocate(arena, side->side.buffer_count, sizeof *marked);
    for (size_t i = 0; i < side->kernels.count; i++) {
        const KernelCall *call = &side->kernels.items[i]->call;
        const Declaration *kernel = side_kernel(side, i);
        for (size_t j = 0; kernel && j < call->argument_count && j < kernel->signature.count; j++)
            if (call->arguments[j].kind == ARGUMENT_BUFFER && has(&kernel->signature.items[j]))
                marked[call->arguments[j].buffer] = true;
    }
    return marked;
}

/* Whether every launch of the kernel has a marked buffer at that position, and does not also have
 * the same buffer at another. */
static bool always_takes(const Change *change, const Declaration *kernel, size_t position,
                         const bool *marked)
{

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
    }
    return true;
}

typedef void Qualifier(Change *change, const Parameter *parameter, Span tokens);

/* Calls the qualifier for each pointer parameter that always takes a marked buffer. */
static void qualify(Change *change, const bool *marked, Qualifier *qualifier)
{
    for (size_t k = 0; k < change->code->kernel_count; k++) {
        const Declaration *kernel = change->code->kernels[k];
        for (size_t i = 0; i < kernel->signature.count; i++)
            if (parameter_tokens(kernel, i).count && always_takes(change, kernel, i, marked))
                qualifier(change, &kernel->signature.items[i], parameter_tokens(kernel, i));
    }
}

static const Dialect *dialect_of(const SideCode *side)
{
    return &DIALECTS[side_api(side)];
}

/* One that is declared as an array, as in `float x[]`, has no place for the keyword. */
static void add_restrict(Change *change, const Parameter *parameter, Span tokens)
{
    size_t name = code_index(change->code, tokens) + tokens.count - 1;
    if (!parameter->is_restrict && !span_is(change->code->words, name + 1, "["))
        change_insert(change, name,
                      label_printf("%s ", dialect_of(change->own)->restrict_keyword).text);
}

/* NVIDIA's compilers load an input that is restrict through the read-only cache, as __ldg does. */
void propose_restrict(Change *change)
{
    const Side *side = &change->other->side;
    bool *marked = buffers_marked(change->other, is_restrict, change->arena);
    bool loads = side_code_has(change->other, "__ldg") && !side_code_has(change->own, "__ldg");
    for (size_t i = 0; i < side->buffer_count && loads; i++)
        marked[i] |= side->buffers[i].role == ROLE_IN;
    qualify(change, marked, add_restrict);
    if (!change->edit_count)
        return;
    change_differs(change, "has pointers that may overlap",
                   loads ? "loads with __ldg" : "declares them restrict");
    change->action =
        arena_printf(change->arena, "declare them %s", dialect_of(change->own)->restrict_keyword);
}

/* Only OpenCL has the keyword. In CUDA, `global` can only be the last token: the name. */
static void make_constant(Change *change, const Parameter *parameter, Span tokens)
{
    size_t at = span_find(tokens, "__global global");
    if (parameter->kind == TAKES_POINTER && at + 1 < tokens.count)
        change_replace(change, code_index(change->code, tokens) + at, 1, "__constant");
}

static void leave_constant(Change *change)
{
    Span words = change->code->words;
    for (size_t at = 0; at < words.count; at++) {
        Span rest = span_part(words, at, words.count);
        if (!token_among(words.items[at], dialect_of(change->own)->constant_keywords))
            continue;
        if (dialect_of(change->own)->has_symbols)
            change_replace(change, at, 1, span_is(words, at - 1, "__device__") ? "" : "__device__");
        else if (span_is(rest, span_find(rest, "* , ; = [ )"), "*"))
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
    bool *marked = buffers_marked(other, is_in_constant_memory, change->arena);
    if (!side_code_has(other, dialect_of(other)->constant_keywords) &&
        !memchr(marked, true, other->side.buffer_count)) {
        leave_constant(change);
        return;
    }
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

static bool sizes_local_memory_at_launch(const SideCode *side)
{
    bool found = false;
    for (size_t i = 0; i < side->kernels.count; i++) {
        const KernelCall *call = &side->kernels.items[i]->call;
        found |= call->launch.shared_bytes > 0;
        for (size_t j = 0; j < call->argument_count; j++)
            found |= call->arguments[j].kind == ARGUMENT_LOCAL;
    }
    return found;
}

/* The most local memory that any launch gives the kernel: for OpenCL, at that position. */
static uint64_t dynamic_bytes(const Change *change, const Declaration *kernel, size_t position)
{
    uint64_t most = 0;
    for (size_t i = 0; i < change->own->kernels.count; i++) {
        const KernelCall *call = &change->own->kernels.items[i]->call;
        uint64_t bytes = call->launch.shared_bytes;
        if (position < call->argument_count && call->arguments[position].kind == ARGUMENT_LOCAL)
            bytes = call->arguments[position].size;
        if (bytes > most && change_launches(change, i, kernel))
            most = bytes;
    }
    return most;
}

static const char *element_type(Span declaration, Arena *arena)
{
    static const char QUALIFIERS[] =
        "* const extern __local local __shared__ restrict __restrict __restrict__";
    Strings kept = {0};
    for (size_t i = 0; i < declaration.count; i++)
        if (!token_among(declaration.items[i], QUALIFIERS))
            strings_add(&kept, arena, declaration.items[i]);
    return span_text((Span){kept.items, kept.count}, arena);
}

/* extern __shared__ T name[]; */
static void size_shared_array(Change *change, const Declaration *kernel)
{
    Span body = kernel->body, rest = span_part(body, span_find(body, "extern"), body.count);
    size_t open = span_find(rest, "[");
    uint64_t bytes = dynamic_bytes(change, kernel, 0);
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
            change_call(change, i)->launch.shared_bytes = 0;
}

/* The argument stays, as small as it can be, so that the call keeps its form. */
static void size_local_argument(Change *change, const Declaration *kernel, size_t position)
{
    Arena *arena = change->arena;
    Span parameter = parameter_tokens(kernel, position);
    uint64_t bytes = dynamic_bytes(change, kernel, position);

    if (!bytes || !span_has(parameter, "*"))
        return;
    const char *type = element_type(span_part(parameter, 0, parameter.count - 1), arena),
               *name = kernel->signature.items[position].name;
    change_shadow(change, kernel, parameter,
                  arena_printf(arena,
                               "__local %s %s_static[%" PRIu64 " / sizeof(%s)]; __local %s *", type,
                               name, bytes, type, type),
                  arena_printf(arena, "%s_static", name));
    for (size_t i = 0; i < change->own->kernels.count; i++)
        if (change_launches(change, i, kernel) &&
            position < change->own->kernels.items[i]->call.argument_count)
            change_call(change, i)->arguments[position].size = sizeof(int);
}

void propose_static_local(Change *change)
{
    const Code *code = change->code;
    if (!sizes_local_memory_at_launch(change->own) || sizes_local_memory_at_launch(change->other) ||
        !side_code_has(change->other, dialect_of(change->other)->shared_keywords))
        return;
    change_differs(change, "sizes its local memory at the launch", "declares the size");
    change->obstacle =
        "it is not one array of a plain type, in the kernel itself, that fits a declaration";
    for (size_t k = 0; k < code->kernel_count; k++) {
        if (dialect_of(change->own)->has_dynamic_shared)
            size_shared_array(change, code->kernels[k]);
        else
            for (size_t i = 0; i < code->kernels[k]->signature.count; i++)
                size_local_argument(change, code->kernels[k], i);
    }
    if (change->edit_count)
        change->action = "declare the array in the kernel, with its size";
}
