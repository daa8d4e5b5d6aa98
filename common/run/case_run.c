#include "run/case_run.h"

#include "run/phases.h"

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
    if (!options->verify_only)
        time_sides(&run);
    add_source_evidence(&run);
    name_runtime_faults(&run);
    for (size_t i = 0; i < count; i++) {
        watch_enter(i, PHASE_CLOSING);
        prepared_close(&run.prepared[i]);
    }
    watch_enter(NO_SIDE, PHASE_CLOSING);
    drop_left_out_sides(&run);
    return entry;
}
