#include "result/regression.h"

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
    return new->status == SIDE_OK ? judge_slowdown(regression, check) : OUTCOME_BROKEN;
}

/* A shard is a whole baseline only for the same shard. */
static bool is_partial_for(const Result *old, const Result *new)
{
    const Shard *own = &old->sharding.own, *other = &new->sharding.own;
    return old->interrupted || sharding_problems(&old->sharding) ||
           (own->count > 1 && (own->count != other->count || own->index != other->index));
}

static void add_outcome(Regression *regression, SideCheck *check)
{
    check->outcome = judge(regression, check);
    regression->counts[check->outcome]++;
    for (WhichRun run = 0; run < BOTH_RUNS && check->outcome == OUTCOME_UNDECIDED; run++)
        for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
            regression->doubts.of[run][doubt] |= check->doubts.of[run][doubt];
}

Regression regression_check(const Result *old, const Result *new, double max_slowdown, Arena *arena)
{
    Regression regression = {.old = old, .new = new, .max_slowdown = max_slowdown};
    CaseSides baselines = sides_of(old, old, arena), unpaired = sides_of(new, old, arena);
    bool partial = is_partial_for(old, new), timed = false;
    for (size_t i = 0; i < baselines.count; i++) {
        SideStatus status = baselines.items[i].side->status;
        partial |= status == SIDE_WRONG || status == SIDE_FAILED;
        timed |= status == SIDE_OK;
        ARENA_PUSH(arena, regression.checks, regression.check_count)->old = baselines.items[i];
    }
    regression.doubts.of[OLD_RUN][DOUBT_PARTIAL] = partial;
    regression.doubts.of[OLD_RUN][DOUBT_NOTHING_TIMED] = !partial && !timed;
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        pair_by(&regression, &unpaired, RULES[i]);
    for (size_t i = 0; i < unpaired.count; i++)
        if (unpaired.items[i].side)
            ARENA_PUSH(arena, regression.checks, regression.check_count)->new = unpaired.items[i];
    for (size_t i = 0; i < regression.check_count; i++)
        add_outcome(&regression, &regression.checks[i]);
    return regression;
}

Regression regression_of_stale(const char *why, double max_slowdown)
{
    return (Regression){
        .max_slowdown = max_slowdown, .stale = why, .doubts.of[NEW_RUN][DOUBT_STALE] = true};
}

Status regression_status(const Regression *regression)
{
    if (regression->counts[OUTCOME_REGRESSED] || regression->counts[OUTCOME_MISSING] ||
        regression->counts[OUTCOME_BROKEN])
        return STATUS_CHECK;
    for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
        if (regression->doubts.of[OLD_RUN][doubt] || regression->doubts.of[NEW_RUN][doubt])
            return STATUS_UNDECIDED;
    return regression->counts[OUTCOME_UNDECIDED] ? STATUS_UNDECIDED : STATUS_OK;
}
