#include "run/scheduler.h"

#include "base/host.h"
#include "base/terminal.h"
#include "run/blame.h"
#include "run/worker.h"

typedef struct {
    const Schedule *schedule;
    Result *result;
    Assignment next; /* the cases that are left */
    bool attempted;  /* the first of them */
    const Assignment *running;
    ProgressLine progress;
} Scheduler;

static Status work(void *context, Error *error)
{
    (void)error;
    worker_run(((const Scheduler *)context)->running);
    return STATUS_OK;
}

static void show_progress(void *context, const Watch *watch)
{
    Scheduler *scheduler = context;
    const Plan *plan = &scheduler->schedule->plan;
    size_t index = scheduler->result->case_count, side = watch->side;
    if (index == plan->count)
        return;
    const Case *model =
        scheduler->running == &scheduler->next ? &plan->cases[index] : scheduler->running->cases;
    if (side < model->side_count)
        progress_show(&scheduler->progress, "case %zu of %zu, %s: %s is %s", index + 1, plan->count,
                      model->stem, target_label(model->sides[side].target).text,
                      PHASE_NAMES[watch->phase % PHASE_COUNT]);
}

static Ending start_worker(Scheduler *scheduler, const Assignment *assignment, Result *into)
{
    scheduler->running = assignment;
    return supervise(&(Task){work, show_progress, scheduler, scheduler->schedule->timeout_ns},
                     into);
}

/* Verifies one side of an isolated case in a process of its own, where it can harm nothing. */
static Status try_alone(Scheduler *scheduler, size_t side)
{
    const Assignment *next = &scheduler->next;
    Case alone = *next->cases;
    alone.sides += side;
    alone.side_count = 1;
    Assignment trial = {next->devices, &alone, 1, .options = next->options};
    trial.options.verify_only = true;
    Result found;
    uint64_t start = host_now_ns();
    result_begin(&found, NULL);
    Ending ending = start_worker(scheduler, &trial, &found);
    ending.side = side;
    if (found.case_count && found.cases->sides->status != SIDE_OK)
        next->failures[side] = found.cases->sides;
    else if (ending.status == STATUS_FAILED)
        blame(&ending, next->cases, next->devices, next->failures, &found.arena);
    if (next->failures[side])
        arena_adopt(&scheduler->result->arena, &found.arena);
    result_release(&found);
    result_spend(scheduler->result, "trial", start);
    return ending.status == STATUS_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
}

static void move_on(Scheduler *scheduler)
{
    const Plan *plan = &scheduler->schedule->plan;
    Assignment *next = &scheduler->next;
    next->cases = plan->cases + scheduler->result->case_count;
    next->count = plan->count - scheduler->result->case_count;
    next->failures =
        arena_allocate(&scheduler->result->arena, next->count ? next->cases->side_count : 0,
                       sizeof *next->failures);
    next->announce = next->cases == plan->cases;
    scheduler->attempted = false;
}

/* Runs one worker, which gets through as many cases as it can. */
static Status advance(Scheduler *scheduler, Error *error)
{
    const Schedule *schedule = scheduler->schedule;
    const Assignment *next = &scheduler->next;
    const Case *model = next->cases;
    Result *result = scheduler->result;
    size_t finished = result->case_count;
    if (model->isolated && model->side_count > 1 && !scheduler->attempted)
        for (size_t side = 0; side < model->side_count; side++)
            TRY(try_alone(scheduler, side));
    scheduler->attempted = true;
    Ending ending = start_worker(scheduler, next, result);
    bool advanced = result->case_count > finished;
    if (advanced)
        move_on(scheduler);
    if (ending.status == STATUS_INTERRUPTED)
        return ending.status;
    if (ending.status == STATUS_OK && !advanced)
        ending.status = FAIL(&ending.cause, STATUS_FAILED, "ended with no result");
    if (ending.status != STATUS_OK && !(next->count && blame(&ending, next->cases, next->devices,
                                                             next->failures, &result->arena))) {
        if (!advanced || !next->count)
            return FAIL(error, STATUS_FAILED, "the worker process %s", ending.cause.message);
        error_prefix(&ending.cause, "after a case, the worker process ");
        print_notice(ending.cause.message);
    }
    if (advanced && model->isolated && schedule->after_case)
        return schedule->after_case(schedule, model, &scheduler->progress, result);
    return STATUS_OK;
}

Status schedule_run(const Schedule *schedule, Result *result, Error *error)
{
    Scheduler scheduler = {schedule, result, .progress = progress_begin()};
    Status status = STATUS_OK;
    scheduler.next.devices = device_set_for(&schedule->plan.targets, &result->arena);
    scheduler.next.options = schedule->options;
    move_on(&scheduler);
    supervisor_catch_signals();
    while (status == STATUS_OK && scheduler.next.count)
        status = advance(&scheduler, error);
    progress_clear(&scheduler.progress);
    result->interrupted = result->case_count < schedule->plan.count;
    if (status == STATUS_INTERRUPTED)
        error_set(error, "interrupted, with %zu of %zu cases finished", result->case_count,
                  schedule->plan.count);
    return status;
}
