/* Trials are the cases that `tune` and --explain make up as they go. One worker process runs them
 * in turn until one goes wrong, and a new worker then carries on. Each trial gives one CaseResult.
 */
#ifndef TWINBENCH_RUN_TRIAL_WORKER_H
#define TWINBENCH_RUN_TRIAL_WORKER_H

#include "model/case.h"
#include "run/supervisor.h"

/* A trial that did not run to its end has no sides, and one note with one of these codes. */
#define NOTE_TRIAL_NOT_RUN "trial-not-run"
#define NOTE_TRIAL_CRASHED "trial-crashed"
#define NOTE_TRIAL_TIMED_OUT "trial-timed-out"

void trial_add_failure(Result *result, const char *code, const char *reason);

/* Adds the trials to `done`. The task's order must name a Worker, and its work must skip the trials
 * that are there already. Fails only if it was interrupted, or if a worker failed before its first
 * trial. */
Ending trials_supervise(const Task *task, size_t most_workers, Result *done);

/* In the worker, a trial begins with watch_enter and ends with this, which sends and releases the
 * part. If the trial may have damaged the process, the process ends here. */
void trial_end(Result *part, bool may_have_damaged);

/* The side of the case that gave a side of its result, which omits the sides of a missing API. */
const Side *side_that_gave(const Case *model, const Result *result, const CaseResult *entry,
                           size_t index);

#endif
