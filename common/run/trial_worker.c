#include "run/trial_worker.h"

#include <stdlib.h>

/* What the watch holds in place of a side, to show that a worker exited of its own accord. */
#define BETWEEN_TRIALS (NO_SIDE - 1)

void trial_add_failure(Result *result, const char *code, const char *reason)
{
    CaseResult *entry = ARENA_PUSH(&result->arena, result->cases, result->case_count);
    *entry = (CaseResult){.workload = "trial"};
    notes_add(&entry->notes, &result->arena, NOTE_WARNING, code, "%s", reason);
}

void trial_end(Result *part, bool may_have_damaged)
{
    worker_send(part);
    watch_enter(BETWEEN_TRIALS, PHASE_PREPARING);
    if (may_have_damaged)
        _Exit(STATUS_OK);
}

Ending trials_supervise(const Task *task, size_t most_workers, Result *done)
{
    for (size_t workers = 0; workers < most_workers; workers++) {
        Ending ending = supervise(task, done);
        if (ending.status == STATUS_INTERRUPTED || ending.stays)
            return ending;
        if (ending.side == BETWEEN_TRIALS && ending.status == STATUS_OK)
            continue;
        if (ending.status == STATUS_OK)
            ending.status = FAIL(&ending.cause, STATUS_FAILED, "ended with no result");
        if (ending.side == NO_SIDE && ending.phase == PHASE_STARTING)
            return ending;
        trial_add_failure(done, ending.timed_out ? NOTE_TRIAL_TIMED_OUT : NOTE_TRIAL_CRASHED,
                          ending.cause.message);
    }
    return (Ending){0};
}

const Side *side_that_gave(const Case *model, const Result *result, const CaseResult *entry,
                           size_t index)
{
    const Side *side = model->sides;
    for (size_t i = 0; i <= index; i++, side++)
        while (
            !same_string(API_NAMES[side->target.api], result->targets[entry->sides[i].target].api))
            side++;
    return side - 1;
}
