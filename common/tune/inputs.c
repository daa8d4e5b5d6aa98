#include "tune/search.h"

#include <stdlib.h>

enum { LARGEST_SHARED = 256 << 20 };

/* An input that cannot be made here is left for each candidate to make, and to report on. */
void inputs_make(SpaceSearch *search)
{
    const Side *start = search->space->start;
    search->inputs = arena_allocate(&search->result->arena, start->buffer_count, sizeof(void *));
    for (size_t i = 0; i < start->buffer_count; i++) {
        const BufferSpec *buffer = &start->buffers[i];
        if ((buffer->fill.kind != FILL_RANDOM && buffer->fill.kind != FILL_FORMULA) ||
            buffer_bytes(buffer) > LARGEST_SHARED)
            continue;
        void *bytes = malloc(buffer_bytes(buffer));
        if (bytes &&
            side_input(start, buffer, 0, buffer_scalars(buffer), bytes, &(Error){""}) == STATUS_OK)
            search->inputs[i] = bytes;
        else
            free(bytes);
    }
}

void inputs_release(SpaceSearch *search)
{
    for (size_t i = 0; i < search->space->start->buffer_count; i++)
        free(search->inputs[i]);
}

static bool same_formula(const Formula *a, const Formula *b)
{
    bool same = a->length == b->length && a->lanes == b->lanes;
    for (size_t i = 0; same && i < a->length; i++) {
        const Term *first = &a->code[i].constant, *second = &b->code[i].constant;
        same = a->code[i].operation == b->code[i].operation && first->is_real == second->is_real &&
               first->whole == second->whole && first->real == second->real;
    }
    return same;
}

static bool same_contents(const BufferSpec *a, const BufferSpec *b)
{
    const Fill *first = &a->fill, *second = &b->fill;
    return a->count == b->count && buffer_bytes(a) == buffer_bytes(b) &&
           a->type.scalar == b->type.scalar && a->type.lanes == b->type.lanes &&
           first->kind == second->kind && first->made_as == second->made_as &&
           first->seed == second->seed && first->low == second->low &&
           first->high == second->high &&
           (first->kind != FILL_FORMULA || same_formula(first->formula, second->formula));
}

void inputs_share(const SpaceSearch *search, Side *side)
{
    for (size_t i = 0; i < side->buffer_count; i++)
        if (search->inputs[i] &&
            same_contents(&search->space->start->buffers[i], &side->buffers[i]))
            side->buffers[i].fill = fill_of_bytes(search->inputs[i]);
}
