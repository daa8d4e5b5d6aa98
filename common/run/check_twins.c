#include "run/check_twins.h"

#include "draft/twin_sources.h"
#include "verify/inspect.h"

static bool has_users_kernel(const Side *side)
{
    return side->step_count && side->steps->kind == STEP_KERNEL && side->steps->source->path;
}

static void add_notes(CaseRun *run, size_t index, const Strings *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        side_note(&run->entry->sides[index], notes->items[i], run->arena);
}

/* A call that does not fit is left for setting up to report. */
static void inspect_side(CaseRun *run, size_t index, Inspection *found)
{
    const Side *side = &run->model->sides[index];
    const PreparedSide *prepared = &run->prepared[index];
    Error error;
    Strings notes = {0};
    watch_enter(index, PHASE_PREPARING);
    inspect_program(prepared->device->backend, prepared->device->handle,
                    prepared->programs->program, &side->steps->call, run->arena, found, &error);
    check_element_sizes(side, found, run->arena, &notes);
    const char *unequal = twins_unequal_local(side->steps->source, &side->steps->call, run->arena);
    if (unequal)
        strings_printf(&notes, run->arena, "Warning: %s.", unequal);
    add_notes(run, index, &notes);
}

/* The first side of the other API that is part of the run; or NO_SIDE. */
static size_t twin_of(const CaseRun *run, size_t index)
{
    const Side *sides = run->model->sides;
    for (size_t i = 0; i < run->model->side_count; i++)
        if (sides[i].target.api != sides[index].target.api && !run->left_out[i])
            return i;
    return NO_SIDE;
}

/* A side whose twin is not run may be the right one of the two, so it is only warned. */
static void check_against_absent_twin(CaseRun *run, size_t index, const Inspection *own)
{
    const Side *side = &run->model->sides[index];
    Api other = other_api(side->target.api);
    Inspection twins[API_COUNT] = {*own, *own};
    Strings notes = {0};
    Error error;
    watch_enter(index, PHASE_PREPARING);
    if (inspect_source(&run->devices->platforms, side->steps->source->twin, own->call->twin,
                       run->options->math, run->arena, &twins[other], &error) != STATUS_OK)
        strings_printf(&notes, run->arena,
                       "The sizes of its elements were not compared with the %s twin's; "
                       "`twinbench check` says why.",
                       API_TITLES[other]);
    else if (check_twin_sizes(side, twins, run->arena, &notes, &error) != STATUS_OK)
        strings_printf(&notes, run->arena, "Warning: %s.", error.message);
    add_notes(run, index, &notes);
}

static void check_pair(CaseRun *run, size_t cuda, size_t opencl, const Inspection *found)
{
    const Inspection twins[API_COUNT] = {[API_CUDA] = found[cuda], [API_OPENCL] = found[opencl]};
    Error error;
    Status status =
        check_twin_sizes(&run->model->sides[opencl], twins, run->arena, &run->entry->notes, &error);
    if (status == STATUS_OK)
        return;
    side_fail(&run->entry->sides[cuda], status, error.message, run->arena);
    side_fail(&run->entry->sides[opencl], status, error.message, run->arena);
}

void check_twins(CaseRun *run)
{
    const Side *sides = run->model->sides;
    size_t count = run->model->side_count;
    Inspection *found = arena_allocate(run->arena, count, sizeof *found);
    for (size_t i = 0; i < count; i++)
        if (is_live(run, i) && has_users_kernel(&sides[i]))
            inspect_side(run, i, &found[i]);
    for (size_t i = 0; i < count; i++) {
        size_t twin = twin_of(run, i);
        if (!found[i].call || !found[i].call->twin)
            continue;
        if (twin == NO_SIDE && inspection_has_layouts(&found[i]))
            check_against_absent_twin(run, i, &found[i]);
        else if (twin != NO_SIDE && sides[i].target.api == API_OPENCL)
            check_pair(run, twin, i, found);
    }
}

void add_source_evidence(CaseRun *run)
{
    for (size_t i = 0; i < run->model->side_count; i++) {
        const Side *side = &run->model->sides[i];
        SideResult *result = &run->entry->sides[i];
        /* Only a side that was launched has a witness, or output to explain. */
        if (result->status != SIDE_WRONG || !result->witness || !has_users_kernel(side))
            continue;
        const char *evidence = twins_evidence(side->steps->source, &side->steps->call, run->arena);
        if (evidence)
            result->message = arena_printf(run->arena, "%s. %s", result->message, evidence);
    }
}
