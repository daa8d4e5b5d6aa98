#include "report/step_facts.h"

#include "result/steps.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 1024, MOST_GAPS_SHOWN = 8, WIDEST_STEP = 28 };

void grid_add_steps(Grid *grid, const CaseResult *entry, Unit unit)
{
    Strings names = {0};
    for (const SideResult *side = entry->sides; side < entry->sides + entry->side_count; side++)
        for (size_t i = 0; i < side->step_count && names.count < MOST_ROWS; i++)
            if (side->steps[i].timed && !strings_contain(&names, side->steps[i].name))
                strings_add(&names, grid->arena, side->steps[i].name);
    for (size_t i = 0; i < names.count; i++) {
        grid_row(grid, arena_printf(grid->arena, "step %s",
                                    shortened(names.items[i], WIDEST_STEP, grid->arena)));
        for (size_t j = 0; j < entry->side_count; j++) {
            const StepResult *step = step_named(&entry->sides[j], names.items[i]);
            grid_cell(grid, !step || !step->timed ? "-"
                            : step->ns.median <= 0
                                ? "below resolution"
                                : estimate_cell((Estimate){step->ns.median, fmax(step->ns.low, 0),
                                                           step->ns.high},
                                                unit)
                                      .text);
        }
    }
}

const char *steps_launched(const CaseResult *entry, const SideResult *side, Arena *arena)
{
    (void)entry;
    Strings parts = {0};
    for (size_t i = 0; i < side->step_count; i++)
        strings_printf(&parts, arena, "%zu of %s", side->steps[i].launches, side->steps[i].name);
    return parts.count ? strings_join(&parts, ", ", arena) : NULL;
}

const char *launch_rate(const CaseResult *entry, const SideResult *side, Arena *arena)
{
    static const char *const WORDS[] = {
        [HOST_KEEPS_UP] =
            "the host enqueues as fast as the device runs, so its launch rate is no bound",
        [HOST_BOUND] = "the host enqueues more slowly than the device runs, so its launch rate "
                       "bounds `wall` and `events`, though not `device`"};
    (void)entry, (void)arena;
    return WORDS[side_host_rate(side)];
}

void facts_add_step_gaps(Facts *facts, const CaseResult *entry, const Comparison *comparison,
                         Unit unit)
{
    StepGaps gaps = step_gaps(entry, comparison, facts->arena);
    for (size_t i = 0; gaps.count > 1 && i < gaps.count && i < MOST_GAPS_SHOWN; i++) {
        const StepGap *gap = &gaps.items[i];
        if (isnan(gap->share))
            return;
        double doubt =
            gap->share == 0 ? 0 : estimate_doubt(gap->ns) * fabs(gap->share / gap->ns.median);
        facts_add(facts, i ? "" : "by step", TONE_PLAIN,
                  arena_printf(facts->arena, "%s: %s %s, %s%% of the gap", gap->name,
                               estimate_cell(gap->ns, unit).text, UNIT_NAMES[unit],
                               format_supported(100 * gap->share, fmax(100 * doubt, 3)).text));
    }
}

static int by_ratio(const void *a, const void *b)
{
    double x = ((const Comparison *)a)->ratio.median, y = ((const Comparison *)b)->ratio.median;
    return (x > y) - (x < y);
}

void facts_add_ranking(Facts *facts, const Result *result, const CaseResult *entry)
{
    size_t count = entry->comparison_count;
    if (count < 2 || result->run_count > 1)
        return;
    Comparison *ranked = arena_allocate(facts->arena, count + 1, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] = entry->comparisons[i];
    ranked[count] = (Comparison){.second = ranked->first, .ratio = estimate_exact(1)};
    qsort(ranked, count + 1, sizeof *ranked, by_ratio);
    Text line = {0};
    bool any_apart = false;
    for (size_t i = 0; i <= count; i++) {
        bool apart =
            i && ranked[i].ratio.low > ranked[i - 1].ratio.high * (1 + entry->comparisons->margin);
        text_printf(&line, "%s%s",
                    apart ? " < "
                    : i   ? ", "
                          : "",
                    side_name(result, entry, ranked[i].second, facts->arena));
        any_apart |= apart;
    }
    text_add(&line, " (quickest first; < where neighbours are told apart)");
    const char *order = text_finish(&line, facts->arena);
    if (any_apart)
        facts_add(facts, "order", TONE_PLAIN, order);
}
