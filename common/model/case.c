#include "model/case.h"

#include <strings.h>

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

size_t side_twin(const Case *model, size_t index)
{
    const Side *own = &model->sides[index], *other = model->sides;
    while (
        other < model->sides + model->side_count &&
        (other->target.api == own->target.api ||
         strcasecmp(other->variant ? other->variant : "", own->variant ? own->variant : "") != 0))
        other++;
    return (size_t)(other - model->sides);
}

static void list_launches(Step *steps, size_t count, bool *seen, Arena *arena, StepList *list)
{
    for (size_t i = 0; i < count; i++) {
        Step *step = &steps[i];
        if (step->kind >= STEP_LOOP)
            list_launches(step->body, loop_size(step), seen, arena, list);
        if (step->kind >= STEP_SWAP || (seen && seen[step->id]))
            continue;
        *ARENA_PUSH(arena, list->items, list->count) = step;
        if (seen)
            seen[step->id] = true;
    }
}

StepList side_launches(const Side *side, bool first_only, Arena *arena)
{
    StepList list = {0};
    bool *seen = first_only && side_is_sequence(side)
                     ? arena_allocate(arena, side->step_names.count, sizeof *seen)
                     : NULL;
    list_launches(side->steps, side->step_count, seen, arena, &list);
    return list;
}

StepList side_kernels(const Side *side, Arena *arena)
{
    StepList all = side_launches(side, true, arena), kernels = {all.items, 0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->kind == STEP_KERNEL)
            kernels.items[kernels.count++] = all.items[i];
    return kernels;
}

bool steps_may_change(const Step *steps, size_t count, size_t buffer)
{
    for (size_t i = 0; i < count; i++) {
        const Step *step = &steps[i];
        if (step->kind >= STEP_LOOP ? steps_may_change(step->body, loop_size(step), buffer)
            : step->kind == STEP_KERNEL
                ? call_passes(&step->call, buffer)
                : step->to == buffer || (step->kind == STEP_SWAP && step->from == buffer))
            return true;
    }
    return false;
}

Status step_blame(Status status, const Step *step, Error *error)
{
    return step->name ? error_within(status, error, "step %s: ", step->name) : status;
}
