/* Variants go through diff's own comparison and timing, as two recorded programs do. */
#include "port/variant_edit.h"

#include "run/progress.h"

#include <string.h>

/* Times diff's budget. A fix may gain much more in a kernel's first launches than in the rest, so
 * those should seldom have to stand for all. */
static const double BUDGET_FACTOR = 4;

Status variants_open(const Replays *replays, const size_t sides[2], Variants *variants,
                     Error *error)
{
    const Diff *diff = replays->diff;
    *variants = (Variants){
        .lockstep = {variants->recordings,
                     {replays->options.named[sides[0]], replays->options.named[sides[1]]},
                     .timeout_ns = replays->options.timeout_ns},
        .diff = {.pairs = sides[0] != sides[1] ? diff->pairs : (Strings){0},
                 .ignored = diff->ignored,
                 .rtol = diff->rtol}};
    result_begin(&variants->result, "");
    size_t count = diff->pairs.count + diff->ignored.count;
    variants->diff.chances = arena_allocate(&variants->result.arena, count + 1, sizeof(size_t));
    for (size_t i = 0; i < count; i++)
        variants->diff.chances[i] = SIZE_MAX; /* a name may be the other program's */
    for (size_t i = 0; i < 2; i++)
        TRY(variant_open(replays, sides[i], &variants->recordings[i], &variants->items[i], error));
    return STATUS_OK;
}

void variants_release(Variants *variants)
{
    for (size_t i = 0; i < 2; i++)
        recording_release(&variants->recordings[i]);
    lockstep_release(&variants->lockstep);
    arena_release(&variants->diff.arena);
    result_release(&variants->result);
    *variants = (Variants){0};
}

Status variants_compare(Variants *variants, size_t changed, Error *error)
{
    Lockstep *lockstep = &variants->lockstep;
    ProgressLine progress = progress_announce("building the changed program");
    Status status = variant_build(&variants->items[changed], error);
    progress_clear(&progress);
    TRY(status);
    lockstep->is_changed[changed] = true;
    variants->diff.error = error;
    TRY(lockstep_compare(lockstep, &variants->diff, &variants->result, error));
    if (supervisor_interrupted())
        return FAIL(error, STATUS_INTERRUPTED, "interrupted");
    /* The verdict would then rest on the snapshots of the program as it was. */
    if (!lockstep->has_replayed || *lockstep->failure.message)
        return FAIL(error, STATUS_FAILED, "the replay with it failed: %s",
                    *lockstep->failure.message ? lockstep->failure.message : "it has no data");
    return STATUS_OK;
}

typedef struct {
    const Diff *diff;
    TimeOptions options;
    _Alignas(max_align_t) char times[];
} Timed;

static Status time_both(ReplaySide *sides, void *context, Error *error)
{
    Timed *timed = context;
    return diff_times_take(timed->diff, sides, &timed->options, (DiffTimes *)timed->times, error);
}

static void take_times(const Variants *variants, const DiffTimes *times, VariantTrial *trial)
{
    const Variant *variant = &variants->items[1];
    const KernelList *kernels = &variants->diff.kernels[0];
    const KernelTime *whole = &times->time.whole;
    ProgramGain *gain = &trial->gain;
    gain->is_timed = whole->samples >= FEWEST_SAMPLES;
    if (!gain->is_timed) {
        gain->remark = "It was not timed: too many readings of the device's timer were lost.";
        return;
    }
    gain->ns[0] = whole->ns[0].median;
    gain->ns[1] = gain->ns[0] * whole->ratio.median; /* in which the device's drift cancels */
    gain->ratio = whole->ratio;
    gain->verdict = verdict_for(whole->ratio, trial->margin = whole->margin);
    if (times->time.launches_left_out && !gain->remark)
        gain->remark = "The times are estimated from the first launches of the costly kernels.";
    double most_ns = whole->margin * whole->ns[0].median; /* less does not change the verdict */
    for (size_t i = 0; i < kernels->count; i++) {
        const KernelTime *own = &times->kernels[i];
        double more_ns = own->ns[1].median - own->ns[0].median;
        if (own->samples >= FEWEST_SAMPLES && kernels->items[i].pair && more_ns > most_ns &&
            verdict_for(own->ratio, own->margin) == VERDICT_SLOWER) {
            trial->slowed = arena_string(variant->replays->arena, kernels->items[i].name);
            most_ns = more_ns;
        }
    }
}

Status variants_time(Variants *variants, VariantTrial *trial, Error *error)
{
    const Lockstep *lockstep = &variants->lockstep;
    size_t size = sizeof(Timed) + diff_times_size(&variants->diff);
    Timed *timed = arena_allocate(&variants->result.arena, 1, size);
    *timed = (Timed){&variants->diff, variants->items->replays->options};
    timed->options.is_cold = true;
    timed->options.rule.budget_ns *= BUDGET_FACTOR;
    ReplayTask task = {{{&variants->recordings[0], .named = lockstep->targets[0]},
                        {&variants->recordings[1], .named = lockstep->targets[1]}},
                       2,
                       time_both,
                       timed,
                       size,
                       .timeout_ns = lockstep->timeout_ns};
    TRY(error_within(replay_supervise(&task, NULL, NULL, error), error,
                     "the replay with it failed: "));
    take_times(variants, (DiffTimes *)timed->times, trial);
    return STATUS_OK;
}
