/* Running the present launch on nudged inputs, to see how far rounding may move its outputs. */
#include "reproduce/stepper.h"

typedef struct {
    Stepper *stepper;
    Copies *output;
    Error *error;
    Status status;
} NudgedLaunch;

/* It leaves the output's nudged `before` in `steady`, and what the launch made of it in `again`. */
static Status run_nudged(const NudgedLaunch *own, unsigned trial, NudgedRun *run)
{
    Stepper *stepper = own->stepper;
    const ReplaySide *side = stepper->request->sides;
    Copies *output = own->output, *end = stepper->copies + stepper->copy_count;
    *run = (NudgedRun){output->steady, .after = output->again};
    for (Copies *at = stepper->copies; at < end; at++) {
        memcpy(at->steady, at->before, at->allocation->size);
        buffer_nudge(&stepper->types, at->allocation, trial, at->steady, run);
    }
    if (run->input_size == 0)
        return STATUS_OK;
    for (Copies *at = stepper->copies; at < end; at++) {
        at->is_unsettled = true;
        TRY(replay_write(side->replay, side->queue, at->allocation, at->steady, own->error));
    }
    TRY(replay_command(side->replay, side->queue, stepper->launch, NULL, own->error));
    return replay_read(side->replay, side->queue, output->allocation, output->again, own->error);
}

static bool nudge(void *context, unsigned trial, NudgedRun *run)
{
    NudgedLaunch *own = context;
    if (own->status == STATUS_OK)
        own->status = run_nudged(own, trial, run);
    return own->status == STATUS_OK && run->input_size > 0;
}

Status launch_output_gap(Stepper *stepper, Copies *copies, const char *expected, BufferGap *found,
                         Error *error)
{
    NudgedLaunch own = {stepper, copies, .error = error};
    BufferTypes types = stepper->types;
    types.nudger = stepper->request->keeps_state[stepper_kernel(stepper)] ? NULL : nudge;
    types.nudger_context = &own;
    *found = buffer_gap(&types, copies->allocation,
                        (const char *[]){expected, copies->after[stepper->last_side]},
                        copies->before, &stepper->arena);
    return own.status;
}
