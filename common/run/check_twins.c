#include "run/check_twins.h"

#include "verify/inspect.h"
#include "verify/twin_sources.h"

/* A side's kernels, and what its compiler tells of each. */
typedef struct {
    StepList steps;
    Inspection *found;
} Kernels;

static StepList users_kernels(const Side *side, Arena *arena)
{
    StepList steps = side_kernels(side, arena);
    return steps.count && steps.items[0]->source->path ? steps : (StepList){0};
}

/* A call that does not fit is left for setting up to report. */
static void inspect_step(CaseRun *run, size_t index, const Step *step, Inspection *found)
{
    const PreparedSide *prepared = &run->prepared[index];
    Error error;
    Notes notes = {0};
    watch_enter(index, PHASE_PREPARING);
    inspect_program(prepared->device->backend, prepared->device->handle,
                    prepared_program(prepared, step->source), &step->call, run->arena, found,
                    &error);
    Status status = step_blame(
        check_element_sizes(prepared->side, found, run->arena, &notes, &error), step, &error);
    if (status != STATUS_OK)
        side_fail(&run->entry->sides[index], status, error.message, run->arena);
    const char *unequal = twins_unequal_local(step->source, &step->call, run->arena);
    if (unequal)
        notes_add(&notes, run->arena, NOTE_WARNING, "unnamed", "Warning: %s.",
                  of_first_launch(step, unequal, run->arena));
    notes_append(&run->entry->sides[index].notes, run->arena, &notes);
}

/* A side whose twin is not run may be the right one of the two, so it is only warned. */
static void check_against_absent_twin(CaseRun *run, size_t index, const Inspection *own)
{
    const Side *side = &run->model->sides[index];
    Api other = other_api(side->target.api);
    Inspection twins[API_COUNT] = {*own, *own};
    Notes notes = {0};
    Error error;
    watch_enter(index, PHASE_PREPARING);
    if (inspect_source(&run->devices->platforms, own->call->twin_source, own->call->twin,
                       run->options->math, run->arena, &twins[other], &error) != STATUS_OK)
        notes_add(&notes, run->arena, NOTE_REMARK, "unnamed",
                  "The sizes of its elements were not compared with the %s twin's; "
                  "`twinbench check` says why.",
                  API_TITLES[other]);
    else if (check_twin_sizes(side, twins, run->arena, &notes, &error) != STATUS_OK)
        notes_add(&notes, run->arena, NOTE_WARNING, "unnamed", "Warning: %s.", error.message);
    notes_append(&run->entry->sides[index].notes, run->arena, &notes);
}

static void check_pair(CaseRun *run, size_t cuda, size_t opencl, const Inspection twins[API_COUNT])
{
    Error error;
    Status status =
        check_twin_sizes(&run->model->sides[opencl], twins, run->arena, &run->entry->notes, &error);
    if (status == STATUS_OK)
        return;
    side_fail(&run->entry->sides[cuda], status, error.message, run->arena);
    side_fail(&run->entry->sides[opencl], status, error.message, run->arena);
}

/* Twins have the same steps, so their kernels come in the same order. */
static void check_side(CaseRun *run, size_t index, const Kernels *kernels)
{
    const Side *side = &run->model->sides[index];
    size_t twin = side_twin(run->model, index);
    bool absent = twin == run->model->side_count || run->left_out[twin];
    for (size_t i = 0; i < kernels[index].steps.count; i++) {
        const Inspection *own = &kernels[index].found[i];
        if (!own->call || !own->call->twin)
            continue;
        if (absent && inspection_has_layouts(side, own))
            check_against_absent_twin(run, index, own);
        else if (!absent && side->target.api == API_OPENCL && i < kernels[twin].steps.count)
            check_pair(run, twin, index,
                       (Inspection[]){[API_CUDA] = kernels[twin].found[i], [API_OPENCL] = *own});
    }
}

void check_twins(CaseRun *run)
{
    size_t count = run->model->side_count;
    Kernels *kernels = arena_allocate(run->arena, count, sizeof *kernels);
    for (size_t i = 0; i < count; i++) {
        if (is_live(run, i))
            kernels[i].steps = users_kernels(&run->model->sides[i], run->arena);
        kernels[i].found = arena_allocate(run->arena, kernels[i].steps.count, sizeof(Inspection));
        for (size_t j = 0; j < kernels[i].steps.count && is_live(run, i); j++)
            inspect_step(run, i, kernels[i].steps.items[j], &kernels[i].found[j]);
    }
    for (size_t i = 0; i < count; i++)
        check_side(run, i, kernels);
}

void add_source_evidence(CaseRun *run)
{
    for (size_t i = 0; i < run->model->side_count; i++) {
        SideResult *result = &run->entry->sides[i];
        /* Only a side that was launched has a witness, or output to explain. */
        if (result->status != SIDE_WRONG || !result->witness)
            continue;
        StepList steps = users_kernels(&run->model->sides[i], run->arena);
        for (size_t j = 0; j < steps.count; j++) {
            const Step *step = steps.items[j];
            const char *evidence = twins_evidence(step->source, &step->call, run->arena);
            if (evidence)
                result->message = arena_printf(run->arena, "%s. %s", result->message,
                                               of_first_launch(step, evidence, run->arena));
        }
    }
}
