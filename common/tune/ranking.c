#include "tune/search.h"

#include <math.h>
#include <stdlib.h>

/* Screening takes few samples, beside running compilers, so its times may be off by this fraction
 * or by this many margins, whichever is more. */
static const double LEAST_SLACK = 0.05, MARGINS_OF_SLACK = 3;

typedef struct {
    Candidate *candidate;
    double score; /* its time over the best on the same clock, as clocks are not comparable */
} Ranked;

static bool was_measured_again(const Candidate *candidate)
{
    return candidate->status == CANDIDATE_OUTRANKED;
}

static int by_rank(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    if (was_measured_again(a->candidate) != was_measured_again(b->candidate))
        return was_measured_again(a->candidate) ? -1 : 1;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    if (a->candidate->clock != b->candidate->clock)
        return a->candidate->clock == CLOCK_DEVICE ? -1 : 1;
    return a->candidate < b->candidate ? -1 : 1;
}

/* Prefers times that were measured again, since the machine's speed may have changed meanwhile. */
static double best_on(const Tuning *tuning, Clock clock)
{
    double best_ns[2] = {INFINITY, INFINITY};
    for (const Candidate *each = tuning->candidates;
         each < tuning->candidates + tuning->candidate_count; each++) {
        double *best = &best_ns[was_measured_again(each)];
        if (candidate_is_timed(each) && each->clock == clock)
            *best = fmin(*best, fmax(each->ns.median, 1));
    }
    return best_ns[isfinite(best_ns[true])];
}

Candidates contenders_of(const Tuning *tuning, bool on_cpu, Arena *arena)
{
    Candidate *end = tuning->candidates + tuning->candidate_count;
    double best_ns[CLOCK_COUNT];
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        best_ns[clock] = best_on(tuning, clock);
    Ranked *ranked = NULL;
    size_t count = 0;
    for (Candidate *each = tuning->candidates; each < end; each++) {
        double best = best_ns[each->clock];
        double slack =
            fmax(LEAST_SLACK, MARGINS_OF_SLACK * margin_for(best, on_cpu ? ON_CPU : ON_GPUS));
        if (was_measured_again(each) ||
            (candidate_is_timed(each) && each->fastest_ns <= best * (1 + slack)))
            *ARENA_PUSH(arena, ranked, count) = (Ranked){each, each->ns.median / best};
    }
    if (count)
        qsort(ranked, count, sizeof *ranked, by_rank);
    Candidates contenders = {0};
    for (size_t i = 0; i < count && i < MOST_CONTENDERS; i++)
        *ARENA_PUSH(arena, contenders.items, contenders.count) = ranked[i].candidate;
    return contenders;
}

size_t dropped_yet_faster(const Tuning *tuning)
{
    const Candidate *best = tuning_best(tuning),
                    *end = tuning->candidates + tuning->candidate_count;
    size_t count = 0;
    for (const Candidate *each = tuning->candidates; best && each < end; each++)
        count += each->status == CANDIDATE_DROPPED && each->clock == best->clock &&
                 each->ns.median < best->ns.median;
    return count;
}
