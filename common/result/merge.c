/* Joins the results of several runs or machines into one comparison. */
#include "result/comparison.h"
#include "result/matching.h"

static size_t run_of(const Result *result, const SideResult *side)
{
    return result->targets[side->target].run;
}

static void add_note(Result *merged, CaseResult *joined, size_t run, Note note)
{
    notes_add(&joined->notes, &merged->arena, note.severity, note.code, "run %zu: %s", run + 1,
              note.text);
}

static void join_case(Result *merged, CaseResult *joined, const CaseResult *entry, size_t run,
                      size_t first_target)
{
    Arena *arena = &merged->arena;
    for (size_t i = 0; i < entry->comparison_count; i++) {
        Comparison *comparison = ARENA_PUSH(arena, joined->comparisons, joined->comparison_count);
        *comparison = entry->comparisons[i];
        comparison->first += joined->side_count;
        comparison->second += joined->side_count;
    }
    for (size_t i = 0; i < entry->side_count; i++) {
        SideResult *side = ARENA_PUSH(arena, joined->sides, joined->side_count);
        *side = entry->sides[i];
        side->target += first_target;
    }
    for (size_t i = 0; i < entry->notes.count; i++)
        add_note(merged, joined, run, entry->notes.items[i]);
    if (joined->stop == STOP_NOT_YET || entry->stop == STOP_BUDGET)
        joined->stop = entry->stop;
}

static void join_part(Result *merged, const Result *part, KeyMap *cases)
{
    Arena *arena = &merged->arena;
    size_t run = merged->run_count, first_target = merged->target_count;
    *ARENA_PUSH(arena, merged->runs, merged->run_count) = part->runs[0];
    merged->interrupted |= part->interrupted;
    for (size_t i = 0; i < part->tunings.count; i++)
        *ARENA_PUSH(arena, merged->tunings.items, merged->tunings.count) = part->tunings.items[i];
    for (size_t i = 0; i < part->target_count; i++) {
        Target *target = ARENA_PUSH(arena, merged->targets, merged->target_count);
        *target = part->targets[i];
        target->run = run;
    }
    KeyMap seen = {.arena = arena};
    const char **identities = identities_in(merged, part, arena);
    for (size_t i = 0; i < part->case_count; i++) {
        const CaseResult *entry = &part->cases[i];
        CaseResult joined = {.workload = entry->workload,
                             .file = identities[i],
                             .label = entry->label,
                             .params = entry->params,
                             .cache = entry->cache};
        const char *key = KEY(arena, identities[i], entry->label, case_cache(entry),
                              params_key(&entry->params, NULL, arena));
        size_t index = *keymap_intern(cases, key_with_repeat(key, &seen), merged->case_count);
        if (index == merged->case_count)
            *ARENA_PUSH(arena, merged->cases, merged->case_count) = joined;
        join_case(merged, &merged->cases[index], entry, run, first_target);
    }
}

/* Among the ok sides of the run that begins at `first`, the one most like `side`. */
static size_t reference_for(const Result *result, const CaseResult *entry, size_t first,
                            const SideResult *side)
{
    size_t run = run_of(result, &entry->sides[first]), best = first;
    int best_score = 0;
    const Target *target = &result->targets[side->target];
    for (size_t i = first; run_of(result, &entry->sides[i]) == run; i++) {
        const SideResult *other = &entry->sides[i];
        const Target *others = &result->targets[other->target];
        int score = 8 * same_string(other->variant, side->variant) +
                    4 * same_string(others->api, target->api) +
                    2 * params_equal(&other->params, &side->params) +
                    same_string(others->device, target->device);
        if (other->status == SIDE_OK && score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static void compare_runs(Result *merged, CaseResult *entry)
{
    size_t first = 0;
    while (first < entry->side_count && entry->sides[first].status != SIDE_OK)
        first++;
    for (size_t i = first + 1; i < entry->side_count; i++) {
        const SideResult *side = &entry->sides[i];
        if (side->status != SIDE_OK || run_of(merged, side) == run_of(merged, &entry->sides[first]))
            continue;
        size_t reference = reference_for(merged, entry, first, side);
        const SideResult *other = &entry->sides[reference];
        SeparateRatio found = separate_ratio(&merged->targets[other->target], other,
                                             &merged->targets[side->target], side);
        if (!found.possible)
            continue;
        Comparison *comparison =
            comparison_add(merged, entry,
                           (Comparison){reference, i, found.clock, found.ratio, found.margin,
                                        .separate_runs = true, .equal_floors = found.equal_floors});
        if (!found.has_interval) {
            comparison->verdict = VERDICT_INCONCLUSIVE;
            comparison->ratio = estimate_exact(found.ratio.median);
            add_note(merged, entry, run_of(merged, side),
                     (Note){"single-reading", NOTE_REMARK,
                            "Its ratio rests on a single reading, and so has no interval."});
        }
    }
}

Result result_merge(const Result *parts, size_t count, Arena *arena)
{
    Result merged = {0};
    KeyMap cases = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        join_part(&merged, &parts[i], &cases);
    for (size_t i = 0; i < merged.case_count; i++)
        compare_runs(&merged, &merged.cases[i]);
    arena_adopt(arena, &merged.arena);
    return merged;
}
