/* The experiment for a side that holds in double what the other holds in float. */
#include "explain/experiments.h"

#include <string.h>

static const Argument *value_named(const SideCode *side, const char *name)
{
    for (size_t i = 0; name && i < side->kernels.count; i++) {
        const KernelCall *call = &side->kernels.items[i]->call;
        for (const Argument *at = call->arguments; at < call->arguments + call->argument_count;
             at++)
            if (at->kind == ARGUMENT_VALUE && same_string(at->name, name))
                return at;
    }
    return NULL;
}

/* A case's sides have the same buffers and values, each in its own types. */
static void take_others_types(Change *change)
{
    BufferSpec *buffers = change->other->side.buffers;
    for (size_t i = 0; i < change->own->kernels.count; i++) {
        KernelCall *call = &change_launch(change, i)->call;
        call->arguments =
            arena_copy(change->arena, call->arguments, call->argument_count * sizeof(Argument));
        for (Argument *at = call->arguments; at < call->arguments + call->argument_count; at++) {
            const Argument *value = value_named(change->other, at->name);
            if (at->kind == ARGUMENT_BUFFER)
                at->type = buffers[at->buffer].type;
            else if (at->kind == ARGUMENT_VALUE && value)
                *at = *value;
        }
    }
    change->side.buffers = buffers;
}

void propose_precision(Change *change)
{
    Span words = change->code->words;
    if (!change->own->side.types_vary || !side_code_takes_doubles(change->own) ||
        side_code_takes_doubles(change->other))
        return;
    for (size_t at = 0; at < words.count; at++)
        if (token_among(words.items[at], "double double2 double3 double4 double8 double16"))
            change_replace(
                change, at, 1,
                arena_printf(change->arena, "float%s", words.items[at] + strlen("double")));
        else
            change_double_literal(change, at);
    take_others_types(change);
    change_differs(change, "has buffers of double", "holds them in float");
    change->action = "hold the data in float, and compute in it";
}
