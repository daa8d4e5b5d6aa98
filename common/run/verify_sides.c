/* Takes each side from compiled programs to outputs that have been checked. */
#include "run/phases.h"

#include "base/host.h"
#include "verify/limits.h"
#include "verify/verify.h"

static Status set_up(CaseRun *run, size_t index, Error *error)
{
    const CaseOptions *options = run->options;
    PreparedSide *prepared = &run->prepared[index];
    watch_enter(index, PHASE_PREPARING);
    uint64_t start = host_now_ns();
    prepared->device->is_crowded = device_is_crowded(run->model, &prepared->device->info);
    Status status = prepared_open(prepared, options->cold, error);
    result_spend(run->result, "prepare", start);
    TRY(status);
    side_set_job(&run->entry->sides[index], prepared, options->math, run->arena);
    status = artefacts_save_ptx(&options->artefacts, run->model->stem, prepared, error);
    if (status != STATUS_UNAVAILABLE)
        return status;
    notes_add(&run->entry->sides[index].notes, run->arena, NOTE_REMARK, "no-ptx", "%s",
              error->message);
    return STATUS_OK;
}

/* The launches as the back end will pass them. */
static Status check_launches(const PreparedSide *prepared, Error *error)
{
    const OpenDevice *device = prepared->device;
    for (const PreparedJob *at = prepared->steps.items;
         at < prepared->steps.items + prepared->steps.count; at++)
        if (at->step->kind == STEP_KERNEL && !at->borrowed)
            TRY(check_launch(prepared->side, at->step, &device->backend->describe(at->job)->launch,
                             &device->info.limits, error));
    return STATUS_OK;
}

static Status witness_launches(const PreparedSide *prepared, SideResult *side, Arena *arena,
                               Error *error)
{
    Strings seen = {0};
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const Step *step = prepared->firsts.items[i].step;
        Label counts;
        if (step->kind != STEP_KERNEL)
            continue;
        TRY(step_blame(witness_launch(prepared->device, &prepared_facts(prepared, i)->launch,
                                      &step->call.launch, &counts, error),
                       step, error));
        strings_add(&seen, arena, of_first_launch(step, counts.text, arena));
    }
    side->witness = seen.count ? strings_join(&seen, "; ", arena) : NULL;
    return STATUS_OK;
}

static Status prove(CaseRun *run, size_t index, Finding *finding, Error *error)
{
    PreparedSide *prepared = &run->prepared[index];
    SideResult *side = &run->entry->sides[index];
    Hook *beforehand = run->options->beforehand;
    double wall_ns;
    TRY(check_launches(prepared, error));
    watch_enter(index, PHASE_RUNNING);
    if (beforehand)
        TRY(beforehand(prepared, side, run->arena, error));
    if (prepared->side->as_graph)
        TRY(graph_build(prepared, side, run->arena, error));
    bool is_first = !beforehand && !prepared->launched; /* a hook may launch it, and a while does */
    TRY(verify_first_launch(prepared, &wall_ns, error));
    if (is_first)
        side_set_once(side, CLOCK_FIRST, wall_ns, run->arena);
    TRY(witness_launches(prepared, side, run->arena, error));
    TRY(verify_outputs(prepared, finding, error));
    if (prepared->side->checks.repeats)
        TRY(verify_repeat(prepared, error));
    if (prepared->device->passes == PASSES_FAILED)
        notes_add(&side->notes, run->arena, NOTE_REMARK, "checked-on-host",
                  "The device failed the test of twinbench's own kernels for filling and comparing "
                  "buffers, so the host did that work.");
    side->verification = arena_string(run->arena, finding->summary.bytes);
    side->matched = side->verification ? MATCHED_REFERENCE : MATCHED_UNSET;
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
        fields_release(&prepared->outputs); /* nothing more is compared with them */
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
        bool launched = is_live(run, i) || run->prepared[i].launched;
        attempt(run, i, verify);
        if (launched && may_have_harmed(run, i))
            return i;
    }
    return NO_SIDE;
}
