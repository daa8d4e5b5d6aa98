#include "lesson/lesson_run.h"

#include "base/host.h"
#include "base/watch.h"

#include <string.h>

enum { PROBE_SAMPLES = 12 };

/* A lesson has many experiments, and a reader who is waiting. */
static const double BUDGET_NS = 0.2e9;

LessonRun lesson_begin(const char *lesson, const TargetNames *targets, Error *error)
{
    LessonRun run = {.lesson = lesson, .options.rule = stop_rule_default(), .error = error};
    run.options.rule.budget_ns = BUDGET_NS;
    result_begin(&run.result, NULL);
    run.devices = device_set_for(targets, &run.result.arena);
    return run;
}

void lesson_measure(LessonRun *run, const char *experiment, const Builtin *workload,
                    const char *settings)
{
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
        case_run(run->devices, &model, &run->options, NULL, &run->result)->label =
            arena_printf(&run->result.arena, "%s/%s", run->lesson, experiment);
    arena_release(&arena);
}

bool lesson_has_cpu(LessonRun *run)
{
    bool has_cpu = false;
    for (size_t side = 0; side < run->devices->targets.count; side++)
        has_cpu |= device_set_find(run->devices, run->devices->targets.items[side], &run->result)
                       ->info.kind == DEVICE_CPU;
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
