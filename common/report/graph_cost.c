#include "report/graph_cost.h"

#include "report/wording.h"

static const char *in_us(Estimate ns, Arena *arena)
{
    return arena_printf(arena, "%s us", estimate_cell(ns, UNIT_US).text);
}

const char *graph_cost(const CaseResult *entry, const SideResult *side, Arena *arena)
{
    (void)entry;
    const Estimate *build = figures_find(&side->figures, FIGURE_GRAPH_BUILD);
    const Estimate *saving = figures_find(&side->figures, FIGURE_GRAPH_SAVING);
    const Estimate *launches = figures_find(&side->figures, FIGURE_BREAK_EVEN);
    if (!build || !saving)
        return NULL;
    const char *cost = arena_printf(arena, "it takes %s to build", in_us(*build, arena));
    if (launches)
        return arena_printf(arena,
                            "pays after %.0f launch%s (%.0f to %.0f): %s, and each launch and wait "
                            "takes %s less than a stream's",
                            launches->median, launches->median == 1 ? "" : "es", launches->low,
                            launches->high, cost, in_us(*saving, arena));
    if (saving->high < 0)
        return arena_printf(
            arena, "never pays: %s, and each launch and wait takes %s more than a stream's", cost,
            in_us(estimate_difference(estimate_exact(0), *saving), arena));
    return arena_printf(arena,
                        "was not shown to pay: %s, and saves %s of a stream's launch and wait",
                        cost, in_us(*saving, arena));
}
