#include "tune/search.h"

enum { LARGEST_SAVED = 256 << 20 };

static bool is_saved(const BufferSpec *buffer)
{
    return (buffer->fill.kind == FILL_RANDOM || buffer->fill.kind == FILL_FORMULA) &&
           !buffer->field_count && buffer->type.scalar != SCALAR_UNKNOWN &&
           buffer_bytes(buffer) <= LARGEST_SAVED;
}

static const char *path_of(const SpaceSearch *search, size_t buffer, Arena *arena)
{
    return arena_printf(arena, "%s/input-%zu.npy", search->folder, buffer);
}

Status inputs_save(const SpaceSearch *search, Error *error)
{
    const Side *start = search->space->start;
    for (size_t i = 0; i < start->buffer_count; i++)
        if (is_saved(&start->buffers[i]))
            TRY(artefacts_save_input(start, &start->buffers[i],
                                     path_of(search, i, &search->result->arena), error));
    return STATUS_OK;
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
    return a->count == b->count && a->type.scalar == b->type.scalar &&
           a->type.lanes == b->type.lanes && first->kind == second->kind &&
           first->made_as == second->made_as && first->seed == second->seed &&
           first->low == second->low && first->high == second->high &&
           (first->kind != FILL_FORMULA || same_formula(first->formula, second->formula));
}

void inputs_use_saved(const SpaceSearch *search, Side *side, Arena *arena)
{
    const BufferSpec *saved = search->space->start->buffers;
    for (size_t i = 0; i < side->buffer_count; i++)
        if (is_saved(&saved[i]) && same_contents(&saved[i], &side->buffers[i]))
            side->buffers[i].fill = (Fill){FILL_FILE, .path = path_of(search, i, arena)};
}
