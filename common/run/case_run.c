#include "run/case_run.h"

#include "run/phases.h"

/* With the default targets, a missing one is left out, unless all are missing. */
static void choose_sides(CaseRun *run, const SideResult *const *failures)
{
    const Side *sides = run->model->sides;
    bool any_present = false;
    for (size_t i = 0; i < run->model->side_count; i++) {
        watch_enter(i, PHASE_STARTING);
        const TargetDevice *found = device_set_find(run->devices, sides[i].target, run->result);
        run->left_out[i] = !found->crashed && (found->status != STATUS_OK || !sides[i].step_count);
        any_present |= !run->left_out[i];
    }
    for (size_t i = 0; i < run->model->side_count; i++) {
        SideResult *side = &run->entry->sides[i];
        run->left_out[i] &= any_present && run->devices->targets.by_default;
        if (run->left_out[i])
            continue;
        if (failures && failures[i])
            *side = *failures[i];
        const TargetDevice *found = device_set_entry(run->devices, sides[i].target);
        TargetName numbered = {sides[i].target.api, true, found->index};
        side->target = result_add_target(
            run->result, *found->info.name.text ? numbered : sides[i].target, &found->info);
        side->params = params_copy(&sides[i].params, run->arena);
        side->variant = arena_string(run->arena, sides[i].variant);
    }
}

static void drop_left_out_sides(CaseRun *run)
{
    CaseResult *entry = run->entry;
    entry->side_count = 0;
    for (size_t i = 0; i < run->model->side_count; i++) {
        for (size_t j = 0; j < entry->comparison_count && run->left_out[i]; j++) {
            entry->comparisons[j].first -= entry->comparisons[j].first > entry->side_count;
            entry->comparisons[j].second -= entry->comparisons[j].second > entry->side_count;
        }
        if (!run->left_out[i])
            entry->sides[entry->side_count++] = entry->sides[i];
    }
    entry->params = entry->sides[0].params;
}

static bool leaves_variables(const PreparedSide *prepared)
{
    bool any = false;
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const JobFacts *facts = prepared_facts(prepared, i);
        any |= facts->has_variables || notes_find(&facts->notes, NOTE_VARIABLES_UNLISTED);
    }
    return any && prepared->device->info.kind == DEVICE_CPU;
}

static bool needs_timing(const CaseRun *run)
{
    const CaseOptions *options = run->options;
    bool all_live = true;
    for (size_t i = 0; i < run->model->side_count; i++)
        all_live &= is_live(run, i);
    return !options->verify_only &&
           (!options->needs_timing || (all_live && options->needs_timing(run->prepared)));
}

CaseResult *case_run(DeviceSet *devices, const Case *model, const CaseOptions *options,
                     const SideResult *const *failures, Result *result)
{
    Arena *arena = &result->arena;
    size_t count = model->side_count;
    CaseResult *entry = ARENA_PUSH(arena, result->cases, result->case_count);
    *entry = (CaseResult){.workload = arena_string(arena, model->name),
                          .cache = options->cold ? "cold" : "warm",
                          .sides = arena_allocate(arena, count, sizeof *entry->sides),
                          .side_count = count};
    CaseRun run = {devices,
                   model,
                   options,
                   result,
                   arena,
                   entry,
                   arena_allocate(arena, count, sizeof *run.prepared),
                   arena_allocate(arena, count, sizeof *run.left_out)};
    choose_sides(&run, failures);
    fit_defaults(&run);
    build_sides(&run);
    check_twins(&run);
    size_t harmful = verify_sides(&run);
    if (harmful != NO_SIDE) {
        watch_enter(harmful, PHASE_VERIFYING);
        return NULL;
    }
    if (model->sides->checks.agreement)
        compare_sides(&run);
    if (needs_timing(&run))
        time_sides(&run);
    add_source_evidence(&run);
    name_runtime_faults(&run);
    for (size_t i = 0; i < count; i++) {
        watch_enter(i, PHASE_CLOSING);
        devices->is_used_up |= leaves_variables(&run.prepared[i]);
        prepared_close(&run.prepared[i]);
    }
    watch_enter(NO_SIDE, PHASE_CLOSING);
    drop_left_out_sides(&run);
    return entry;
}
