/* Takes each side from compiled programs to outputs that have been checked. */
#include "run/phases.h"

#include "base/host.h"
#include "verify/limits.h"
#include "verify/verify.h"
#include "verify/witness.h"

static Status set_up(CaseRun *run, size_t index, Error *error)
{
    const CaseOptions *options = run->options;
    PreparedSide *prepared = &run->prepared[index];
    watch_enter(index, PHASE_PREPARING);
    uint64_t start = host_now_ns();
    Status status = prepared_open(prepared, options->cold, error);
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
        TRY(verify_repeat(prepared, error));
    side->verification = arena_string(run->arena, finding->summary.bytes);
    if (prepared->copy)
        figures_set(&side->figures, run->arena, FIGURE_ERROR,
                    estimate_exact(finding->relative_error));
    return STATUS_OK;
}

Status save_outputs(CaseRun *run, size_t side, Status status, Error *error)
{
    Error unsaved;
    if ((status == STATUS_OK || status == STATUS_CHECK) &&
        artefacts_save_outputs(&run->options->artefacts, run->model->stem, &run->prepared[side],
                               status, &unsaved) != STATUS_OK &&
        status == STATUS_OK)
        return FAIL(error, STATUS_USAGE, "%s", unsaved.message);
    return status;
}

static Status verify(CaseRun *run, size_t index, Error *error)
{
    uint64_t start = host_now_ns();
    PreparedSide *prepared = &run->prepared[index];
    Finding finding = {0};
    Status status = prove(run, index, &finding, error);
    text_release(&finding.summary);
    if (status != STATUS_OK || !prepared->side->checks.repeats || run->options->verify_only)
        status = save_outputs(run, index, status, error); /* or else after the timed launches */
    if (!prepared->side->checks.agreement && !prepared->side->checks.repeats)
        prepared_forget_outputs(prepared); /* nothing more is compared with them */
    result_spend(run->result, "verify", start);
    return status;
}

/* A side that was launched and went wrong may have written anywhere. */
static bool may_have_harmed(const CaseRun *run, size_t index)
{
    SideStatus status = run->entry->sides[index].status;
    bool others = false;
    for (size_t i = 0; i < run->model->side_count; i++)
        others |= is_live(run, i);
    return run->model->isolated && others && (status == SIDE_WRONG || status == SIDE_FAILED);
}

size_t verify_sides(CaseRun *run)
{
    for (size_t i = 0; i < run->model->side_count; i++) {
        attempt(run, i, set_up);
        bool launched = is_live(run, i);
        attempt(run, i, verify);
        if (launched && may_have_harmed(run, i))
            return i;
    }
    return NO_SIDE;
}
