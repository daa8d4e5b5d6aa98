#include "explain/explain.h"

#include "base/host.h"
#include "explain/causes.h"
#include "run/supervisor.h"

#include <stdlib.h>

enum { MOST_WORKERS = 24 }; /* each experiment that goes wrong ends one */

typedef struct {
    const Schedule *schedule;
    const Case *model;
    ProgressLine *progress;
    Result *result;
    Result done;
} Explanation;

/* The side in the watch tells the supervisor that there is more to do. */
static void send_trial(Result *part, bool fit)
{
    worker_send(part);
    if (fit)
        return;
    watch_enter(0, PHASE_CLOSING);
    _Exit(STATUS_OK); /* even closing the devices may crash */
}

static Status run_trials(void *context, Error *error)
{
    (void)error;
    Explanation *explanation = context;
    TargetNames targets = explanation->schedule->plan.targets;
    targets.by_default = false; /* so that no trial leaves a side out */
    Trials trials = {device_set_for(&targets, &explanation->done.arena),
                     explanation->schedule->options, &explanation->done, .on_trial = send_trial};
    find_causes(&trials, explanation->model, explanation->result);
    watch_enter(NO_SIDE, PHASE_CLOSING);
    device_set_close(trials.devices);
    return STATUS_OK;
}

static void show_progress(void *context, const Watch *watch)
{
    (void)watch;
    Explanation *explanation = context;
    progress_show(explanation->progress, "explaining the gap: experiment %zu",
                  explanation->done.case_count + 1);
}

/* Until a worker has run them all, or has ended outside any of them. */
static Ending run_workers(Explanation *explanation)
{
    Task task = {run_trials, show_progress, explanation, explanation->schedule->timeout_ns};
    for (size_t workers = 0; workers < MOST_WORKERS; workers++) {
        Ending ending = supervise(&task, &explanation->done);
        if (ending.status == STATUS_INTERRUPTED)
            return ending;
        if (ending.side == NO_SIDE) /* a crash in closing the devices loses nothing */
            return ending.phase == PHASE_CLOSING ? (Ending){0} : ending;
        if (ending.status != STATUS_OK)
            trial_add_failure(&explanation->done, ending.cause.message);
    }
    return (Ending){0};
}

Status explain_case(const Schedule *schedule, const Case *model, ProgressLine *progress,
                    Result *result)
{
    CaseResult *entry = &result->cases[result->case_count - 1];
    const char *why_not = why_unexplainable(entry, model);
    if (why_not) {
        notes_add(&entry->notes, &result->arena, NOTE_REMARK, "unnamed", "%s", why_not);
        return STATUS_OK;
    }
    Explanation explanation = {schedule, model, progress, .result = result};
    uint64_t start = host_now_ns();
    result_begin(&explanation.done, NULL);
    Ending ending = run_workers(&explanation);
    if (ending.status == STATUS_OK)
        find_causes(&(Trials){.options = schedule->options, .done = &explanation.done}, model,
                    result);
    else if (ending.status != STATUS_INTERRUPTED)
        notes_add(&entry->notes, &result->arena, NOTE_REMARK, "unnamed",
                  "The gap is not explained: the worker process %s.", ending.cause.message);
    result_release(&explanation.done);
    result_spend(result, "explain", start);
    return ending.status == STATUS_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
}
