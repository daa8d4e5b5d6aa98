/* A kernel's time can depend on what the launches before it left in the cache, and so a case may
 * not show its gap. Each change is then made in that kernel and in those before it together, and
 * the whole program is replayed. The change that closes the most of such gaps is named, if a replay
 * against its own program confirms it and gives the same results. */
#include "port/in_place.h"

#include "explain/hypothesis.h"
#include "report/wording.h"

#include <math.h>

static const double OVERSHOOT = 1.4; /* times a gap */
static const double ABOUT_AS_WELL = 0.95;
static const double ENOUGH = 0.8; /* of the gaps, for the search to end */

/* One experiment, on one side of all the members that it applies to. */
typedef struct {
    size_t side;
    Fix *fixes;       /* for each member; the cause has no name where nothing is changed */
    Estimate *ratios; /* for each lost gap: with it, against the other program */
    double closed_ns;
} Attempt;

/* Returns false if it changes no member. */
static bool propose(const InPlace *inquiry, const Experiment *experiment, Attempt *attempt)
{
    Arena *arena = inquiry->arena;
    Comparison gap = {.ratio = (*inquiry->lost)->row->ratio};
    GapSearch search = {.arena = arena, .comparison = &gap};
    bool any = false;
    attempt->fixes = arena_allocate(arena, inquiry->member_count, sizeof(Fix));
    for (size_t i = 0; i < inquiry->member_count; i++) {
        const Member *member = &inquiry->members[i];
        if (!member->gap.model.side_count)
            continue;
        Change change = experiment_propose(&search, experiment, member->sides, attempt->side);
        if (!change.action || !experiment_knows_other(experiment, &change))
            continue;
        Cause cause = experiment_describe(experiment, &change, arena);
        cause.files = (Strings){0};
        cause.side = inquiry->replays.diff->names[attempt->side];
        attempt->fixes[i] = (Fix){cause,        attempt->side,   change.own->side, change.side,
                                  change.trade, change.in_words, change.terms};
        any = true;
    }
    return any;
}

static Status replay(const InPlace *inquiry, const Attempt *attempt, bool against_itself,
                     Estimate *ratios, Error *error)
{
    LaunchFix *changes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inquiry->member_count; i++)
        if (attempt->fixes[i].cause.name)
            *ARENA_PUSH(inquiry->arena, changes, count) = (LaunchFix){
                &attempt->fixes[i],
                .launch = inquiry->members[i].gap.pair.launches[attempt->side]->launch.number};
    return variant_ratios(&inquiry->replays, changes, count, against_itself,
                          &(KernelRatios){inquiry->launches, inquiry->lost_count, ratios}, error);
}

/* The share of the kernel's gap that is gone at this ratio. It is 0 unless the gap is clearly
 * narrower, and where the faster side is slowed far past the other, which imitates that badly. */
static double share_closed(const KernelGap *gap, size_t side, Estimate after)
{
    Estimate moved = estimate_difference(gap->row->ratio, after);
    double share = moved.median / (gap->row->ratio.median - 1);
    bool is_clear = after.median > 0 && (slower_of(gap) ? moved.low > 0 : moved.high < 0);
    return is_clear && (side == slower_of(gap) || share <= OVERSHOOT) ? share : 0;
}

static Status measure(const InPlace *inquiry, Attempt *attempt, Error *error)
{
    attempt->closed_ns = 0;
    attempt->ratios = arena_allocate(inquiry->arena, inquiry->lost_count, sizeof(Estimate));
    TRY(replay(inquiry, attempt, false, attempt->ratios, error));
    for (size_t i = 0; i < inquiry->lost_count; i++)
        attempt->closed_ns +=
            fmin(share_closed(inquiry->lost[i], attempt->side, attempt->ratios[i]), 1) *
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

/* Leaves the attempt that closes the most in `best`. */
static Status search(InPlace *inquiry, Attempt *best, Error *error)
{
    Experiments all = experiments_for(inquiry->members->sides, inquiry->arena);
    double lost_ns = 0;
    for (size_t i = 0; i < inquiry->lost_count; i++)
        lost_ns += fabs(inquiry->lost[i]->row->gap_ns);
    for (size_t i = 0; i < 2 * all.count && best->closed_ns < ENOUGH * lost_ns &&
                       has_time_for(&inquiry->replays, 0);
         i++) {
        const Experiment *experiment = &all.items[i / 2];
        Attempt attempt = {.side = slower_of(*inquiry->lost) ^ i % 2};
        if ((experiment->only_saves && i % 2) || !propose(inquiry, experiment, &attempt))
            continue;
        Status status = measure(inquiry, &attempt, error);
        if (status == STATUS_INTERRUPTED)
            return status;
        if (status == STATUS_OK && !strings_contain(&inquiry->tried, experiment->name))
            strings_add(&inquiry->tried, inquiry->arena, experiment->name);
        *best = attempt.closed_ns > best->closed_ns ? attempt : *best;
    }
    return best->fixes && has_time_for(&inquiry->replays, 0) ? narrow(inquiry, best, error)
                                                             : STATUS_OK;
}

/* The kernel's own change, or else one to a kernel before it. */
static Cause cause_for(const InPlace *inquiry, const Attempt *attempt, size_t index)
{
    Strings changed = {0};
    Cause cause = attempt->fixes[index].cause;
    for (size_t i = 0; i < inquiry->member_count; i++) {
        const char *name = inquiry->members[i].gap.row->names[attempt->side];
        if (attempt->fixes[i].cause.name)
            strings_add(&changed, inquiry->arena, name);
        if (attempt->fixes[i].cause.name && !cause.name) {
            cause = attempt->fixes[i].cause;
            cause.evidence = arena_printf(inquiry->arena, "in %s, %s", name, cause.evidence);
            cause.lines = (Strings){0}; /* which may be of other files than this kernel's */
        }
    }
    cause.standing = STANDING_NAMED;
    cause.detail = arena_printf(inquiry->arena, "the change was made in %s%s",
                                strings_join(&changed, ", ", inquiry->arena),
                                changed.count > 1 ? " together" : "");
    return cause;
}

/* Takes the place of what the case gave, if it names more of the gap. */
static bool name_cause(const InPlace *inquiry, const Attempt *attempt, size_t index, Estimate own)
{
    Arena *arena = inquiry->arena;
    KernelGap *gap = inquiry->lost[index];
    KernelExplanation *explanation = gap->explanation;
    Estimate after = attempt->ratios[index], one = estimate_exact(1);
    double share = share_closed(gap, attempt->side, after), first_ns = gap->row->replayed_ns[0];
    bool is_confirmed =
        attempt->side == slower_of(gap) ? own.median > 0 && own.high < 1 : own.low > 1;
    if (!is_confirmed || share <= fmax(explanation->named, 0))
        return false;
    Cause causes[] = {cause_for(inquiry, attempt, index),
                      {PART_UNEXPLAINED, STANDING_MEASURED, .part = PART_UNEXPLAINED}};
    Estimate left_ns = estimate_scale(estimate_difference(after, one), first_ns);
    causes[0].ns = estimate_kept(
        estimate_scale(estimate_difference(estimate_exact(gap->row->ratio.median), after),
                       first_ns),
        arena);
    causes[0].own_ratio = estimate_kept(own, arena);
    causes[0].ratio_after = estimate_kept(after, arena);
    causes[1].ns = estimate_kept(left_ns, arena);
    *explanation = (KernelExplanation){
        explanation->launch,
        gap->row->ratio,
        {first_ns, first_ns * gap->row->ratio.median},
        {arena_copy(arena, causes, sizeof causes), COUNT_OF(causes)},
        .in_place = true,
        .launches = (size_t)gap->row->launches[0],
        .weight = 1,
        .named = share,
        .remark = arena_printf(arena, "by itself, launch %u has the ratio %s", explanation->launch,
                               format_ratio(explanation->ratio).text),
        .sources = explanation->sources};
    for (size_t i = 0; i < inquiry->gaps->count; i++)
        if (inquiry->gaps->items[i].row == gap->row)
            inquiry->gaps->items[i].fixes = (Fixes){0};
    return true;
}

/* The changes were tried only together, so all are fixes or none is. A kernel whose cause was not
 * named gets a gap of its own, to hold its fix. */
static void keep_fixes(const InPlace *inquiry, const Attempt *attempt)
{
    KernelGaps *gaps = inquiry->gaps;
    Arena *arena = inquiry->arena;
    KernelGaps added = {0};
    const Estimate *gain = NULL;
    for (size_t i = 0; i < inquiry->lost_count; i++) {
        const KernelExplanation *own = inquiry->lost[i]->explanation;
        if (kernel_has_fixes(*gaps, inquiry->lost[i]->row))
            return;
        gain = !gain && own->in_place ? own->causes.items->own_ratio : gain;
    }
    for (size_t i = 0; i < inquiry->member_count && gain && gain->median < 1; i++) {
        Fix *fix = &attempt->fixes[i];
        if (!fix->cause.name)
            continue;
        KernelGap *gap = i < inquiry->lost_count ? inquiry->lost[i] : NULL;
        if (!gap || !gap->explanation->in_place) {
            *(gap = ARENA_PUSH(arena, added.items, added.count)) = inquiry->members[i].gap;
            gap->explanation = arena_allocate(arena, 1, sizeof *gap->explanation);
            fix->cause.change =
                arena_printf(arena, "%s, for the sake of the kernels after it", fix->cause.change);
            gap->explanation->causes = (Causes){arena_copy(arena, &fix->cause, sizeof(Cause)), 1};
        }
        Cause *cause = gap->explanation->causes.items;
        cause->is_fix = true;
        cause->trade = fix->trade;
        cause->in_words = fix->in_words;
        fix->cause = *cause;
        gap->fixes = (Fixes){fix, 1};
    }
    for (size_t i = 0; i < added.count; i++)
        *ARENA_PUSH(arena, gaps->items, gaps->count) = added.items[i];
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
    TRY(search(&inquiry, &best, error));
    Estimate *own = arena_allocate(arena, inquiry.lost_count, sizeof *own);
    if (best.fixes && replay(&inquiry, &best, true, own, error) == STATUS_INTERRUPTED)
        return STATUS_INTERRUPTED;
    for (size_t i = 0; i < inquiry.lost_count; i++) {
        const char **remark = &inquiry.lost[i]->explanation->remark;
        if (!(best.fixes && name_cause(&inquiry, &best, i, own[i])) && inquiry.tried.count)
            *remark = texts_joined(
                *remark, ". ",
                arena_printf(arena, "Tried in replays of the programs, none of these was named: %s",
                             strings_join(&inquiry.tried, ", ", arena)),
                arena);
    }
    if (best.fixes)
        keep_fixes(&inquiry, &best);
    return STATUS_OK;
}
