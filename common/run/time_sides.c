/* Times a case's verified sides together, and compares each with the first. */
#include "run/phases.h"

#include "base/host.h"
#include "result/comparison.h"
#include "run/timing_facts.h"
#include "timing/measure.h"
#include "verify/verify.h"

#include <math.h>

static void set_works(Sampler *sampler, PreparedSide *prepared)
{
    bool one_kernel =
        prepared->steps.count == 1 && prepared->steps.items->step->kind == STEP_KERNEL;
    sampler->work = prepared_work(prepared);
    sampler->reference =
        prepared->copy ? prepared_copy_work(prepared) : work_floor(prepared->device);
    sampler->reference_kind = one_kernel       ? REFERENCE_FLOOR
                              : prepared->copy ? REFERENCE_OTHER
                                               : REFERENCE_NONE;
}

static void enter_measuring(size_t side)
{
    watch_enter(side, PHASE_MEASURING);
}

static Status follow_up(CaseRun *run, size_t index, Error *error)
{
    PreparedSide *prepared = &run->prepared[index];
    SideResult *side = &run->entry->sides[index];
    enter_measuring(index);
    if (prepared->side->checks.repeats) {
        Status status = verify_timed_launches(prepared, side->clocks[CLOCK_WALL].ns.median, error);
        if (status == STATUS_UNDECIDED)
            side_note(side, error->message, run->arena);
        else
            TRY(status);
        enter_measuring(index);
    }
    if (run->options->afterwards)
        TRY(run->options->afterwards(prepared, side, run->arena, error));
    Work work = prepared_work(prepared);
    return run->options->profile ? side_profile(side, &work, run->arena, error) : STATUS_OK;
}

/* Notes what could mislead the reader of a comparison. */
static void note_pair(CaseResult *entry, const Comparison *comparison, Arena *arena)
{
    const SideResult *a = &entry->sides[comparison->first], *b = &entry->sides[comparison->second];
    if (a->target == b->target)
        strings_add(&entry->notes, arena,
                    "The sides share a device and its caches, so the second's `prepare` and "
                    "`first` may gain from the first's.");
    const Estimate *first = figures_find(&a->figures, FIGURE_FLOOR),
                   *second = figures_find(&b->figures, FIGURE_FLOOR);
    if (!first || !second || comparison->verdict == VERDICT_SAME ||
        strings_contain(&comparison->differences, "device"))
        return;
    /* On one card the floor is drawn anew with each context, and says nothing about the API. */
    double floors_ns = second->median - first->median;
    double gap_ns = (comparison->ratio.median - 1) * a->clocks[comparison->clock].ns.median;
    if (floors_ns * gap_ns > 0 && fabs(floors_ns) > fabs(gap_ns) / 2)
        strings_printf(&entry->notes, arena,
                       "The launch floors differ by %s, which is most of the gap and changes from "
                       "one process to the next. `net` leaves it out.",
                       format_time(fabs(floors_ns)).text);
}

void time_sides(CaseRun *run)
{
    CaseResult *entry = run->entry;
    Arena scratch = {0};
    size_t count = entry->side_count, first = count;
    Sampler *samplers = arena_allocate(&scratch, count, sizeof *samplers);
    for (size_t i = 0; i < count; i++)
        if (is_live(run, i))
            set_works(&samplers[i], &run->prepared[i]);
    Measurement measurement = {samplers, count, &run->options->rule, .on_turn = enter_measuring};
    uint64_t start = host_now_ns();
    measure(&measurement);
    entry->stop = measurement.stop;
    for (size_t i = 0; i < count; i++) {
        if (samplers[i].status != STATUS_OK) {
            side_fail(&entry->sides[i], samplers[i].status, samplers[i].error.message, run->arena);
        } else if (is_live(run, i)) {
            side_set_timing(&entry->sides[i], &samplers[i], run->arena);
            first = first < i ? first : i;
        }
        attempt(run, i, follow_up);
        if (i > first && is_live(run, first) && is_live(run, i)) {
            Comparison *comparison = comparison_add(run->result, entry, first, i, measurement.clock,
                                                    samplers[i].progress.ratio);
            comparison->blocks = samplers[i].progress.blocks;
            note_pair(entry, comparison, run->arena);
        }
        sampler_clear(&samplers[i]);
    }
    result_spend(run->result, "measure", start);
    arena_release(&scratch);
}
