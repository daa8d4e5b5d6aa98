#include "result/result.h"

#include "base/build.h"
#include "base/host.h"
#include "base/redact.h"

#include <math.h>

const char *const CLOCK_NAMES[CLOCK_COUNT] = {"prepare", "first",   "enqueue", "wall",
                                              "events",  "profile", "device",  "net"};
const char *const STOP_NAMES[STOP_COUNT] = {NULL, "precision", "samples", "budget"};
const char *const VERDICT_NAMES[VERDICT_COUNT] = {"inconclusive", "same", "faster", "slower"};
const char *const SIDE_STATUS_NAMES[SIDE_STATUS_COUNT] = {"ok", "wrong", "unsupported", "failed"};
const char *const CANDIDATE_STATUS_NAMES[CANDIDATE_STATUS_COUNT] = {
    "best",     "tied",  "slower",  "outranked", "dropped",
    "measured", "wrong", "illegal", "crashed",   "hung"};

void result_release(Result *result)
{
    arena_release(&result->arena);
    *result = (Result){0};
}

const Estimate *figures_find(const Figures *figures, const char *name)
{
    for (size_t i = 0; i < figures->count; i++)
        if (same_string(figures->items[i].name, name))
            return &figures->items[i].value;
    return NULL;
}

void figures_set(Figures *figures, Arena *arena, const char *name, Estimate value)
{
    Estimate *known = (Estimate *)figures_find(figures, name);
    if (known)
        *known = value;
    else
        *ARENA_PUSH(arena, figures->items, figures->count) =
            (Figure){arena_string(arena, name), value};
}

void figures_add(Figures *figures, Arena *arena, const char *name, double amount)
{
    const Estimate *known = figures_find(figures, name);
    figures_set(figures, arena, name, estimate_exact(amount + (known ? known->median : 0)));
}

size_t target_named(const Result *result, const char *name)
{
    size_t index = 0;
    while (index < result->target_count && !same_string(result->targets[index].name, name))
        index++;
    return index;
}

size_t result_target(Result *result, const Target *target)
{
    size_t index = target_named(result, target->name);
    if (index == result->target_count)
        *ARENA_PUSH(&result->arena, result->targets, result->target_count) = *target;
    return index;
}

void result_absorb(Result *result, Result *part)
{
    Arena *arena = &result->arena;
    for (size_t i = 0; i < part->case_count; i++) {
        CaseResult *entry = ARENA_PUSH(arena, result->cases, result->case_count);
        *entry = part->cases[i];
        for (size_t j = 0; j < entry->side_count; j++)
            entry->sides[j].target = result_target(result, &part->targets[entry->sides[j].target]);
    }
    const Figures *spent = &part->runs[0].time_spent;
    for (size_t i = 0; i < spent->count; i++)
        figures_add(&result->runs[0].time_spent, arena, spent->items[i].name,
                    spent->items[i].value.median);
    arena_adopt(arena, &part->arena);
    *part = (Result){0};
}

Clock side_headline(const SideResult *side)
{
    return side->clocks[CLOCK_DEVICE].present ? CLOCK_DEVICE : CLOCK_WALL;
}

bool side_is_callback(const SideResult *side)
{
    return side->variant && side->params.count == 1 &&
           same_string(params_text(&side->params, PARAM_WORK), side->variant);
}

bool side_can_be_judged(const SideResult *side)
{
    return !notes_find(&side->notes, NOTE_WORK_ELSEWHERE) &&
           !notes_find(&side->notes, NOTE_HOST_TIME_UNEXPLAINED);
}

bool target_is_cpu(const Target *target)
{
    return same_string(target->kind, "cpu");
}

bool target_is_missing(const Target *target)
{
    return same_string(target->device, TARGET_UNAVAILABLE);
}

bool result_has_device(const Result *result)
{
    for (size_t i = 0; i < result->target_count; i++)
        if (!target_is_missing(&result->targets[i]))
            return true;
    return false;
}

Status result_status(const Result *result)
{
    Status status = STATUS_OK;
    for (size_t i = 0; i < result->case_count; i++)
        for (size_t j = 0; j < result->cases[i].side_count; j++)
            status = status_worst(status, result->cases[i].sides[j].exit_code);
    return status;
}

const char *result_keep(Result *result, Label label)
{
    return *label.text ? arena_string(&result->arena, label.text) : NULL;
}

void result_begin(Result *result, const char *command)
{
    *result = (Result){0};
    *ARENA_PUSH(&result->arena, result->runs, result->run_count) = (Run){
        .version = BUILD_VERSION,
        .commit = BUILD_COMMIT,
        .build = BUILD_ID,
    };
    if (!command) /* a worker's part, which its supervisor completes */
        return;
    Run *run = result->runs;
    run->command = command_redacted(command, &result->arena);
    run->date = result_keep(result, host_date());
    run->host = result_keep(result, host_name());
    run->cpu = result_keep(result, host_cpu());
    run->system = result_keep(result, host_system());
}

void result_spend(Result *result, const char *phase, uint64_t since_ns)
{
    figures_add(&result->runs[0].time_spent, &result->arena, label_printf("%s_ns", phase).text,
                host_since_ns(since_ns));
}

const char *case_identity(const CaseResult *entry)
{
    return entry->file ? entry->file : entry->workload;
}

const char *case_cache(const CaseResult *entry)
{
    return entry->cache ? entry->cache : "warm";
}

size_t shard_size(const Shard *shard)
{
    return shard->cases / shard->count + (shard->index < shard->cases % shard->count);
}

size_t sharding_problems(const Sharding *sharding)
{
    size_t count = 0;
    for (size_t i = 0; i < sharding->merged_count; i++)
        count += sharding->merged[i].problem != NULL;
    return count;
}

const Candidate *tuning_best(const Tuning *tuning)
{
    for (size_t i = 0; i < tuning->candidate_count; i++)
        if (tuning->candidates[i].status == CANDIDATE_BEST)
            return &tuning->candidates[i];
    return NULL;
}

size_t tunings_tried(const Tunings *tunings)
{
    size_t count = 0;
    for (size_t i = 0; i < tunings->count; i++)
        count += tunings->items[i].candidate_count;
    return count;
}

bool estimate_is_sane(Estimate estimate)
{
    static const double LARGEST = 1e18; /* 31 years, in nanoseconds */
    return fabs(estimate.median) < LARGEST && fabs(estimate.low) < LARGEST &&
           fabs(estimate.high) < LARGEST;
}
