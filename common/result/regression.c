#include "result/regression.h"

#include <math.h>

/* What must agree besides the work and the API. Indexes move when a driver is installed, and cards
 * get replaced, so sides pair off under the strictest of these rules that finds a partner. The
 * last rule pairs nothing, and only explains why a side is missing. */
enum { BY_IDENTITY = 1, BY_DEVICE = 2, BY_NAME = 4, BY_KIND = 8, ANY_CACHE = 16 };
static const unsigned RULES[] = {BY_IDENTITY | BY_DEVICE | BY_NAME,
                                 BY_IDENTITY | BY_DEVICE,
                                 BY_DEVICE | BY_NAME,
                                 BY_DEVICE,
                                 BY_KIND | BY_NAME,
                                 BY_KIND,
                                 0,
                                 ANY_CACHE};

typedef struct {
    CaseSide *items;
    size_t count;
} CaseSides;

static CaseSides sides_of(const Result *result, const Result *baseline, Arena *arena)
{
    const char **identities = identities_in(baseline, result, arena);
    CaseSides sides = {0};
    for (size_t i = 0; i < result->case_count; i++)
        for (size_t j = 0; j < result->cases[i].side_count; j++)
            *ARENA_PUSH(arena, sides.items, sides.count) =
                (CaseSide){&result->cases[i], &result->cases[i].sides[j], identities[i]};
    return sides;
}

static const char *key_of(const Result *result, CaseSide of, unsigned rule, KeyMap *seen)
{
    const Target *target = &result->targets[of.side->target];
    return key_with_repeat(
        KEY(seen->arena, of.identity, of.entry->label,
            params_key(&of.side->params, NULL, seen->arena),
            rule & ANY_CACHE ? NULL : case_cache(of.entry), target->api, of.side->variant,
            rule & BY_IDENTITY ? target->identity : NULL, rule & BY_DEVICE ? target->device : NULL,
            rule & BY_NAME ? target->name : NULL, rule & BY_KIND ? target->kind : NULL),
        seen);
}

/* Moves partners out of `unpaired`. Timed baselines choose first, since only they can be judged. */
static void pair_by(Regression *regression, CaseSides *unpaired, unsigned rule)
{
    Arena scratch = {0};
    KeyMap index = {.arena = &scratch}, seen_new = index, seen_old = index;
    for (size_t i = 0; i < unpaired->count; i++)
        if (unpaired->items[i].side)
            keymap_intern(&index, key_of(regression->new, unpaired->items[i], rule, &seen_new), i);
    for (int timed = 1; timed >= 0; timed--)
        for (size_t i = 0; i < regression->check_count; i++) {
            SideCheck *check = &regression->checks[i];
            if (check->new.side || (check->old.side->status == SIDE_OK) != timed)
                continue;
            size_t partner =
                keymap_find(&index, key_of(regression->old, check->old, rule, &seen_old));
            check->other_cache = partner != NOT_FOUND && rule == ANY_CACHE;
            if (partner < unpaired->count && !check->other_cache) {
                check->new = unpaired->items[partner];
                unpaired->items[partner] = (CaseSide){0};
            }
        }
    arena_release(&scratch);
}

static Outcome judge_times(const Regression *regression, SideCheck *check)
{
    const SideResult *old = check->old.side, *new = check->new.side;
    check->change = separate_ratio(&regression->old->targets[old->target], old,
                                   &regression->new->targets[new->target], new);
    check->allowed = fmax(regression->max_slowdown, check->change.margin);
    Estimate ratio = check->change.ratio;
    /* Other work only slows a run, so a disturbed new run can pass, and a baseline cannot. */
    if (!check->change.possible || old->disturbed)
        return OUTCOME_UNDECIDED;
    if (!check->change.has_interval)
        return ratio.median < 1 - check->change.margin ? OUTCOME_PASSED : OUTCOME_UNDECIDED;
    if (ratio.high <= 1 + check->allowed)
        return OUTCOME_PASSED;
    return ratio.low > 1 + check->allowed && !new->disturbed ? OUTCOME_REGRESSED
                                                             : OUTCOME_UNDECIDED;
}

static Outcome judge(const Regression *regression, SideCheck *check)
{
    const SideResult *old = check->old.side, *new = check->new.side;
    if (!old)
        return OUTCOME_NEW;
    if (new && (new->status == SIDE_WRONG || new->status == SIDE_FAILED))
        return OUTCOME_BROKEN;
    if (old->status != SIDE_OK)
        return OUTCOME_NO_BASELINE;
    if (!new)
        return OUTCOME_MISSING;
    return new->status == SIDE_OK ? judge_times(regression, check) : OUTCOME_BROKEN;
}

/* A shard is a whole baseline only for the same shard. */
static bool is_partial_for(const Result *old, const Result *new)
{
    const Shard *own = &old->sharding.own, *other = &new->sharding.own;
    return old->interrupted || sharding_problems(&old->sharding) ||
           (own->count > 1 && (own->count != other->count || own->index != other->index));
}

Regression regression_check(const Result *old, const Result *new, double max_slowdown, Arena *arena)
{
    Regression regression = {.old = old, .new = new, .max_slowdown = max_slowdown};
    CaseSides baselines = sides_of(old, old, arena), unpaired = sides_of(new, old, arena);
    regression.partial = is_partial_for(old, new);
    for (size_t i = 0; i < baselines.count; i++) {
        SideStatus status = baselines.items[i].side->status;
        regression.partial |= status == SIDE_WRONG || status == SIDE_FAILED;
        ARENA_PUSH(arena, regression.checks, regression.check_count)->old = baselines.items[i];
    }
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        pair_by(&regression, &unpaired, RULES[i]);
    for (size_t i = 0; i < unpaired.count; i++)
        if (unpaired.items[i].side)
            ARENA_PUSH(arena, regression.checks, regression.check_count)->new = unpaired.items[i];
    for (size_t i = 0; i < regression.check_count; i++) {
        regression.checks[i].outcome = judge(&regression, &regression.checks[i]);
        regression.counts[regression.checks[i].outcome]++;
    }
    return regression;
}

Status regression_status(const Regression *regression)
{
    if (regression->counts[OUTCOME_REGRESSED] || regression->counts[OUTCOME_MISSING] ||
        regression->counts[OUTCOME_BROKEN])
        return STATUS_CHECK;
    return regression->partial || regression->counts[OUTCOME_UNDECIDED] ||
                   !regression->counts[OUTCOME_PASSED]
               ? STATUS_UNDECIDED
               : STATUS_OK;
}
