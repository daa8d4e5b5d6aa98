#include "explain/mix.h"

#include <math.h>

static Label mix_name(MixKind kind)
{
    return label_printf(FIGURE_MIX "%s", MIX_NAMES[kind]);
}

double figure_or_zero(const Figures *figures, const char *name)
{
    const Estimate *value = figures_find(figures, name);
    return value ? value->median : 0;
}

size_t mix_count(const Figures *figures, MixKind kind)
{
    return (size_t)figure_or_zero(figures, mix_name(kind).text);
}

bool has_ptx(const Figures *figures)
{
    return figures_find(figures, mix_name(MIX_OTHER).text) != NULL; /* each has a `ret` */
}

static void raise_to(SideResult *side, const char *name, uint64_t value, Arena *arena)
{
    if (value)
        figures_set(&side->figures, arena, name,
                    estimate_exact(fmax((double)value, figure_or_zero(&side->figures, name))));
}

/* One pass over each buffer that it is given, and two over one that is read and written. */
static double bytes_moved(const Side *side, const Step *step, bool *used)
{
    double bytes = 0;
    for (size_t i = 0; i < side->buffer_count; i++) {
        bool is_kernel = step->kind == STEP_KERNEL;
        if (is_kernel ? !call_passes(&step->call, i)
                      : i != step->to && (i != step->from || step->kind == STEP_FILL))
            continue;
        bool both_ways =
            is_kernel && side->buffers[i].role == ROLE_INOUT && !side_is_sequence(side);
        bytes += (double)buffer_bytes(&side->buffers[i]) * (both_ways ? 2 : 1);
        used[i] = true;
    }
    return bytes;
}

static void set_traffic(const PreparedSide *prepared, Figures *figures, Arena *arena)
{
    const Side *side = prepared->side;
    bool *used = arena_allocate(arena, side->buffer_count, sizeof *used);
    double moved = 0, footprint = 0;
    for (size_t i = 0; i < prepared->steps.count; i++)
        moved += bytes_moved(side, prepared->steps.items[i].step, used);
    for (size_t i = 0; i < side->buffer_count; i++)
        footprint += used[i] ? (double)buffer_bytes(&side->buffers[i]) : 0;
    figures_set(figures, arena, FIGURE_LAUNCHES, estimate_exact((double)prepared->steps.count));
    figures_set(figures, arena, FIGURE_MOVED, estimate_exact(moved));
    figures_set(figures, arena, FIGURE_FOOTPRINT_USED, estimate_exact(footprint));
}

Status inspect_compiled(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    (void)error;
    Mix mix = {0};
    Strings seen = {0};
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const Step *step = prepared->firsts.items[i].step;
        const JobFacts *facts = prepared_facts(prepared, i);
        if (step->kind != STEP_KERNEL || strings_contain(&seen, step->call.kernel))
            continue;
        const char *ptx = step->source->path ? facts->ptx : step->source->code;
        strings_add(&seen, arena, step->call.kernel);
        if (ptx)
            mix_add(&mix, ptx, facts->entry);
        raise_to(side, FIGURE_REGISTERS, facts->registers, arena);
        raise_to(side, FIGURE_STACK, facts->stack_bytes, arena);
        raise_to(side, FIGURE_SHARED, facts->shared_bytes, arena);
    }
    for (MixKind kind = 0; kind < MIX_COUNT; kind++)
        raise_to(side, mix_name(kind).text, mix.counts[kind], arena);
    set_traffic(prepared, &side->figures, arena);
    return STATUS_OK;
}
