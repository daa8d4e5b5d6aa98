#include "explain/side_code.h"

typedef struct {
    const Source *original;
    Source *copy;
} SourceCopy;

typedef struct {
    Arena *arena;
    bool as_twin, lacks_twin;
    SourceCopy *sources;
    size_t source_count;
} Copier;

static Source *copy_source(Copier *copier, const Source *original)
{
    for (size_t i = 0; i < copier->source_count; i++)
        if (copier->sources[i].original == original)
            return copier->sources[i].copy;
    Source *copy = arena_copy(copier->arena, original, sizeof *original);
    *ARENA_PUSH(copier->arena, copier->sources, copier->source_count) =
        (SourceCopy){original, copy};
    return copy;
}

static Step *copy_steps(Copier *copier, const Step *steps, size_t count)
{
    Step *copies = count ? arena_copy(copier->arena, steps, count * sizeof *steps) : NULL;
    for (size_t i = 0; i < count; i++) {
        Step *step = &copies[i];
        step->body = copy_steps(copier, step->body, loop_size(step));
        if (step->kind != STEP_KERNEL)
            continue;
        bool takes_twin = copier->as_twin && step->call.twin;
        copier->lacks_twin |= !step->call.twin;
        step->source = copy_source(copier, takes_twin ? step->call.twin_source : step->source);
        if (takes_twin)
            step->call = *step->call.twin;
        step->call.twin = NULL;
        step->call.twin_source = NULL;
        step->twin = NULL;
    }
    return copies;
}

static Side copy_side(const Side *side, Copier *copier)
{
    Side copy = *side;
    copy.steps = copy_steps(copier, side->steps, side->step_count);
    copy.reference = NULL;
    copy.has_own_settings = false;
    return copy;
}

Side side_copy(const Side *side, Arena *arena)
{
    return copy_side(side, &(Copier){.arena = arena});
}

bool side_copy_twin(const Side *side, Arena *arena, Side *twin)
{
    Copier copier = {arena, .as_twin = true};
    *twin = copy_side(side, &copier);
    twin->target = (TargetName){.api = other_api(side->target.api)};
    return !copier.lacks_twin;
}

StepList every_kernel(const Side *side, Arena *arena)
{
    StepList all = side_launches(side, false, arena), kernels = {all.items, 0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->kind == STEP_KERNEL)
            kernels.items[kernels.count++] = all.items[i];
    return kernels;
}

const Code *side_code_of(const SideCode *side, size_t launch)
{
    for (size_t i = 0; i < side->source_count; i++)
        if (side->sources[i].source == side->kernels.items[launch]->source)
            return &side->sources[i];
    return NULL;
}

const Declaration *side_kernel(const SideCode *side, size_t launch)
{
    return parsed_kernel(&side_code_of(side, launch)->parsed,
                         side->kernels.items[launch]->call.kernel);
}

void side_code_read(SideCode *side, Arena *arena)
{
    side->kernels = every_kernel(&side->side, arena);
    side->sources = NULL;
    side->source_count = 0;
    side->readable = true;
    for (size_t i = 0; i < side->kernels.count; i++) {
        if (side_code_of(side, i))
            continue;
        Code code = code_read(side->kernels.items[i]->source, side_api(side), arena);
        *ARENA_PUSH(arena, side->sources, side->source_count) = code;
        side->readable &= code.is_whole;
    }
}

bool side_code_has(const SideCode *side, const char *words)
{
    bool found = false;
    for (size_t i = 0; i < side->source_count; i++)
        found |= span_has(side->sources[i].words, words);
    return found;
}

bool side_codes_pair(const SideCode *a, const SideCode *b)
{
    bool paired = a->kernels.count == b->kernels.count;
    for (size_t i = 0; paired && i < a->kernels.count; i++)
        paired = same_string(a->kernels.items[i]->name, b->kernels.items[i]->name);
    return paired;
}

static bool holds_doubles(const BufferSpec *buffer)
{
    bool found = false;
    for (size_t i = 0; i < type_field_count(buffer->type); i++)
        found |= type_field(buffer->type, i).type.scalar == SCALAR_DOUBLE;
    return found;
}

bool side_code_takes_doubles(const SideCode *side)
{
    for (size_t i = 0; i < side->side.buffer_count; i++)
        for (size_t j = 0; j < side->kernels.count && holds_doubles(&side->side.buffers[i]); j++)
            if (call_passes(&side->kernels.items[j]->call, i))
                return true;
    return false;
}
