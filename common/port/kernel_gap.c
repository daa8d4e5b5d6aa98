#include "port/kernel_gap.h"

#include "explain/change.h"
#include "explain/search.h"
#include "report/wording.h"

#include <math.h>

/* A case stands for its kernel if its gap, as a logarithm, is within this factor of the kernel's.
 */
static const double GAP_FACTOR = 1.5;

/* A case that takes less than this share of the time in the programs may owe that to the cache. */
static const double CACHED_SHARE = 0.8;

static const double MOST_DOUBT = 1; /* as doubt_of gives it */

/* Machine code that was built again may be slower or faster by this share of the gap. */
static const double REBUILT_SHARE = 0.2;

typedef struct {
    Trials *trials;
    const Diff *diff;
    KernelGap *gap;
    KernelExplanation *explanation;
    Arena *arena;
    Side sides[2];
} Inquiry;

/* Why source that does not rebuild to the recorded code cannot stand for it; or NULL. */
static const char *why_refused(const Inquiry *inquiry, Side recorded, Side rebuilt)
{
    Arena *arena = inquiry->arena;
    rebuilt.name = "the rebuilt kernel";
    CaseResult trial =
        trial_run(inquiry->trials, (Trial){(Side[]){recorded, rebuilt}, .side_count = 2});
    const Comparison *found = trial_is_verified(&trial) ? trial_comparison(&trial, 1) : NULL;
    if (!found)
        return arena_printf(arena, "was not shown to give the same results: %s",
                            trial_failure(&trial, arena));
    double allowed =
        fmax(found->margin, REBUILT_SHARE * fabs(log(inquiry->gap->row->ratio.median)));
    return fabs(log(found->ratio.median)) <= allowed
               ? NULL
               : arena_printf(arena,
                              "rebuilds to a kernel that takes %s times as long, so a flag or a "
                              "macro is not the same",
                              format_ratio(found->ratio).text);
}

static void take_source(Inquiry *inquiry, size_t index)
{
    const SoughtSource *source = &inquiry->gap->sources[index];
    Arena *arena = inquiry->arena;
    Strings *said = &inquiry->explanation->sources;
    const char *title = inquiry->diff->titles[index];
    if (source->status != STATUS_OK) {
        strings_printf(said, arena, "only the launch of %s can be changed, since %s", title,
                       source->why_not.message);
        return;
    }
    Side rebuilt = side_copy(&inquiry->sides[index], arena);
    cuda_source_adopt(&source->found, &rebuilt, arena);
    const char *refusal =
        source->found.is_identical ? NULL : why_refused(inquiry, inquiry->sides[index], rebuilt);
    if (refusal) {
        strings_printf(said, arena, "the source of %s, from %s, is not used, since it %s", title,
                       source->found.origin, refusal);
        return;
    }
    inquiry->sides[index] = rebuilt;
    strings_printf(said, arena, "the source of %s is from %s, and rebuilds to %s", title,
                   source->found.origin,
                   source->found.is_identical ? "the same machine code"
                                              : "a kernel of the same results and speed");
}

/* The case's gap over the kernel's. */
static double gap_kept(const Inquiry *inquiry, const Comparison *found)
{
    return log(found->ratio.median) / log(inquiry->gap->row->ratio.median);
}

static bool stands_for_kernel(const Inquiry *inquiry, const Comparison *found)
{
    Estimate seen = inquiry->gap->row->ratio;
    double kept = gap_kept(inquiry, found);
    bool overlap = found->ratio.low <= seen.high && seen.low <= found->ratio.high;
    return verdict_is_gap(found->verdict) && kept > 0 &&
           (overlap || (kept >= 1 / GAP_FACTOR && kept <= GAP_FACTOR));
}

/* The width of the case's interval, over the kernel's gap; infinite if it has none. */
static double doubt_of(const Inquiry *inquiry, const CaseResult *trial)
{
    const Comparison *found = trial_comparison(trial, 1);
    return found ? log(found->ratio.high / found->ratio.low) /
                       fabs(log(inquiry->gap->row->ratio.median))
                 : INFINITY;
}

/* Every share rests on this, so it is timed again if something disturbed it. */
static CaseResult time_case(const Inquiry *inquiry)
{
    Side sides[] = {inquiry->sides[0], inquiry->sides[1]};
    for (size_t i = 0; i < 2; i++)
        sides[i].checks.agreement = !inquiry->gap->agrees;
    CaseResult first = trial_run(inquiry->trials, (Trial){sides, .side_count = 2});
    if (!trial_comparison(&first, 1) || doubt_of(inquiry, &first) <= MOST_DOUBT)
        return first;
    CaseResult second = trial_run(inquiry->trials, (Trial){sides, .side_count = 2});
    return doubt_of(inquiry, &second) < doubt_of(inquiry, &first) ? second : first;
}

/* How far the case's time is from the one that its launches have in the programs, as a logarithm.
 */
static double time_strayed(const Inquiry *inquiry, const CaseResult *trial)
{
    const Comparison *found = trial_comparison(trial, 1);
    double both_ns = trial->sides[0].clocks[found->clock].ns.median * (1 + found->ratio.median);
    return log(both_ns / inquiry->gap->expected_ns);
}

/* A case leaves its buffers in the cache, where a program may not. If that is why it is quicker,
 * and a cold cache gives a gap more like the program's, all the experiments have one. */
static CaseResult time_like_program(const Inquiry *inquiry)
{
    CaseResult warm = time_case(inquiry);
    const Comparison *first = trial_comparison(&warm, 1);
    if (!first || stands_for_kernel(inquiry, first) || !inquiry->gap->is_on_gpus ||
        time_strayed(inquiry, &warm) > log(CACHED_SHARE) ||
        !ratio_excludes_one(inquiry->gap->row->ratio))
        return warm;
    inquiry->trials->options.cold = true;
    CaseResult cold = time_case(inquiry);
    const Comparison *second = trial_comparison(&cold, 1);
    inquiry->trials->options.cold =
        second && verdict_is_gap(second->verdict) &&
        fabs(time_strayed(inquiry, &cold)) < -time_strayed(inquiry, &warm) &&
        fabs(gap_kept(inquiry, second) - 1) < fabs(gap_kept(inquiry, first) - 1);
    return inquiry->trials->options.cold ? cold : warm;
}

/* Why the case has no ratio, or one that means nothing. */
static const char *failure_of(const Inquiry *inquiry, const CaseResult *trial, unsigned number)
{
    static const char DISAGREE[] = "the two sides disagree: ";
    const char *cause = trial_failure(trial, inquiry->arena);
    if (inquiry->trials->put_off)
        return arena_printf(inquiry->arena, "it was not tried: %s", cause);
    if (trial->side_count && same_string(trial->sides[1].cause, CAUSE_DISAGREEMENT))
        return arena_printf(
            inquiry->arena,
            "the two kernels do not compute the same thing. Given the same inputs at launch %u, %s",
            number, cause + (starts_with(cause, DISAGREE) ? strlen(DISAGREE) : 0));
    return arena_printf(inquiry->arena,
                        inquiry->gap->agrees
                            ? "launch %u failed as a case: %s"
                            : "the kernels were not shown to agree at launch %u: %s",
                        number, cause);
}

/* Sets the remark and the case's figures. Returns true if it has a gap to explain. */
static bool judge_case(const Inquiry *inquiry, const CaseResult *trial)
{
    KernelExplanation *explanation = inquiry->explanation;
    Arena *arena = inquiry->arena;
    const Comparison *found = trial_comparison(trial, 1);
    unsigned number = inquiry->gap->pair.launches[0]->launch.number;
    if (!found || (!inquiry->gap->agrees && !trial_is_verified(trial))) {
        explanation->remark = failure_of(inquiry, trial, number);
        return false;
    }
    explanation->launch = number;
    explanation->ratio = found->ratio;
    explanation->ns[0] = fmax(trial->sides[0].clocks[found->clock].ns.median, 1);
    explanation->ns[1] = explanation->ns[0] * found->ratio.median;
    bool has_gap = verdict_is_gap(found->verdict) && gap_kept(inquiry, found) > 0;
    const char *cache = inquiry->trials->options.cold ? " with a cold cache" : "";
    if (!stands_for_kernel(inquiry, found))
        explanation->remark =
            arena_printf(arena, "by itself%s, launch %u has the ratio %s, %s", cache, number,
                         format_ratio(found->ratio).text,
                         has_gap ? "which is not the program's, and the shares are of that gap"
                         : explanation_lost_gap(inquiry->gap->row)
                             ? "so the gap was not seen again. It may be noise, or depend on the "
                               "launches before it"
                             : "which is too uncertain to show the gap or to rule it out");
    else if (*cache)
        explanation->remark =
            "the experiments have a cold cache, which gives the program's time and ratio";
    if (explanation->remark && inquiry->gap->has_doubted)
        explanation->remark = arena_printf(
            arena, "%s. Its later launches were left out, since the results differ by then",
            explanation->remark);
    return has_gap;
}

/* Where the case has less of a gap than the kernel, the rest of the kernel's is not named. */
static double named_share(const Inquiry *inquiry, const Comparison *found)
{
    const KernelExplanation *explanation = inquiry->explanation;
    double ns = 0;
    for (size_t i = 0; i < explanation->causes.count; i++) {
        const Cause *cause = &explanation->causes.items[i];
        ns += cause->standing == STANDING_NAMED && cause->ns ? cause->ns->median : 0;
    }
    double share = ns / (explanation->ns[1] - explanation->ns[0]);
    return stands_for_kernel(inquiry, found) ? share : share * fmin(gap_kept(inquiry, found), 1);
}

void kernel_gap_inquire(Trials *trials, const Diff *diff, KernelGap *gap, Arena *arena)
{
    KernelExplanation *explanation = gap->row->explanation;
    Inquiry inquiry = {trials, diff, gap, explanation, .arena = arena};
    if (!gap->model.side_count)
        return;
    *explanation = (KernelExplanation){0};
    for (size_t i = 0; i < 2; i++) {
        inquiry.sides[i] = side_copy(&gap->model.sides[i], arena);
        if (gap->sources[i].is_wanted)
            take_source(&inquiry, i);
    }
    CaseResult trial = time_like_program(&inquiry);
    if (!judge_case(&inquiry, &trial))
        return;
    const Comparison *found = trial_comparison(&trial, 1);
    GapSearch search = {trials,
                        arena,
                        .comparison = found,
                        .times_ns = {estimate_exact(explanation->ns[0]),
                                     estimate_scale(found->ratio, explanation->ns[0])},
                        .has_own_inputs = gap->agrees,
                        .is_brief = true};
    for (size_t i = 0; i < 2; i++) {
        search.sides[i] =
            (SideCode){diff->titles[i], inquiry.sides[i], .figures = trial.sides[i].figures};
        side_code_read(&search.sides[i], arena);
    }
    search_causes(&search);
    search_remainder(&search, &trial);
    explanation->causes = search.causes;
    explanation->named = named_share(&inquiry, found);
    gap->fixes = search.fixes;
    for (Cause *cause = search.causes.items; cause < search.causes.items + search.causes.count;
         cause++) {
        cause->files = (Strings){0}; /* copies of recorded text, which the patch makes needless */
        if (cause->side)
            cause->side = diff->names[same_string(cause->side, diff->titles[1])];
    }
}
