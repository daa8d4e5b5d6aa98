/* A kernel's time can depend on what the launches before it left in the cache, and so a case may
 * not show its gap. Each change is then made in that kernel and in those before it together, and
 * the whole program is replayed. The change that closes the most of such gaps is named, if a replay
 * against its own program confirms it, and if its results are those of either program. */
#include "port/in_place.h"

#include "explain/hypothesis.h"

#include <math.h>
#include <string.h>

enum { MOST_ATTEMPTS = 4 }; /* each takes seconds */

static const double ABOUT_AS_WELL = 0.95;
static const double ENOUGH = 0.8; /* of the gaps, for the search to end */

/* Makes the change on top of `base`, if there is one. Returns false if it changes no member. */
static bool propose(const InPlace *inquiry, const Experiment *experiment, const Attempt *base,
                    Attempt *attempt)
{
    Arena *arena = inquiry->arena;
    Comparison gap = {.ratio = (*inquiry->lost)->row->ratio};
    GapSearch search = {.arena = arena, .comparison = &gap};
    bool any = false;
    attempt->fixes = arena_allocate(arena, inquiry->member_count, sizeof(Fix));
    for (size_t i = 0; i < inquiry->member_count; i++) {
        const Member *member = &inquiry->members[i];
        attempt->fixes[i] = base ? base->fixes[i] : (Fix){0};
        if (!member->gap.model.side_count)
            continue;
        Change change = experiment_propose(&search, experiment, member->sides, attempt->side);
        if (!change.action || !experiment_knows_other(experiment, &change))
            continue;
        Cause cause = experiment_describe(experiment, &change, arena);
        if (base && base->fixes[i].cause.name) {
            memcpy(search.changed, member->sides, sizeof search.changed);
            change = hypothesis_propose(
                &search, &(Hypothesis){base->alone, experiment, .side = attempt->side});
            if (!change.action)
                continue;
            cause = cause_of_both(&base->fixes[i].cause, &cause, arena);
            cause.change = experiment_describe(experiment, &change, arena).change;
        }
        cause.files = (Strings){0};
        cause.side = inquiry->replays.diff->names[attempt->side];
        attempt->fixes[i] = (Fix){cause,        attempt->side,   change.own->side, change.side,
                                  change.trade, change.in_words, change.terms};
        any = true;
    }
    return any;
}

static Status replay(const InPlace *inquiry, Attempt *attempt, bool against_itself, Error *error)
{
    KernelRatios *found = against_itself ? &attempt->own : &attempt->after;
    *found = (KernelRatios){
        inquiry->launches, inquiry->lost_count,
        .ratios = arena_allocate(inquiry->arena, inquiry->lost_count, sizeof(Estimate))};
    LaunchFix *changes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inquiry->member_count; i++)
        if (attempt->fixes[i].cause.name)
            *ARENA_PUSH(inquiry->arena, changes, count) = (LaunchFix){
                &attempt->fixes[i],
                .launch = inquiry->members[i].gap.pair.launches[attempt->side]->launch.number};
    return variant_ratios(&inquiry->replays, changes, count, against_itself, found, error);
}

static Status measure(const InPlace *inquiry, Attempt *attempt, Error *error)
{
    attempt->closed_ns = 0;
    TRY(replay(inquiry, attempt, false, error));
    for (size_t i = 0; i < inquiry->lost_count; i++)
        attempt->closed_ns +=
            fmin(share_closed(inquiry->lost[i], attempt->side, attempt->after.ratios[i]), 1) *
            fabs(inquiry->lost[i]->row->gap_ns);
    return STATUS_OK;
}

/* Leaves the earlier kernels as they are, if that does about as well. */
static Status narrow(const InPlace *inquiry, Attempt *best, Error *error)
{
    Attempt fewer = {best->side,
                     .fixes = arena_allocate(inquiry->arena, inquiry->member_count, sizeof(Fix))};
    size_t changed[2] = {0}; /* earlier kernels, and lost ones */
    for (size_t i = 0; i < inquiry->member_count; i++) {
        changed[i < inquiry->lost_count] += best->fixes[i].cause.name != NULL;
        fewer.fixes[i] = i < inquiry->lost_count ? best->fixes[i] : (Fix){0};
    }
    Status status = changed[0] && changed[1] ? measure(inquiry, &fewer, error) : STATUS_OK;
    *best = fewer.closed_ns >= ABOUT_AS_WELL * best->closed_ns ? fewer : *best;
    return status == STATUS_INTERRUPTED ? status : STATUS_OK;
}

/* Where the cases named much of the largest gap, only their own changes can name more. */
static bool is_promising(const InPlace *inquiry, const Experiment *experiment, size_t side)
{
    const KernelGap *largest = *inquiry->lost;
    return (side == slower_of(largest) || !experiment->only_saves) &&
           (largest->explanation->named < MUCH_OF_GAP ||
            cases_name(inquiry, largest, experiment->name, side) > 0);
}

/* Whether the largest gap is clearly narrower with the further change. */
static bool adds_to(const Attempt *base, const Attempt *attempt)
{
    Estimate moved = estimate_difference(*base->after.ratios, *attempt->after.ratios);
    return base->side ? moved.low > 0 : moved.high < 0;
}

/* Leaves the attempt that closes the most in `best`. One change may need another, so once one has
 * made the slower side faster, the next are made on top of it. */
static Status search(InPlace *inquiry, Attempt *best, Error *error)
{
    Experiments all = experiments_for(inquiry->members->sides, inquiry->arena);
    double lost_ns = 0;
    for (size_t i = 0; i < inquiry->lost_count; i++)
        lost_ns += fabs(inquiry->lost[i]->row->gap_ns);
    for (size_t i = 0, made = 0; i < 2 * all.count && made < MOST_ATTEMPTS; i++) {
        const Experiment *experiment = &all.items[i / 2];
        Attempt attempt = {.side = slower_of(*inquiry->lost) ^ i % 2};
        const Attempt *base = best->alone && best->side == attempt.side && i % 2 == 0 ? best : NULL;
        attempt.alone = base ? NULL : experiment;
        inquiry->ran_out = !has_time_for(&inquiry->replays, 0);
        if (best->closed_ns >= ENOUGH * lost_ns || inquiry->ran_out)
            break;
        if (!is_promising(inquiry, experiment, attempt.side) ||
            !propose(inquiry, experiment, base, &attempt))
            continue;
        made++;
        Status status = measure(inquiry, &attempt, error);
        if (status == STATUS_INTERRUPTED)
            return status;
        if (status == STATUS_OK && !strings_contain(&inquiry->tried, experiment->name))
            strings_add(&inquiry->tried, inquiry->arena, experiment->name);
        if (attempt.closed_ns > best->closed_ns && (!base || adds_to(base, &attempt)))
            *best = attempt;
    }
    return best->fixes && has_time_for(&inquiry->replays, 0) ? narrow(inquiry, best, error)
                                                             : STATUS_OK;
}

Status kernel_gaps_try_in_place(const PortRequest *request, Replays replays,
                                const TargetName targets[2], const ProgramResult *program,
                                KernelGaps *gaps, Error *error)
{
    Arena *arena = replays.arena;
    InPlace inquiry = {replays, arena, .gaps = gaps};
    Attempt best = {0};
    TRY(in_place_gather(&inquiry, request, targets, program, error));
    if (!inquiry.lost_count)
        return STATUS_OK;
    if (!inquiry.ran_out)
        TRY(search(&inquiry, &best, error));
    if (best.fixes && replay(&inquiry, &best, true, error) == STATUS_INTERRUPTED)
        return STATUS_INTERRUPTED;
    in_place_conclude(&inquiry, &best);
    return STATUS_OK;
}
