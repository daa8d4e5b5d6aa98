/* Which of a case's sides are run, and on which of the result's targets. */
#include "run/phases.h"

static size_t add_target(Result *result, TargetName name, const TargetDevice *found)
{
    const DeviceInfo *info = &found->info;
    Target target = {.api = API_NAMES[name.api], .device = TARGET_UNAVAILABLE};
    if (*info->name.text) {
        name = (TargetName){name.api, true, found->index};
        target.device = result_keep(result, info->name);
        target.kind = DEVICE_KIND_NAMES[info->kind];
        target.identity = result_keep(result, *info->uuid.text ? info->uuid : info->pci);
        target.driver = result_keep(result, info->driver);
        target.toolkit = result_keep(result, info->toolkit);
        target.l2_bytes = (double)info->l2_bytes;
    }
    target.name = result_keep(result, target_label(name));
    return result_target(result, &target);
}

/* With the default targets, a missing one is left out, unless all are missing. */
void choose_sides(CaseRun *run, const SideResult *const *failures)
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
        side->target = add_target(run->result, sides[i].target,
                                  device_set_entry(run->devices, sides[i].target));
        side->params = params_copy(&sides[i].params, run->arena);
        side->variant = arena_string(run->arena, sides[i].variant);
    }
}

void drop_left_out_sides(CaseRun *run)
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
