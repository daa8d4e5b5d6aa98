#include "model/case.h"

#include <stdlib.h>
#include <strings.h>

const char *const ROLE_NAMES[ROLE_COUNT] = {"in", "out", "inout", "scratch"};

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

bool sides_are_twins(const Side *a, const Side *b)
{
    return strcasecmp(a->variant ? a->variant : "", b->variant ? b->variant : "") == 0 &&
           (a->target.api != b->target.api || params_equal(&a->params, &b->params));
}

/* A port may choose other groups, and nothing but its twin may know what it should give. */
void side_set_user_defaults(Side *side)
{
    side->moves_buffers = side->describes_code = true;
    side->checks = (Checks){.tolerance.rtol_from = RTOL_CASE_DEFAULT,
                            .geometry = SAME_TOTALS,
                            .guards = true,
                            .after_timing = true,
                            .repeats = true,
                            .agreement = true};
}

void side_add_param(Params *params, Arena *arena, const char *name, Type type, const void *bytes)
{
    Text text = {0};
    for (size_t field = 0; field < type_field_count(type); field++) {
        Column lanes = column_of(type, field, bytes);
        for (size_t i = 0; i < lanes.lanes; i++)
            text_printf(&text, "%s%s", text.length ? "x" : "",
                        scalar_format(lanes.scalar, column_read(&lanes, i)).text);
    }
    /* By way of its digits, the float nearest to 0.1 is listed as 0.1. */
    double number = strtod(text_string(&text), NULL);
    bool is_held = scalar_is_real(type.scalar) ? isfinite(number) : fabs(number) < 0x1p53;
    if (type.lanes == 1 && is_held)
        params_set_number(params, arena, name, number);
    else
        params_set_text(params, arena, name, text_string(&text));
    text_release(&text);
}

void side_note_views(Side *side, const Argument *argument)
{
    for (size_t i = 0; i <= argument->link_count; i++) {
        const BufferView *view = i ? argument->links[i - 1].view : argument->view;
        if (view && view->image.dimensions && side->buffers[view->buffer].memory != MEMORY_IMAGE)
            side->buffers[view->buffer].is_viewed = true;
    }
}

Type image_pixel_type(const ImageFormat *image)
{
    static const Scalar BY_SIZE[CHANNEL_KIND_COUNT][3] = {
        [CHANNEL_UNSIGNED] = {SCALAR_UCHAR, SCALAR_USHORT, SCALAR_UINT},
        [CHANNEL_SIGNED] = {SCALAR_CHAR, SCALAR_SHORT, SCALAR_INT},
        [CHANNEL_UNORM] = {SCALAR_UCHAR, SCALAR_USHORT, SCALAR_UINT},
        [CHANNEL_SNORM] = {SCALAR_CHAR, SCALAR_SHORT, SCALAR_INT},
        [CHANNEL_FLOAT] = {SCALAR_UCHAR, SCALAR_HALF, SCALAR_FLOAT}};
    return type_of(BY_SIZE[image->channel_kind][image->channel_bytes / 2],
                   channels_count(image->channels));
}

bool buffers_alike(const BufferSpec *a, const BufferSpec *b)
{
    bool alike = a->count == b->count && type_field_count(a->type) == type_field_count(b->type);
    for (size_t i = 0; alike && i < type_field_count(a->type); i++)
        alike = type_field(a->type, i).type.lanes == type_field(b->type, i).type.lanes;
    return alike;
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

StepList side_kernels(const Side *side, bool first_only, Arena *arena)
{
    StepList all = side_launches(side, first_only, arena), kernels = {all.items, 0};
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
