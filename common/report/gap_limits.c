/* What bounds each side: its instructions, and the memory's bandwidth. */
#include "report/gap.h"

#include <string.h>

/* Of a copy's rate. Well past it, the buffers cannot all be passed over, or else stay in a cache.
 */
static const double NEAR_BANDWIDTH = 0.8, PAST_BANDWIDTH = 1.25;

static const char *mix_of(const SideResult *side, Arena *arena)
{
    Strings kinds = {0};
    for (size_t i = 0; i < side->figures.count; i++) {
        const Figure *figure = &side->figures.items[i];
        if (!starts_with(figure->name, FIGURE_MIX) || figure->value.median <= 0)
            continue;
        char *kind =
            arena_printf(arena, "%.0f %s", figure->value.median, figure->name + strlen(FIGURE_MIX));
        for (char *at = kind; (at = strchr(at, '_'));)
            *at = ' ';
        strings_add(&kinds, arena, kind);
    }
    if (!kinds.count)
        return NULL;
    return arena_printf(arena, "%s; as written in its PTX, not as run",
                        strings_join(&kinds, ", ", arena));
}

static const char *bandwidth_of(const SideResult *side, Arena *arena)
{
    const Estimate *moved = figures_find(&side->figures, FIGURE_MOVED);
    const Estimate *copy = figures_find(&side->figures, FIGURE_BANDWIDTH);
    double ns = side->clocks[side_headline(side)].ns.median;
    if (!moved || !copy || moved->median <= 0 || copy->median <= 0 || ns <= 0)
        return NULL;
    double rate = moved->median / ns * unit_in_ns(UNIT_S), share = rate / copy->median;
    const char *meaning = share > PAST_BANDWIDTH
                              ? "cannot tell, since it must touch less or stay in a cache"
                          : share >= NEAR_BANDWIDTH ? "near the limit, where no compiler will help"
                                                    : "not near the limit";
    return arena_printf(
        arena, "if each launch passes over its buffers once, %s GB/s against a copy's %s: %s",
        format_significant(rate / 1e9, 2).text, format_significant(copy->median / 1e9, 2).text,
        meaning);
}

static void add_topic(Facts *facts, const Result *result, const CaseResult *entry,
                      const char *topic, const char *(*saying)(const SideResult *, Arena *))
{
    for (size_t i = 0; i < entry->side_count; i++) {
        const char *said = saying(&entry->sides[i], facts->arena);
        if (!said)
            continue;
        facts_add(
            facts, topic, TONE_PLAIN,
            arena_printf(facts->arena, "%s: %s", side_name(result, entry, i, facts->arena), said));
        topic = "";
    }
}

void add_limits(Facts *facts, const Result *result, const CaseResult *entry)
{
    add_topic(facts, result, entry, "mix", mix_of);
    add_topic(facts, result, entry, "bandwidth", bandwidth_of);
}
