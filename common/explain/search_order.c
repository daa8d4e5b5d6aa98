/* The order in which hypotheses are tried: each alone, then on top of the named ones, then in
 * pairs. */
#include "explain/hypothesis.h"

enum { MOST_PAIRS = 10 }; /* all those of five changes */

typedef struct {
    Hypothesis *items;
    size_t count;
} Hypotheses;

static bool is_open(const Hypothesis *hypothesis)
{
    return hypothesis->runs && hypothesis->cause.standing != STANDING_NAMED;
}

static bool goes_on(const GapSearch *search)
{
    return !search->closed && !search->is_mostly_named;
}

static bool moves_alone(const GapSearch *search, const Hypothesis *hypothesis, bool widening)
{
    return is_open(hypothesis) && verdict_is_gap(hypothesis->alone) &&
           widens_gap(search, hypothesis->side, hypothesis->alone) == widening;
}

/* A change that cost time alone may gain once the named ones are made. It then needs two new
 * trials, and stands as it did unless they name it. */
static void try_reversed(GapSearch *search, Hypothesis *hypothesis)
{
    Experiment saving = *hypothesis->experiment;
    Hypothesis afresh = *hypothesis;
    saving.only_saves = true;
    afresh.experiment = &saving;
    afresh.alone = VERDICT_SAME;
    hypothesis_try_on_top(search, &afresh);
    hypothesis->retried = afresh.retried;
    if (afresh.cause.standing == STANDING_NAMED)
        hypothesis->cause = afresh.cause;
}

/* Tries again the changes that did not help. One cause may hide another, for example when a kernel
 * waits for the slower of two things. */
static void try_hidden(GapSearch *search, Hypotheses all)
{
    for (size_t named = 0; named < search->causes.count;) {
        named = search->causes.count;
        for (Hypothesis *next = all.items; next < all.items + all.count && goes_on(search);
             next++) {
            if (!is_open(next) || next->retried >= search->causes.count)
                continue;
            if (!verdict_is_gap(next->alone))
                hypothesis_try_on_top(search, next);
            else if (next->side == slower_side(search) && moves_alone(search, next, true))
                try_reversed(search, next);
        }
    }
}

/* Gives one more chance to each change whose last trial was promising. */
static void try_doubtful(GapSearch *search, Hypotheses all)
{
    for (Hypothesis *next = all.items; next < all.items + all.count && goes_on(search); next++)
        if (is_open(next) && next->is_in_doubt)
            hypothesis_try_on_top(search, next);
}

/* The two are named as one cause. The pair must also beat each of them, so that a change that does
 * nothing is never named beside one that does a little. */
static void try_pair(GapSearch *search, Hypothesis *first, Hypothesis *second)
{
    Hypothesis pair = {first->experiment, second->experiment,
                       cause_of_both(&first->cause, &second->cause, search->arena),
                       .side = first->side, .alone = VERDICT_FASTER};
    if (second->experiment->reads_registers)
        search_find_registers(search, search->changed);
    Change both = hypothesis_propose(search, &pair);
    if (!both.action)
        return;
    CaseResult trial =
        search_run(search, (Trial){(Side[]){both.side, both.own->side}, .side_count = 2}, false);
    const Comparison *found = verified_comparison(&trial, 1);
    if (!found || search_movement(search, found) != VERDICT_SLOWER)
        return;
    Change apart[] = {hypothesis_propose(search, first), hypothesis_propose(search, second)};
    Side sides[] = {both.side, apart[0].side, apart[1].action ? apart[1].side : both.own->side};
    trial = search_run(search, (Trial){sides, .side_count = COUNT_OF(sides)}, true);
    for (size_t i = 1; i < COUNT_OF(sides); i++) {
        found = verified_comparison(&trial, i);
        if (!found || found->ratio.low <= 1)
            return;
    }
    hypothesis_try_on_top(search, &pair);
    if (pair.cause.standing == STANDING_NAMED)
        first->cause.standing = second->cause.standing = STANDING_NAMED;
}

/* One change may need another: an unrolled loop starts its loads early only with `restrict`. The
 * first of the two may even cost time by itself. */
static void try_pairs(GapSearch *search, Hypotheses all)
{
    size_t side = slower_side(search), left = search_has_shares(search) ? MOST_PAIRS : 0;
    for (Hypothesis *second = all.items; second < all.items + all.count; second++)
        for (Hypothesis *first = all.items; first < second && left && goes_on(search); first++)
            if (is_open(first) && is_open(second) && first->side == side && second->side == side &&
                first->cause.standing != STANDING_OVERLAPPING &&
                second->cause.standing != STANDING_OVERLAPPING) {
                try_pair(search, first, second);
                left--;
            }
}

/* Changes that widen the gap come last, so that no fix is built on one. */
void search_causes(GapSearch *search)
{
    Arena *arena = search->arena;
    Experiments experiments = experiments_for(search->sides, arena);
    Hypotheses all = {arena_allocate(arena, experiments.count, sizeof(Hypothesis)),
                      experiments.count};
    Hypothesis *end = all.items + all.count;
    bool has_registers = false;
    for (size_t i = 0; i < 2; i++) {
        search->changed[i] = search->sides[i];
        search->changed_ns[i] = search->times_ns[i];
    }
    search->closed = search->comparison && search->comparison->verdict == VERDICT_SAME;
    if (search->closed)
        return;
    for (Hypothesis *next = all.items; next < end; next++) {
        next->experiment = &experiments.items[next - all.items];
        if (next->experiment->only_if_gap_remains ? !goes_on(search)
                                                  : search->closed && search->is_brief)
            continue;
        if (next->experiment->reads_registers && !has_registers) {
            search_find_registers(search, search->sides);
            has_registers = true;
        }
        hypothesis_try_alone(search, next);
        if (moves_alone(search, next, false))
            hypothesis_try_on_top(search, next);
    }
    try_hidden(search, all);
    try_doubtful(search, all);
    try_pairs(search, all);
    try_hidden(search, all);
    for (Hypothesis *next = all.items; next < end && !search->is_brief; next++)
        if (moves_alone(search, next, true) && !next->experiment->only_saves)
            hypothesis_try_on_top(search, next);
    for (const Hypothesis *next = all.items; next < end; next++)
        if (next->cause.evidence && next->cause.standing != STANDING_NAMED)
            *ARENA_PUSH(arena, search->causes.items, search->causes.count) = next->cause;
}
