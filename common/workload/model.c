#include "workload/model.h"

Case case_on(const char *name, const TargetNames *targets, Arena *arena)
{
    Side *sides = arena_allocate(arena, targets->count, sizeof *sides);
    size_t uses[API_COUNT] = {0};
    for (size_t i = 0; i < targets->count; i++) {
        Api api = targets->items[i].api;
        sides[i].target = targets->items[i];
        sides[i].name =
            uses[api]++ ? arena_printf(arena, "%s%zu", API_NAMES[api], uses[api]) : API_NAMES[api];
    }
    return (Case){.name = name, .stem = name, .sides = sides, .side_count = targets->count};
}

Status side_input(const Side *side, const BufferSpec *buffer, size_t first, size_t count,
                  void *values, Error *error)
{
    TRY(fill_make(&buffer->fill, buffer->type.scalar, first, count, values, error));
    if (side->adjust_input)
        side->adjust_input(side, first, count, values);
    return STATUS_OK;
}
