#include "run/scheduler.h"

#include "base/terminal.h"
#include "run/blame.h"
#include "run/worker.h"

typedef struct {
    const Schedule *schedule;
    Result *result;
    Assignment next; /* the cases that are left */
    ProgressLine progress;
} Scheduler;

static Status work(void *context, Error *error)
{
    (void)error;
    worker_run(&((const Scheduler *)context)->next);
    return STATUS_OK;
}

/* An isolated case may yet be run again, until its worker has ended. */
static void keep_finished(const Scheduler *scheduler)
{
    const Schedule *schedule = scheduler->schedule;
    const Assignment *next = &scheduler->next;
    Result finished = *scheduler->result;
    if (next->count && next->cases->isolated)
        finished.case_count = schedule->plan.count - next->count;
    if (schedule->keep && (finished.case_count < schedule->plan.count || schedule->after_case))
        schedule->keep(schedule->keeper, &finished);
}

static void tick(void *context, const Watch *watch)
{
    Scheduler *scheduler = context;
    const Plan *plan = &scheduler->schedule->plan;
    size_t index = scheduler->result->case_count, side = watch->side;
    keep_finished(scheduler);
    if (index == plan->count)
        return;
    const Case *model = &plan->cases[index];
    if (side < model->side_count)
        progress_show(&scheduler->progress, "case %zu of %zu, %s: %s is %s", index + 1, plan->count,
                      model->stem, target_label(model->sides[side].target).text,
                      PHASE_NAMES[watch->phase % PHASE_COUNT]);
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
    next->announce = next->cases == plan->cases && !scheduler->schedule->announced;
}

/* Runs one worker, which gets through as many cases as it can. */
static Status advance(Scheduler *scheduler, Error *error)
{
    const Schedule *schedule = scheduler->schedule;
    const Assignment *next = &scheduler->next;
    const Case *model = next->cases;
    Result *result = scheduler->result;
    size_t finished = result->case_count;
    Ending ending = supervise(&(Task){work, tick, scheduler, schedule->timeout_ns}, result);
    if (model->isolated && result->case_count > finished && ending.side < model->side_count) {
        /* It stopped at a side that went wrong, and the others get a fresh process. */
        const SideResult *wrong = &result->cases[--result->case_count].sides[ending.side];
        if (ending.status == STATUS_OK && !next->failures[ending.side]) {
            next->failures[ending.side] = wrong;
            return STATUS_OK;
        }
    }
    bool advanced = result->case_count > finished;
    for (size_t i = finished; i < result->case_count; i++)
        result->cases[i].file = arena_string(&result->arena, schedule->plan.cases[i].path);
    if (advanced)
        move_on(scheduler);
    keep_finished(scheduler);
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

DeviceSet *schedule_devices(const Schedule *schedule, Arena *arena)
{
    return schedule->devices ? schedule->devices : device_set_for(&schedule->plan.targets, arena);
}

Status schedule_run(const Schedule *schedule, Result *result, Error *error)
{
    Scheduler scheduler = {schedule, result, .progress = progress_begin()};
    Status status = STATUS_OK;
    scheduler.next.devices = schedule_devices(schedule, &result->arena);
    scheduler.next.options = schedule->options;
    result->sharding.own = schedule->shard;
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
