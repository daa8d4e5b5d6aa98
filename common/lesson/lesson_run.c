#include "lesson/lesson.h"

#include "base/host.h"
#include "run/scheduler.h"

#include <string.h>

enum { PROBE_SAMPLES = 12 };

/* A lesson has many experiments, and a reader who is waiting. */
static const double BUDGET_NS = 0.2e9;

static Status work(void *context, Error *error)
{
    LessonRun *run = context;
    run->error = error;
    run->measure(run);
    device_set_close(run->devices);
    return run->status;
}

static void show_progress(void *context, const Watch *watch)
{
    LessonRun *run = context;
    progress_show(&run->progress, "lesson %s: %s", run->lesson,
                  PHASE_NAMES[watch->phase % PHASE_COUNT]);
}

static bool has_failed_side(const CaseResult *entry)
{
    for (size_t i = 0; i < entry->side_count; i++)
        if (entry->sides[i].exit_code == STATUS_FAILED)
            return true;
    return false;
}

Status lesson_run(LessonRun run, Result *result, Error *error)
{
    Arena *arena = &result->arena;
    Case sides = case_on(run.lesson, &run.devices->targets, arena);
    run.options.rule = stop_rule_default();
    run.options.rule.budget_ns = BUDGET_NS;
    run.result = result;
    run.first_case = result->case_count;
    run.failures = arena_allocate(arena, sides.side_count, sizeof *run.failures);
    for (;;) {
        size_t before = result->case_count;
        run.progress = progress_begin();
        Ending ending = supervise(&(Task){work, show_progress, &run, run.timeout_ns}, result);
        progress_clear(&run.progress);
        bool advanced = result->case_count > before;
        if (advanced)
            run.failures = arena_allocate(arena, sides.side_count, sizeof *run.failures);
        if (ending.status == STATUS_INTERRUPTED)
            return FAIL(error, ending.status, "interrupted");
        if (ending.status == STATUS_OK &&
            !(advanced && has_failed_side(&result->cases[result->case_count - 1])))
            return STATUS_OK;
        if (ending.status != STATUS_OK && !blame(&ending, &sides, run.devices, run.failures, arena))
            return FAIL(error, ending.status, "%s", ending.cause.message);
    }
}

static void send_experiment(LessonRun *run, const Case *model, const char *experiment,
                            bool is_first)
{
    Result part;
    result_begin(&part, NULL);
    CaseResult *entry =
        case_run(run->devices, model, &run->options, is_first ? run->failures : NULL, &part);
    entry->label = arena_printf(&part.arena, "%s/%s", run->lesson, experiment);
    run->spoiled = has_failed_side(entry);
    worker_send(&part);
    if (is_first && run->result->case_count == 0)
        device_set_announce(run->devices);
}

void lesson_measure(LessonRun *run, const char *experiment, const Builtin *workload,
                    const char *settings)
{
    /* A worker's copy of the result stays as it was when the worker began. */
    size_t finished = run->result->case_count - run->first_case, index = run->reached++;
    if (index < finished || run->spoiled)
        return;
    Arena arena = {0};
    Setting parsed[MOST_PARAMETERS];
    size_t count = 0;
    char *rest = arena_string(&arena, settings);
    for (char *word; count < MOST_PARAMETERS && (word = strsep(&rest, " ")) && *word; count++) {
        parsed[count].name = strsep(&word, "=");
        parsed[count].value = word;
    }
    Case model = case_on(workload->name, &run->devices->targets, &arena);
    for (size_t i = 0; i < model.side_count && run->status == STATUS_OK; i++)
        run->status = builtin_load(workload, parsed, count, &arena, &model.sides[i], run->error);
    if (run->status == STATUS_OK)
        send_experiment(run, &model, experiment, index == finished);
    arena_release(&arena);
}

bool lesson_has_cpu(LessonRun *run)
{
    bool has_cpu = false;
    Result account;
    result_begin(&account, NULL);
    for (size_t side = 0; side < run->devices->targets.count; side++) {
        watch_enter(side, PHASE_STARTING);
        const TargetDevice *found =
            device_set_find(run->devices, run->devices->targets.items[side], &account);
        has_cpu |= found->status == STATUS_OK && found->info.kind == DEVICE_CPU;
    }
    watch_enter(NO_SIDE, PHASE_STARTING);
    worker_send(&account);
    return has_cpu;
}

Status lesson_sample(PreparedSide *prepared, Probe *probe, const char *figure, SideResult *side,
                     Arena *arena, Error *error)
{
    double ns[1 + PROBE_SAMPLES]; /* the first warms up */
    size_t count = 0;
    uint64_t start = host_now_ns();
    while (count <= FEWEST_FOR_RANKS ||
           (count < COUNT_OF(ns) && host_since_ns(start) < BUDGET_NS / 4)) {
        TRY(probe(prepared, &ns[count++], error));
        watch_beat();
    }
    figures_set(&side->figures, arena, figure, estimate_median(ns + 1, count - 1));
    return STATUS_OK;
}
