/* Evidence that neighbouring threads touch neighbouring elements on one side only. */
#include "explain/experiments.h"

/* The variables that are set from the thread's index on the first axis, without multiplying or
 * dividing it. They have consecutive values in neighbouring threads. */
static Strings thread_variables(Span body, Arena *arena)
{
    Strings names = {0};
    for (size_t at = 1; at < body.count; at++) {
        if (!span_is(body, at, "="))
            continue;
        Span value = span_part(body, at + 1, body.count);
        value = span_part(value, 0, span_find(value, "; ,"));
        size_t index = span_find(value, "threadIdx get_global_id get_local_id");
        if (token_among(span_at(value, index + 2), "x 0") && !span_has(value, "/ % > &") &&
            !span_is(value, index - 1, "*") && !span_has(span_part(value, index, index + 5), "*"))
            strings_add(&names, arena, body.items[at - 1]);
    }
    return names;
}

typedef struct {
    Span words; /* from the buffer's name on; or none */
    const char *variable;
} Subscript;

/* A buffer's first subscript that multiplies such a variable, and its first that does not. */
typedef struct {
    Subscript strided, adjacent;
} Subscripts;

static Subscripts subscripts_of(const SideCode *side, size_t launch, size_t buffer, Arena *arena)
{
    const Declaration *kernel = side_kernel(side, launch);
    const KernelCall *call = &side->kernels.items[launch]->call;
    Subscripts found = {0};
    size_t position = 0;
    while (position < call->argument_count && (call->arguments[position].kind != ARGUMENT_BUFFER ||
                                               call->arguments[position].buffer != buffer))
        position++;
    if (!kernel || position >= kernel->signature.count)
        return found;
    Span body = kernel->body;
    Strings variables = thread_variables(body, arena);
    for (size_t at = 0; at < body.count; at++) {
        if (!span_is(body, at, kernel->signature.items[position].name) ||
            !span_is(body, at + 1, "["))
            continue;
        Span subscript = span_part(body, at, span_close(body, at + 1) + 1);
        for (size_t i = 2; i < subscript.count; i++) {
            bool multiplied = span_is(subscript, i - 1, "*") || span_is(subscript, i + 1, "*");
            Subscript *kind = multiplied ? &found.strided : &found.adjacent;
            if (!kind->variable && strings_contain(&variables, subscript.items[i]) &&
                (multiplied || !span_has(subscript, "(")))
                *kind = (Subscript){subscript, subscript.items[i]};
        }
    }
    return found;
}

static void compare_subscripts(Change *change, size_t launch, size_t buffer)
{
    const SideCode *own = change->own, *other = change->other;
    Arena *arena = change->arena;
    Subscript mine = subscripts_of(own, launch, buffer, arena).strided;
    if (!mine.variable)
        return;
    Subscripts theirs = subscripts_of(other, launch, buffer, arena);
    if (!theirs.adjacent.variable || theirs.strided.variable)
        return;
    change_point_at(change, code_index(change->code, mine.words));
    change_differs(change,
                   arena_printf(arena, "multiplies the thread's index, %s, in %s", mine.variable,
                                span_text(mine.words, arena)),
                   arena_printf(arena, "only adds its own, %s, in %s", theirs.adjacent.variable,
                                span_text(theirs.adjacent.words, arena)));
    change->obstacle = "another order of the data or the threads may compute something else";
}

void propose_access_pattern(Change *change)
{
    const SideCode *own = change->own;
    if (!change->other->readable || !side_codes_pair(own, change->other))
        return;
    for (size_t i = 0; i < own->kernels.count && !change->own_fact; i++) {
        if (own->kernels.items[i]->source != change->code->source)
            continue;
        for (size_t buffer = 0; buffer < own->side.buffer_count; buffer++)
            compare_subscripts(change, i, buffer);
    }
}
