#include "cluster/shard.h"

#include "base/redact.h"

#include <string.h>

static bool lacks_cases(const ShardPart *part)
{
    return part->result.interrupted || part->result.case_count < shard_size(&part->shard);
}

const char *shard_problem(const ShardPart *part, Arena *arena)
{
    const Result *result = &part->result;
    if (lacks_cases(part))
        return arena_printf(arena, "it finished %zu of its %zu cases", result->case_count,
                            shard_size(&part->shard));
    for (const CaseResult *entry = result->cases; entry < result->cases + result->case_count;
         entry++)
        for (const SideResult *side = entry->sides; side < entry->sides + entry->side_count;
             side++) {
            const Target *target = &result->targets[side->target];
            const char *why = side->message ? side->message : "no cause was recorded";
            if (side->status == SIDE_FAILED || target_is_missing(target))
                return arena_printf(arena, "%s on %s: %.*s", entry->workload, target->name,
                                    (int)strcspn(why, "\n"), why);
        }
    return NULL;
}

static void keep_if_shared(const char **kept, const char *other)
{
    *kept = same_string(*kept, other) ? *kept : NULL;
}

/* What all the runs have in common; the earliest date; and all the hosts. */
static Run merge_runs(const ShardParts *parts, Arena *arena)
{
    Run run = {0};
    Strings hosts = {0};
    bool begun = false;
    for (size_t i = 0; i < parts->count; i++) {
        const Run *own = parts->items[i].result.runs;
        if (!own)
            continue;
        if (!begun)
            run = (Run){own->version, own->commit,     own->build,
                        own->date,    .cpu = own->cpu, .system = own->system};
        begun = true;
        keep_if_shared(&run.version, own->version);
        keep_if_shared(&run.commit, own->commit);
        keep_if_shared(&run.build, own->build);
        keep_if_shared(&run.cpu, own->cpu);
        keep_if_shared(&run.system, own->system);
        if (own->date && (!run.date || strcmp(own->date, run.date) < 0))
            run.date = own->date;
        if (own->host && !strings_contain(&hosts, own->host))
            strings_add(&hosts, arena, own->host);
        for (const Figure *phase = own->time_spent.items;
             phase < own->time_spent.items + own->time_spent.count; phase++)
            figures_add(&run.time_spent, arena, phase->name, phase->value.median);
    }
    run.host = hosts.count ? strings_join(&hosts, "+", arena) : NULL;
    return run;
}

static bool are_alike(const Target *a, const Target *b)
{
    return same_string(a->device, b->device) && same_string(a->driver, b->driver) &&
           same_string(a->toolkit, b->toolkit);
}

/* Whether that name means the same model and driver in every part. */
static bool is_uniform(const ShardParts *parts, const Target *target)
{
    for (const ShardPart *part = parts->items; part < parts->items + parts->count; part++)
        for (size_t i = 0; i < part->result.target_count; i++) {
            const Target *other = &part->result.targets[i];
            if (same_string(other->name, target->name) && !are_alike(other, target))
                return false;
        }
    return true;
}

/* The index of the target under the name `name`; or under `name`/2 and so on, where an earlier
 * part has that name and `shared` does not allow it, or has it for something else. */
static size_t add_target(Result *merged, Target target, const char *name, bool shared)
{
    target.name = name;
    for (size_t repeat = 2;; repeat++) {
        size_t known = merged->target_count, index = result_target(merged, &target);
        if (index == known || (shared && are_alike(&merged->targets[index], &target))) {
            keep_if_shared(&merged->targets[index].identity, target.identity);
            return index;
        }
        target.name = arena_printf(&merged->arena, "%s/%zu", name, repeat);
    }
}

/* Records the part, and gives the merged result's index for each of its targets. A sweep over like
 * cards has one target, so that it is one column and one curve. */
static size_t *add_part(Result *merged, const ShardParts *parts, const ShardPart *part)
{
    Arena *arena = &merged->arena;
    Sharding *sharding = &merged->sharding;
    const Result *result = &part->result;
    MergedShard record = {(size_t)(part - parts->items), part->shard.node,
                          .problem = part->problem};
    size_t *indexes = arena_allocate(arena, result->target_count, sizeof *indexes);
    for (size_t i = 0; i < result->target_count; i++) {
        const Target *target = &result->targets[i];
        const char *name = target->name;
        if (sharding->same_cases || !is_uniform(parts, target))
            name = arena_printf(arena, "%s@%s", name, record.node ? record.node : "unknown");
        indexes[i] = add_target(merged, *target, name, !sharding->same_cases);
        strings_printf(&record.devices, arena, "%s is %s%s%s", target->name, target->device,
                       target->identity ? ", " : "", target->identity ? target->identity : "");
    }
    *ARENA_PUSH(arena, sharding->merged, sharding->merged_count) = record;
    merged->interrupted |= lacks_cases(part);
    return indexes;
}

static void add_case(Result *merged, const ShardPart *part, size_t index, const size_t *targets)
{
    CaseResult *entry = ARENA_PUSH(&merged->arena, merged->cases, merged->case_count);
    *entry = part->result.cases[index];
    entry->node = part->shard.node;
    entry->sides =
        arena_copy(&merged->arena, entry->sides, entry->side_count * sizeof *entry->sides);
    for (size_t i = 0; i < entry->side_count; i++)
        entry->sides[i].target = targets[entry->sides[i].target];
}

Status shards_merge(const ShardParts *parts, const char *command, Result *merged, Error *error)
{
    Arena *arena = &merged->arena;
    *ARENA_PUSH(arena, merged->runs, merged->run_count) = merge_runs(parts, arena);
    merged->runs->command = command_redacted(command, arena);
    merged->sharding.same_cases = parts->same_cases;
    size_t **targets = arena_allocate(arena, parts->count, sizeof *targets), longest = 0;
    for (size_t i = 0; i < parts->count; i++) {
        targets[i] = add_part(merged, parts, &parts->items[i]);
        longest = parts->items[i].result.case_count > longest ? parts->items[i].result.case_count
                                                              : longest;
        if (merged->target_count > MOST_NAMES)
            return FAIL(error, STATUS_USAGE,
                        "the shards have more than %d targets, which is all that a result file "
                        "holds",
                        MOST_NAMES);
    }
    for (size_t turn = 0; turn < longest; turn++) /* as the cases were dealt out */
        for (size_t i = 0; i < parts->count; i++)
            if (turn < parts->items[i].result.case_count)
                add_case(merged, &parts->items[i], turn, targets[i]);
    return STATUS_OK;
}
