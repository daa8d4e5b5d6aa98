/* Sets a case file's kernels against their buffers and their twins, even where only one is run. */
#include "run/phases.h"

#include "verify/inspect.h"
#include "verify/twin_sources.h"

#include <sys/param.h>

static StepList users_kernels(const Side *side, Arena *arena)
{
    StepList steps = side_kernels(side, true, arena);
    return steps.count && steps.items[0]->source->path ? steps : (StepList){0};
}

static const char *target_name(const CaseRun *run, size_t side)
{
    return run->result->targets[run->entry->sides[side].target].name;
}

/* A step and its twin. That is the same step on another device, if `--set` gave that side other
 * values and the sides may not each choose a launch, as they do in `tune`. With equal values, only
 * the case file's call for the other API can differ. */
static Twins twins_of(const CaseRun *run, size_t index, const Step *step)
{
    const Side *own = &run->model->sides[index];
    for (size_t i = 0; i < run->model->side_count && own->checks.geometry != ANY_GEOMETRY; i++) {
        const Side *side = &run->model->sides[i];
        if (run->left_out[i] || !same_string(side->variant, own->variant) ||
            run->entry->sides[i].target == run->entry->sides[index].target ||
            params_equal(&side->params, &own->params) ||
            (side->target.api != own->target.api && !step->call.twin))
            continue;
        StepList steps = users_kernels(side, run->arena);
        for (size_t j = 0; j < steps.count; j++) {
            const Step *first = i < index ? steps.items[j] : step,
                       *second = i < index ? step : steps.items[j];
            if (same_string(first->name, second->name))
                return (Twins){{target_name(run, MIN(i, index)), target_name(run, MAX(i, index))},
                               {first->source, second->source},
                               {&first->call, &second->call}};
        }
    }
    return twins_in_file(step);
}

/* A call that does not fit is left for setting up to report. */
static void inspect_step(CaseRun *run, size_t index, const Step *step, Inspection *found)
{
    const PreparedSide *prepared = &run->prepared[index];
    SideResult *side = &run->entry->sides[index];
    Error error;
    watch_enter(index, PHASE_PREPARING);
    Status status = inspect_program(prepared->device->backend, prepared->device->handle,
                                    prepared_program(prepared, step->source), &step->call,
                                    run->arena, found, &error);
    if (status == STATUS_OK &&
        (status = check_elements(prepared->side, step, found, run->arena, &side->notes, &error)))
        side_fail(side, step_blame(status, step, &error), error.message, run->arena);
    Twins twins = twins_of(run, index, step);
    const char *unequal = twins_unequal_local(&twins, run->arena);
    if (unequal)
        notes_add(&side->notes, run->arena, NOTE_WARNING, "local-memory-differs", "Warning: %s.",
                  of_first_launch(step, unequal, run->arena));
}

/* A side whose twin is not run may be the right one of the two, so it is only warned. */
static void check_against_absent_twin(CaseRun *run, size_t index, const Inspection *own)
{
    const Side *side = &run->model->sides[index];
    Notes *notes = &run->entry->sides[index].notes;
    Side absent = {.target.api = other_api(side->target.api)};
    Inspection other;
    Error error;
    watch_enter(index, PHASE_PREPARING);
    if (inspect_source(&run->devices->platforms, own->call->twin_source, own->call->twin,
                       run->options->math, run->arena, &other, &error) != STATUS_OK)
        notes_add(notes, run->arena, NOTE_REMARK, "twin-not-checked",
                  "The sizes of its elements were not compared with the %s twin's; "
                  "`twinbench check` says why.",
                  API_TITLES[absent.target.api]);
    else if (check_twin_sizes(side, own, &absent, &other, run->arena, notes, &error) != STATUS_OK)
        notes_add(notes, run->arena, NOTE_WARNING, NOTE_ELEMENTS_DIFFER, "Warning: %s.",
                  error.message);
}

static void check_pair(CaseRun *run, size_t a, size_t b, const Kernels *kernels)
{
    const Side *sides = run->model->sides;
    for (size_t i = 0; i < twin_kernel_count(&sides[a], &kernels[a], &sides[b], &kernels[b]); i++) {
        Error error;
        Status status =
            check_twin_sizes(&sides[a], &kernels[a].found[i], &sides[b], &kernels[b].found[i],
                             run->arena, &run->entry->notes, &error);
        if (status == STATUS_OK)
            continue;
        side_fail(&run->entry->sides[a], status, error.message, run->arena);
        side_fail(&run->entry->sides[b], status, error.message, run->arena);
    }
}

static void check_side(CaseRun *run, size_t index, const Kernels *kernels)
{
    const Side *sides = run->model->sides;
    bool has_other_api = false;
    for (size_t i = 0; i < run->model->side_count; i++) {
        has_other_api |= !run->left_out[i] && sides[i].target.api != sides[index].target.api &&
                         sides_are_twins(&sides[i], &sides[index]);
        if (i < index)
            check_pair(run, i, index, kernels);
    }
    for (size_t i = 0; i < kernels[index].steps.count && !has_other_api; i++) {
        const Inspection *own = &kernels[index].found[i];
        if (own->call && own->call->twin && inspection_has_layouts(&sides[index], own))
            check_against_absent_twin(run, index, own);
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
            Twins twins = twins_of(run, i, step);
            const char *evidence = twins_evidence(&twins, run->arena);
            if (evidence)
                result->message = arena_printf(run->arena, "%s. %s", result->message,
                                               of_first_launch(step, evidence, run->arena));
        }
    }
}
