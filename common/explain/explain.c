#include "explain/explain.h"

#include "base/host.h"
#include "explain/search.h"
#include "run/trial_worker.h"

enum { MOST_WORKERS = 24 }; /* each experiment that goes wrong ends one */

typedef struct {
    const Schedule *schedule;
    const Case *model;
    ProgressLine *progress;
    Result *result;
    Result done;
} Explanation;

static Status run_trials(void *context, Error *error)
{
    (void)error;
    Explanation *explanation = context;
    TargetNames targets = explanation->schedule->plan.targets;
    targets.by_default = false; /* so that no trial leaves a side out */
    Trials trials = {device_set_for(&targets, &explanation->done.arena),
                     explanation->schedule->options, &explanation->done, .on_trial = trial_end};
    find_causes(&trials, explanation->model, explanation->result);
    return STATUS_OK;
}

static void show_progress(void *context, const Watch *watch)
{
    (void)watch;
    Explanation *explanation = context;
    progress_show(explanation->progress, "explaining the gap: experiment %zu",
                  explanation->done.case_count + 1);
}

Status explain_case(const Schedule *schedule, const Case *model, ProgressLine *progress,
                    Result *result)
{
    CaseResult *entry = &result->cases[result->case_count - 1];
    const Note *why_not = why_unexplainable(entry, model);
    if (why_not) {
        notes_add(&entry->notes, &result->arena, why_not->severity, why_not->code, "%s",
                  why_not->text);
        return STATUS_OK;
    }
    Explanation explanation = {schedule, model, progress, .result = result};
    uint64_t start = host_now_ns();
    result_begin(&explanation.done, NULL);
    Ending ending =
        trials_supervise(&(Task){run_trials, show_progress, &explanation, schedule->timeout_ns},
                         MOST_WORKERS, &explanation.done);
    if (ending.status == STATUS_OK)
        find_causes(&(Trials){.options = schedule->options, .done = &explanation.done}, model,
                    result);
    else if (ending.status != STATUS_INTERRUPTED)
        notes_add(&entry->notes, &result->arena, NOTE_REMARK, "explain-failed",
                  "The gap is not explained: the worker process %s.", ending.cause.message);
    result_release(&explanation.done);
    result_spend(result, "explain", start);
    return ending.status == STATUS_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
}
