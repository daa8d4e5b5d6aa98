#include "explain/search.h"

#include "explain/change.h"
#include "report/wording.h"

#include <math.h>

static const double NEGLIGIBLE_SHARE = 0.1; /* of a gap */
static const double OVERSHOOT = 1.25;       /* times a gap: more than noise in either explains */

typedef struct {
    const Experiment *experiment;
    Cause cause; /* its evidence is NULL unless the sides differ in this way */

    size_t side;    /* the one that is changed */
    bool runs;      /* changed alone, it was verified and timed, and the other side is known */
    Verdict alone;  /* of the changed side against the unchanged */
    size_t retried; /* how many causes had been named when it was last tried on top of them */
} Hypothesis;

static Verdict opposite(Verdict verdict)
{
    return !verdict_is_gap(verdict)    ? verdict
           : verdict == VERDICT_FASTER ? VERDICT_SLOWER
                                       : VERDICT_FASTER;
}

/* On one card a gap may be only two or three margins wide. A changed side shares its context with
 * the unchanged one, so there as little as half of the usual margin will do. A brief search leaves
 * out what is a trifle beside the gap. */
static double margin_of(const GapSearch *search, const Comparison *found)
{
    const Comparison *gap = search->comparison;
    double negligible = gap ? NEGLIGIBLE_SHARE * fmin(fabs(log(gap->ratio.median)), 1) : 0;
    double margin = gap && gap->equal_floors
                        ? fmin(found->margin, fmax(found->margin / 2, negligible))
                        : found->margin;
    return search->is_brief ? fmax(margin, negligible / 2) : margin;
}

static Verdict movement(const GapSearch *search, const Comparison *found)
{
    return verdict_of_change(found->ratio, margin_of(search, found));
}

static Estimate inverse(Estimate ratio)
{
    return (Estimate){1 / ratio.median, 1 / ratio.high, 1 / ratio.low};
}

/* How much the gap, the second side's time less the first's, shrinks if one side's time is
 * multiplied by `own_ratio`. */
static Estimate share_ns(size_t side, Estimate time_ns, Estimate own_ratio)
{
    Estimate one = estimate_exact(1);
    Estimate share =
        side ? estimate_difference(one, own_ratio) : estimate_difference(own_ratio, one);
    return estimate_allow(estimate_scale(share, time_ns.median),
                          fabs(share.median) * estimate_doubt(time_ns));
}

/* Experiments on geometry need no source. */
static bool is_known(const Experiment *experiment, const SideCode *side)
{
    return !side->unreadable || same_string(experiment->part, PART_GEOMETRY);
}

/* With no gap measured, the side that is present. */
static size_t slower_side(const GapSearch *search)
{
    return !search->comparison || search->comparison->ratio.median > 1;
}

/* Whether a change that moved that side's time so takes it away from the other side's. */
static bool widens_gap(const GapSearch *search, size_t side, Verdict moved)
{
    return search->comparison &&
           moved == (side == slower_side(search) ? VERDICT_SLOWER : VERDICT_FASTER);
}

static Change propose(const GapSearch *search, const Experiment *experiment, const SideCode pair[2],
                      size_t side)
{
    Change change = {search->arena, &pair[side], &pair[1 - side], experiment->subject,
                     .is_slower = side == slower_side(search)};
    if (is_known(experiment, &pair[side]))
        change_propose(&change, experiment->propose);
    return change;
}

static bool knows_other(const Experiment *experiment, const Change *change)
{
    return change->other_is_known || is_known(experiment, change->other);
}

static Cause describe(const Experiment *experiment, const Change *change, Arena *arena)
{
    const char *others =
        knows_other(experiment, change) ? change->other_fact : "has no source to compare";
    Cause cause = {experiment->name,       STANDING_SUSPECT,       experiment->part,
                   .lines = change->lines, .files = change->files, .side = change->own->name};
    cause.evidence = arena_printf(arena, "%s %s, and %s %s", change->own->name, change->own_fact,
                                  change->other->name, others);
    if (change->action)
        cause.change = arena_printf(arena, "in %s, %s", change->own->name, change->action);
    return cause;
}

/* Why the change cannot be run and verified; or NULL. */
static const char *obstacle_to(const Change *change, Arena *arena)
{
    const Side *side = &change->own->side;
    bool has_output = false;
    for (size_t i = 0; i < side->buffer_count; i++)
        has_output |= buffer_is_output(&side->buffers[i]);
    if (!change->action)
        return arena_printf(arena, "no safe experiment, since %s", change->obstacle);
    return has_output ? NULL
                      : "no safe experiment, since it changes no output that could be verified";
}

/* A change that slows the faster side only imitates the other's code, and may do that badly. */
static bool imitates_badly(const GapSearch *search, const Hypothesis *hypothesis)
{
    size_t side = hypothesis->side;
    double own_ns = search->times_ns[side].median;
    return hypothesis->cause.alone_ns && side != slower_side(search) &&
           own_ns * (hypothesis->cause.own_ratio->low - 1) >
               OVERSHOOT * (search->times_ns[1 - side].median - own_ns);
}

static void judge_alone(const GapSearch *search, Hypothesis *hypothesis, const Comparison *found)
{
    Cause *cause = &hypothesis->cause;
    Arena *arena = search->arena;
    cause->own_ratio = estimate_kept(found->ratio, arena);
    hypothesis->alone = movement(search, found);
    if (search_has_shares(search) && verdict_is_gap(hypothesis->alone))
        cause->alone_ns = estimate_kept(
            share_ns(hypothesis->side, search->times_ns[hypothesis->side], *cause->own_ratio),
            arena);
    if (hypothesis->alone == VERDICT_SAME) {
        cause->standing = STANDING_RULED_OUT;
        cause->detail = arena_printf(arena, "changing it moved the time by less than %s",
                                     format_percent(margin_of(search, found)).text);
    } else if ((search->is_brief || hypothesis->experiment->only_saves) &&
               widens_gap(search, hypothesis->side, hypothesis->alone)) {
        cause->standing = STANDING_RULED_OUT;
        cause->detail = "changing it widened the gap";
    } else if (imitates_badly(search, hypothesis)) {
        hypothesis->runs = false;
        cause->detail = "the change slows the faster side by far more than the gap, so it does not "
                        "show what this costs the other";
    } else {
        cause->detail = verdict_is_gap(hypothesis->alone)
                            ? "it moves the time, but the other side may have it too"
                            : "the experiment could not tell; a longer --max-time may";
    }
}

/* Runs the changed side against the unchanged one. Where that gives no ratio, it says why in the
 * cause, which is no longer a suspect if the other side need not be tried. */
static const Comparison *run_alone(GapSearch *search, const Experiment *experiment,
                                   const Change *change, Cause *cause)
{
    /* A flag that is not about math may act after the PTX is made. */
    bool shows_in_ptx = !change->in_words || same_string(experiment->part, PART_MATH);
    CaseResult trial = trial_run(search->trials, (Trial){(Side[]){change->own->side, change->side},
                                                         2, .skips_same_code = shows_in_ptx});
    bool is_verified = trial_is_verified(&trial);
    if (is_verified && trial_comparison(&trial, 1))
        return trial_comparison(&trial, 1);
    if (search->trials->put_off) {
        cause->standing = STANDING_NOT_TRIED;
        cause->detail = search->trials->put_off;
    } else if (is_verified && trial.sides[1].status == SIDE_OK) {
        cause->standing = STANDING_RULED_OUT;
        cause->detail = "the change compiles to the same code";
    } else {
        cause->detail = arena_printf(search->arena, "the experiment failed: %s",
                                     trial_failure(&trial, search->arena));
    }
    return NULL;
}

/* False if the experiment was not possible, and the other side should be changed instead. If
 * neither can be, the first reason is the one reported. */
static bool try_alone(GapSearch *search, Hypothesis *hypothesis, size_t side)
{
    Arena *arena = search->arena;
    const Experiment *experiment = hypothesis->experiment;
    Change change = propose(search, experiment, search->sides, side);
    if (!change.own_fact)
        return false;
    Cause cause = describe(experiment, &change, arena);
    const Comparison *found = NULL;
    bool is_settled = false;
    cause.detail = obstacle_to(&change, arena);
    if (change.own->absent) {
        cause.standing = STANDING_NOT_TRIED;
        cause.detail =
            arena_printf(arena, "it takes a device for %s", API_TITLES[side_api(change.own)]);
    } else if (!cause.detail) {
        found = run_alone(search, experiment, &change, &cause);
        is_settled = found || cause.standing != STANDING_SUSPECT;
    }
    if (is_settled || !hypothesis->cause.evidence) {
        hypothesis->cause = cause;
        hypothesis->side = side;
    }
    hypothesis->runs = found && knows_other(experiment, &change);
    if (found)
        judge_alone(search, hypothesis, found);
    return is_settled;
}

/* A fix builds on earlier fixes alone, so that a patch can hold it. */
static void add_fix(GapSearch *search, size_t side, const Change *change, Cause *cause)
{
    search->has_detour[side] |= side != slower_side(search) || cause->own_ratio->median > 1;
    cause->is_fix = search_has_shares(search) && !search->has_detour[side];
    if (!cause->is_fix)
        return;
    cause->trade = change->trade;
    cause->in_words = change->in_words;
    *ARENA_PUSH(search->arena, search->fixes.items, search->fixes.count) =
        (Fix){*cause,           side,         change->own->side, change->side, change->trade,
              change->in_words, change->terms};
}

/* A gap of a few margins is the `same` long before it is gone, so a brief search goes by what is
 * left of it. */
static bool is_closed(const GapSearch *search, const Comparison *now, Estimate ratio)
{
    double left = log(ratio.median) / log(search->comparison->ratio.median);
    return search->is_brief ? left < NEGLIGIBLE_SHARE : now->verdict == VERDICT_SAME;
}

static void name_cause(GapSearch *search, Hypothesis *hypothesis, const Change *change,
                       const CaseResult *trial)
{
    Arena *arena = search->arena;
    size_t side = hypothesis->side;
    Cause *cause = &hypothesis->cause;
    const Comparison *against_other = trial_comparison(trial, 2);
    Estimate own_ratio = inverse(trial_comparison(trial, 1)->ratio);
    cause->standing = STANDING_NAMED;
    cause->detail =
        verdict_is_gap(hypothesis->alone) ? NULL : "it shows only after the changes above";
    cause->own_ratio = estimate_kept(own_ratio, arena);
    cause->files = change->files;
    cause->change = describe(hypothesis->experiment, change, arena).change;
    if (search_has_shares(search))
        cause->ns = estimate_kept(share_ns(side, search->changed_ns[side], own_ratio), arena);
    if (against_other)
        cause->ratio_after =
            estimate_kept(side ? inverse(against_other->ratio) : against_other->ratio, arena);
    add_fix(search, side, change, cause);
    search->closed = against_other && is_closed(search, against_other, *cause->ratio_after);
    search->changed[side].figures = trial->sides->figures;
    search->changed_ns[side] = estimate_ratio(search->changed_ns[side], inverse(own_ratio));
    search->changed[side].side = change->side;
    search->changed[side].side.name = search->sides[side].side.name;
    side_code_read(&search->changed[side], arena);
    *ARENA_PUSH(arena, search->causes.items, search->causes.count) = *cause;
}

/* For a change that moved the time alone, but not on top of the named changes. */
static void judge_unconfirmed(const GapSearch *search, Cause *cause, const CaseResult *trial,
                              const Comparison *found)
{
    if (trial && search->trials->put_off) {
        cause->detail = arena_printf(search->arena, "it moved the time once, and then %s",
                                     search->trials->put_off);
    } else if (search->causes.count &&
               (!trial || (found && movement(search, found) == VERDICT_SAME))) {
        cause->standing = STANDING_OVERLAPPING;
        cause->detail = "after the named changes it moves nothing";
    } else if (trial && !found) {
        cause->detail = arena_printf(search->arena, "it moved the time once, and then failed: %s",
                                     trial_failure(trial, search->arena));
    } else if (found && movement(search, found) == VERDICT_INCONCLUSIVE) {
        cause->detail =
            "it moved the time once, and a second trial could not tell; a longer --max-time may";
    } else {
        cause->detail = "it moved the time once, and a second trial did not confirm that";
    }
}

/* Tries a change on top of the named ones. To be named it must move the time the same way twice, so
 * a change that did nothing alone needs two trials here. The changed side now comes first, so that
 * an advantage from the order of the sides is not taken for a cause. */
static void try_on_top(GapSearch *search, Hypothesis *hypothesis)
{
    Change change = propose(search, hypothesis->experiment, search->changed, hypothesis->side);
    CaseResult trial = {0};
    const Comparison *found = NULL;
    Verdict before = opposite(hypothesis->alone);
    hypothesis->retried = search->causes.count;
    for (int left = verdict_is_gap(before) ? 1 : 2; change.action && left > 0; left--) {
        Side sides[] = {change.side, change.own->side, side_beside(search, change.other->side)};
        trial = trial_run(search->trials,
                          (Trial){sides, .side_count = left > 1 || change.other->absent ? 2 : 3});
        found = trial_is_verified(&trial) ? trial_comparison(&trial, 1) : NULL;
        Verdict now = found ? movement(search, found) : VERDICT_INCONCLUSIVE;
        if (!verdict_is_gap(now) || (verdict_is_gap(before) && now != before) ||
            ((search->is_brief || hypothesis->experiment->only_saves) &&
             widens_gap(search, hypothesis->side, opposite(now))))
            break;
        before = now;
        if (left == 1) {
            name_cause(search, hypothesis, &change, &trial);
            return;
        }
    }
    if (verdict_is_gap(hypothesis->alone))
        judge_unconfirmed(search, &hypothesis->cause, change.action ? &trial : NULL, found);
}

/* Tries again the changes that did nothing. One cause may hide another, for example when a kernel
 * waits for the slower of two things. */
static void try_hidden(GapSearch *search, Hypothesis *hypotheses, size_t count)
{
    for (size_t named = 0; named < search->causes.count;) {
        named = search->causes.count;
        for (Hypothesis *next = hypotheses; next < hypotheses + count && !search->closed; next++)
            if (next->runs && !verdict_is_gap(next->alone) &&
                next->cause.standing != STANDING_NAMED && next->retried < search->causes.count)
                try_on_top(search, next);
    }
}

static bool moves_alone(const GapSearch *search, const Hypothesis *hypothesis, bool widening)
{
    return hypothesis->runs && verdict_is_gap(hypothesis->alone) &&
           widens_gap(search, hypothesis->side, hypothesis->alone) == widening;
}

/* Changes that widen the gap come last, so that no fix is built on one. */
void search_causes(GapSearch *search)
{
    Arena *arena = search->arena;
    Experiments experiments = experiments_for(search->sides, arena);
    Hypothesis *hypotheses = arena_allocate(arena, experiments.count, sizeof *hypotheses);
    for (size_t i = 0; i < 2; i++) {
        search->changed[i] = search->sides[i];
        search->changed_ns[i] = search->times_ns[i];
    }
    search->closed = search->comparison && search->comparison->verdict == VERDICT_SAME;
    if (search->closed)
        return;
    for (size_t i = 0; i < experiments.count; i++) {
        Hypothesis *hypothesis = &hypotheses[i];
        hypothesis->experiment = &experiments.items[i];
        if (search->closed && (search->is_brief || hypothesis->experiment->only_if_gap_remains))
            continue;
        if (!try_alone(search, hypothesis, slower_side(search)))
            try_alone(search, hypothesis, 1 - slower_side(search));
        if (moves_alone(search, hypothesis, false))
            try_on_top(search, hypothesis);
    }
    try_hidden(search, hypotheses, experiments.count);
    for (size_t i = 0; i < experiments.count && !search->is_brief; i++)
        if (moves_alone(search, &hypotheses[i], true) && !experiments.items[i].only_saves)
            try_on_top(search, &hypotheses[i]);
    for (size_t i = 0; i < experiments.count; i++)
        if (hypotheses[i].cause.evidence && hypotheses[i].cause.standing != STANDING_NAMED)
            *ARENA_PUSH(arena, search->causes.items, search->causes.count) = hypotheses[i].cause;
}
