/* Which kernels are explained, and on which of their launches. */
#include "port/kernel_gap.h"

#include "diff/summary.h"

#include <math.h>
#include <stdlib.h>

/* A kernel is explained for its ratio, or for its share of all the kernels' gaps. */
static const double LEAST_RATIO = 1.05, LEAST_SHARE = 0.25;

static const double TRIFLE = 0.005; /* of the first program's GPU work */
static const double LONG_NS = 50e6; /* for a pair of launches, whose trials then take seconds */

typedef struct {
    uint32_t number; /* in the first */
    double size;     /* its time; or where none was recorded, its work-items */
    double items;
    size_t written; /* how many buffers it changed, in the program where it changed fewer */
} LaunchSize;

static size_t count_written(const Event *launch)
{
    size_t count = 0;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        count +=
            !same_content(launch->launch.snapshots[i].before, launch->launch.snapshots[i].after);
    return count;
}

/* The shorter of two recorded times is the less likely to hold a cold start. */
static LaunchSize size_of(const Diff *diff, uint32_t number)
{
    LaunchPair pair = diff_launch_pair(diff, number);
    const Event *first = recording_visit(diff->recordings[0], pair.launches[0]);
    const Event *second = recording_visit(diff->recordings[1], pair.launches[1]);
    double ns = fmin(event_device_ns(first), event_device_ns(second));
    double items = (double)shape_total(launch_items(&first->launch.call->launch));
    return (LaunchSize){number, ns > 0 ? ns : items, items,
                        least(count_written(first), count_written(second))};
}

static int by_size(const void *first, const void *second)
{
    const LaunchSize *a = first, *b = second;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size)
                              : (a->number > b->number) - (a->number < b->number);
}

static bool is_launched_alike(const Diff *diff, const LaunchSize *a, const LaunchSize *b)
{
    const RecordedCall *x = diff_launch(diff, 0, a->number)->launch.call;
    const RecordedCall *y = diff_launch(diff, 0, b->number)->launch.call;
    return x->kernel == y->kernel &&
           shape_equal(launch_items(&x->launch), launch_items(&y->launch));
}

/* Whether `a` shows more of a change than `b`, or as much and is nearer in time to the middle. A
 * launch that only writes again what was there could not show that a change is right, so one of
 * another size is better than that. */
static bool is_better(const Diff *diff, const LaunchSize *a, const LaunchSize *b,
                      const LaunchSize *middle)
{
    if (!a->written != !b->written)
        return a->written > 0;
    bool is_alike = is_launched_alike(diff, a, middle);
    if (is_alike != is_launched_alike(diff, b, middle))
        return is_alike;
    return a->written != b->written ? a->written > b->written
                                    : fabs(a->size - middle->size) < fabs(b->size - middle->size);
}

/* Half of the kernel's time goes to launches that are no longer than the one in the middle. Only
 * those before `doubted` count, if there are any. The answer's size is over the mean, and its
 * number is 0 if no launch has a counterpart. */
static LaunchSize typical_launch(const Diff *diff, const Kernel *kernel, double doubted)
{
    Arena scratch = {0};
    LaunchSize *all = arena_allocate(&scratch, kernel->launch_count, sizeof *all), *end = all;
    for (const uint32_t *at = kernel->launches; at < kernel->launches + kernel->launch_count; at++)
        if (diff->partners[0][*at] && (*at < doubted || end == all || all->number >= doubted))
            *end++ = size_of(diff, *at);
    if (end - all > 1) /* the first may hold a cold start in both programs */
        all->size = fmin(all->size, all[1].size * all->items / all[1].items);
    double sum = 0;
    for (const LaunchSize *at = all; at < end; at++)
        sum += at->size;
    qsort(all, (size_t)(end - all), sizeof *all, by_size);
    const LaunchSize *middle = all;
    for (double left = sum / 2; middle + 1 < end && (left -= middle->size) > 0;)
        middle++;
    const LaunchSize *best = middle;
    for (const LaunchSize *at = all; at < end; at++)
        best = is_better(diff, at, best, middle) ? at : best;
    LaunchSize chosen = *best;
    chosen.size *= sum > 0 ? (double)(end - all) / sum : 0;
    arena_release(&scratch);
    return chosen;
}

static const Kernel *kernel_of_row(const Diff *diff, const ProgramKernel *row)
{
    const Kernel *kernel = diff->kernels[0].items;
    while (!same_string(kernel->name, row->names[0]))
        kernel++;
    return kernel;
}

static bool is_worth_explaining(const ProgramKernel *row, double gaps_ns)
{
    return row->replayed && row->ratio.median > 0 &&
           (fmax(row->ratio.median, 1 / row->ratio.median) > LEAST_RATIO ||
            (verdict_is_gap(row->verdict) && fabs(row->gap_ns) >= LEAST_SHARE * gaps_ns));
}

static const char *why_not_tried(const ProgramResult *program, const ProgramKernel *row,
                                 const KernelPair *pair, double both_ns)
{
    bool is_noise = !ratio_excludes_one(row->ratio);
    if (pair->shares_work && row->launches[0] != row->launches[1])
        return "the two programs divide this work among their kernels in different ways";
    if (row->verdict == VERDICT_SAME)
        return "its gap is within the margin";
    if (is_noise && fabs(row->gap_ns) < TRIFLE * program->work.ns[0])
        return "its gap is within the noise, and is a trifle beside all the GPU work";
    return is_noise && both_ns > LONG_NS
               ? "its gap is within the noise, and it is too long to time again"
               : NULL;
}

KernelGaps kernel_gaps_choose(const Diff *diff, ProgramResult *program, Arena *arena)
{
    KernelGaps gaps = {0};
    double gaps_ns = 0;
    for (size_t i = 0; i < program->kernel_count; i++)
        gaps_ns += fabs(program->kernels[i].gap_ns);
    for (ProgramKernel *row = program->kernels; row < program->kernels + program->kernel_count;
         row++) {
        if (!is_worth_explaining(row, gaps_ns))
            continue;
        const Kernel *kernel = kernel_of_row(diff, row);
        double doubted = program->divergence.launches[0];
        LaunchSize launch = typical_launch(diff, kernel, doubted);
        double both_ns = launch.size * (row->replayed_ns[0] + row->replayed_ns[1]);
        row->explanation = arena_allocate(arena, 1, sizeof *row->explanation);
        row->explanation->remark = launch.number
                                       ? why_not_tried(program, row, kernel->pair, both_ns)
                                       : "none of its launches has a counterpart";
        if (!row->explanation->remark)
            *ARENA_PUSH(arena, gaps.items, gaps.count) = (KernelGap){
                row, diff_launch_pair(diff, launch.number),
                outcome_agrees(program->outcome) && !kernel->pair->shares_work,
                .expected_ns = both_ns,
                .has_doubted = launch.number < doubted && doubted <= kernel->last_paired};
    }
    return gaps;
}
