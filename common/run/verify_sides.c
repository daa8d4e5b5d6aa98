/* Takes each side from its limits to outputs that have been checked. */
#include "run/phases.h"

#include "base/host.h"
#include "verify/limits.h"
#include "verify/verify.h"
#include "verify/witness.h"

static Status check_side(CaseRun *run, size_t index, Error *error)
{
    const Side *sides = run->model->sides, *side = &sides[index];
    const TargetDevice *found = device_set_entry(run->devices, side->target);
    if (found->status != STATUS_OK)
        return FAIL(error, found->status, "%s", found->error.message);
    for (const Step *step = side->steps; step < side->steps + side->step_count; step++)
        if (step->kind == STEP_KERNEL) {
            side_set_launch(&run->entry->sides[index], &step->call.launch, run->arena);
            TRY(check_launch(side, step, &step->call.launch, &found->info.limits, error));
        }
    /* Sides share the host always, and a device's memory only if it is one card. */
    Footprint taken = {0};
    for (size_t i = 0; i < index; i++) {
        const DeviceInfo *other = &device_set_entry(run->devices, sides[i].target)->info;
        Footprint with = is_live(run, i) ? footprint_with(&sides[i], taken) : taken;
        bool same_card =
            other->kind == found->info.kind && same_string(other->uuid.text, found->info.uuid.text);
        taken = (Footprint){same_card ? with.device : taken.device, with.host};
    }
    return check_limits(run->model->name, side, &found->info, host_free_bytes(), taken, error);
}

static Status set_up(CaseRun *run, size_t index, Error *error)
{
    const Side *side = &run->model->sides[index];
    const CaseOptions *options = run->options;
    PreparedSide *prepared = &run->prepared[index];
    OpenDevice *device;
    watch_enter(index, PHASE_PREPARING);
    TRY(device_set_open(run->devices, side->target, run->result, &device, error));
    watch_phase(PHASE_PREPARING);
    uint64_t start = host_now_ns();
    Status status = prepared_open(prepared, device, side, options->math, options->cold, error);
    result_spend(run->result, "prepare", start);
    TRY(status);
    side_set_job(&run->entry->sides[index], prepared, options->math, run->arena);
    status = artefacts_save_ptx(&options->artefacts, run->model->stem, prepared, error);
    if (status != STATUS_UNAVAILABLE)
        return status;
    side_note(&run->entry->sides[index], error->message, run->arena);
    return STATUS_OK;
}

/* The launches as the back end will pass them: before they run, or else on the device. */
static Status check_launches(CaseRun *run, size_t index, bool on_device, Error *error)
{
    const PreparedSide *prepared = &run->prepared[index];
    for (size_t i = 0; i < prepared->steps.count; i++) {
        const Step *step = prepared->steps.items[i].step;
        const Launch *passed = &prepared_facts(prepared, i)->launch;
        Label seen = {""};
        if (step->kind == STEP_KERNEL)
            TRY(on_device
                    ? witness_launch(prepared->device, passed, &step->call.launch, &seen, error)
                    : check_launch(prepared->side, step, passed, &prepared->device->info.limits,
                                   error));
        run->entry->sides[index].witness = result_keep(run->result, seen);
    }
    return STATUS_OK;
}

static Status prove(CaseRun *run, size_t index, Finding *finding, Error *error)
{
    PreparedSide *prepared = &run->prepared[index];
    SideResult *side = &run->entry->sides[index];
    Hook *beforehand = run->options->beforehand;
    double wall_ns;
    TRY(check_launches(run, index, false, error));
    watch_enter(index, PHASE_RUNNING);
    if (beforehand)
        TRY(beforehand(prepared, side, run->arena, error));
    TRY(verify_first_launch(prepared, &wall_ns, error));
    if (!beforehand) /* which may have launched it already */
        side_set_once(side, CLOCK_FIRST, wall_ns, run->arena);
    TRY(check_launches(run, index, true, error));
    TRY(verify_outputs(prepared, finding, error));
    if (prepared->side->checks.repeats)
        TRY(verify_repeat(prepared, &wall_ns, error));
    side->verification = arena_string(run->arena, finding->summary.bytes);
    if (prepared->copy)
        figures_set(&side->figures, run->arena, FIGURE_ERROR,
                    estimate_exact(finding->relative_error));
    return STATUS_OK;
}

static Status verify(CaseRun *run, size_t index, Error *error)
{
    uint64_t start = host_now_ns();
    PreparedSide *prepared = &run->prepared[index];
    Finding finding = {0};
    Status status = prove(run, index, &finding, error);
    text_release(&finding.summary);
    Error unsaved;
    if ((status == STATUS_OK || status == STATUS_CHECK) &&
        artefacts_save_outputs(&run->options->artefacts, run->model->stem, prepared, status,
                               &unsaved) != STATUS_OK &&
        status == STATUS_OK)
        status = FAIL(error, STATUS_USAGE, "%s", unsaved.message);
    if (!prepared->side->checks.agreement && !prepared->side->checks.repeats)
        prepared_forget_outputs(prepared); /* nothing more is compared with them */
    result_spend(run->result, "verify", start);
    return status;
}

void verify_sides(CaseRun *run)
{
    for (size_t i = 0; i < run->model->side_count; i++)
        attempt(run, i, check_side);
    for (size_t i = 0; i < run->model->side_count; i++) {
        attempt(run, i, set_up);
        attempt(run, i, verify);
    }
}
