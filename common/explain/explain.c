#include "explain/explain.h"

#include "base/host.h"
#include "explain/ptx.h"
#include "explain/search.h"
#include "result/result_file.h"
#include "run/trial_worker.h"

#include <string.h>

enum { MOST_WORKERS = 24 }; /* each experiment that goes wrong ends one */

static const char TRIAL[] = "the experiment";

/* Keeps the part as the supervisor will decode it, with the same rounding, so that every process
 * makes the same decisions. */
static void remember(Result *done, const Result *part)
{
    Text json = {0};
    Result copy = {0};
    Error error;
    result_encode(part, &json);
    if (result_decode(json.bytes, json.length, TRIAL, &copy, &error) == STATUS_OK)
        result_absorb(done, &copy);
    else
        trial_add_failure(done, NOTE_TRIAL_NOT_RUN, error.message);
    result_release(&copy);
    text_release(&json);
}

static void run_anew(Trials *trials, Trial trial)
{
    Result part;
    Error error;
    CaseOptions options = trials->options;
    Case model = {TRIAL, .stem = TRIAL, .sides = trial.sides, .side_count = trial.side_count,
                  .isolated = true};
    options.verify_only = trial.verify_only;
    options.beforehand = inspect_compiled;
    result_begin(&part, NULL);
    watch_enter(0, PHASE_PREPARING);
    Status status =
        trial.adapt ? trial.adapt(trials->devices, trial.sides, &part, &error) : STATUS_OK;
    if (status != STATUS_OK)
        trial_add_failure(&part, NOTE_TRIAL_NOT_RUN, error.message);
    else if (!case_run(trials->devices, &model, &options, NULL, &part))
        status = STATUS_FAILED;
    bool may_have_damaged = status == STATUS_FAILED || result_status(&part) == STATUS_FAILED;
    remember(trials->done, &part);
    if (trials->on_trial)
        trials->on_trial(&part, may_have_damaged);
    result_release(&part);
}

CaseResult trial_run(Trials *trials, Trial trial)
{
    if (trials->next == trials->done->case_count && trials->devices)
        run_anew(trials, trial);
    if (trials->next == trials->done->case_count)
        trial_add_failure(trials->done, NOTE_TRIAL_NOT_RUN,
                          "too many experiments failed before it");
    return trials->done->cases[trials->next++];
}

const Comparison *trial_comparison(const CaseResult *trial, size_t second)
{
    for (size_t i = 0; i < trial->comparison_count; i++)
        if (trial->comparisons[i].first == 0 && trial->comparisons[i].second == second)
            return &trial->comparisons[i];
    return NULL;
}

const char *trial_failure(const CaseResult *trial, Arena *arena)
{
    const char *message =
        !trial->side_count && trial->notes.count ? trial->notes.items[0].text : "it gave no ratio";
    for (size_t i = trial->side_count; i-- > 0;)
        message = trial->sides[i].message ? trial->sides[i].message : message;
    size_t length = strcspn(message, "\n");
    if (!length || message[length - 1] != ':' || !message[length])
        return arena_copy(arena, message, length);
    const char *log = message + length + 1;
    return arena_printf(arena, "%.*s %.*s", (int)length, message, (int)strcspn(log, "\n"), log);
}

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
    find_causes(&trials, explanation->model, explanation->result, &(Fixes){0});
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
                    Result *result, Fixes *fixes)
{
    CaseResult *entry = &result->cases[result->case_count - 1];
    if (!is_explainable(entry, model, &result->arena))
        return STATUS_OK;
    Explanation explanation = {schedule, model, progress, .result = result};
    uint64_t start = host_now_ns();
    result_begin(&explanation.done, NULL);
    Worker worker = {0};
    Task task = {run_trials, show_progress, &explanation, schedule->timeout_ns,
                 .order.worker = &worker};
    Ending ending = trials_supervise(&task, MOST_WORKERS, &explanation.done);
    worker_dismiss(&worker);
    if (ending.status == STATUS_OK)
        find_causes(&(Trials){.options = schedule->options, .done = &explanation.done}, model,
                    result, fixes);
    else if (ending.status != STATUS_INTERRUPTED)
        notes_add(&entry->notes, &result->arena, NOTE_REMARK, "explain-failed",
                  "The gap is not explained: the worker process %s.", ending.cause.message);
    result_release(&explanation.done);
    result_spend(result, "explain", start);
    return ending.status == STATUS_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
}
