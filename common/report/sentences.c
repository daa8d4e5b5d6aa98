/* What a comparison found, what it is about, and what would help. */
#include "report/wording.h"

#include <math.h>

Clock case_headline(const CaseResult *entry)
{
    for (size_t i = 0; i < entry->side_count; i++)
        if (entry->sides[i].status == SIDE_OK && side_headline(&entry->sides[i]) != CLOCK_DEVICE)
            return CLOCK_WALL;
    return CLOCK_DEVICE;
}

const char *verdict_sentence(const Subject *subject, const Comparison *comparison)
{
    return arena_printf(subject->arena, "%s: %s takes %s times as long as %s on %s%s; margin %s%s.",
                        VERDICT_NAMES[comparison->verdict], side_name(subject, comparison->second),
                        format_ratio(comparison->ratio).text, side_name(subject, comparison->first),
                        CLOCK_NAMES[comparison->clock],
                        comparison->equal_floors ? ", with equal launch floors" : "",
                        format_percent(comparison->margin).text,
                        comparison->separate_runs ? "; separate runs" : "");
}

static bool known_to_differ(const char *a, const char *b)
{
    return a && b && !same_string(a, b);
}

static const char *devices_compared(const Result *result, const Target *a, const Target *b,
                                    Arena *arena)
{
    if ((target_is_cpu(a) && same_string(b->kind, "gpu")) ||
        (target_is_cpu(b) && same_string(a->kind, "gpu")))
        return "a CPU with a GPU";
    const char *first = result->runs[a->run].host, *second = result->runs[b->run].host;
    if (known_to_differ(first, second))
        return arena_printf(arena, "two machines (%s and %s)", first, second);
    return "two devices";
}

/* All that was unlike apart from the API, the most important first. */
static Strings unlike_things(const Result *result, const Target *a, const Target *b,
                             const Strings *differences, bool of_callbacks, Arena *arena)
{
    const struct {
        const char *difference, *phrase;
    } THINGS[] = {
        {"device", devices_compared(result, a, b, arena)},
        {"library", "FFT libraries"},
        {"plan", "different FFT plans"},
        {"code", "different kernels"},
        {"launch", "a graph with launches made one by one"},
        {"params", of_callbacks ? "different work" : "different parameters"},
        {"precision", "different precisions"},
        {"math", "different rules for division and square roots"},
        {"geometry", "different launch geometries"},
    };
    Strings things = {0};
    for (size_t i = 0; i < COUNT_OF(THINGS); i++)
        if (strings_contain(differences, THINGS[i].difference))
            strings_add(&things, arena, THINGS[i].phrase);
    if (things.count < differences->count)
        strings_add(&things, arena, "sides that are unlike in other ways");
    if (same_string(a->api, b->api) && !strings_contain(differences, "device") &&
        (known_to_differ(a->driver, b->driver) || known_to_differ(a->toolkit, b->toolkit)))
        strings_add(&things, arena, "different drivers or toolkits");
    if (known_to_differ(result->runs[a->run].build, result->runs[b->run].build))
        strings_add(&things, arena, "different builds of twinbench");
    return things;
}

const char *compared_sentence(const Subject *subject, const Comparison *comparison)
{
    Arena *arena = subject->arena;
    const Target *a = side_target(subject, comparison->first);
    const Target *b = side_target(subject, comparison->second);
    bool one_api = same_string(a->api, b->api);
    Strings things =
        unlike_things(subject->result, a, b, &comparison->differences,
                      side_is_callback(&subject->entry->sides[comparison->first]), arena);
    if (things.count == 0 && !one_api)
        return "This compares two APIs on one device.";
    if (things.count == 0)
        return comparison->separate_runs
                   ? "This compares two runs of one target."
                   : "This is a control run: it compares one target with itself.";
    return arena_printf(arena, "This compares %s, %s.", strings_join(&things, ", and ", arena),
                        one_api ? "on one API" : "so the ratio is not that of the APIs alone");
}

const Comparison *explained_comparison(const CaseResult *entry, size_t side)
{
    for (size_t i = 0; i < entry->comparison_count; i++)
        if (entry->comparisons[i].second == side && !entry->comparisons[i].separate_runs)
            return &entry->comparisons[i];
    return NULL;
}

Estimate gap_of(const CaseResult *entry, const Comparison *comparison)
{
    double first_ns = entry->sides[comparison->first].clocks[comparison->clock].ns.median;
    return estimate_scale(estimate_difference(comparison->ratio, estimate_exact(1)),
                          fmax(first_ns, 1));
}

bool gap_is_clear(const Comparison *comparison)
{
    return comparison && verdict_is_gap(comparison->verdict);
}
