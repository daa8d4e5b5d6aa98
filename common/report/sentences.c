/* The sentences of wording.h: what a comparison found, what it is about, and what would help. */
#include "report/wording.h"

#include "report/gap.h"

#include <math.h>

const char *ratio_sentence(const Result *result, const CaseResult *entry,
                           const Comparison *comparison, Arena *arena)
{
    return arena_printf(
        arena, "%s takes %s times as long as %s on %s%s; margin %s%s.",
        side_name(result, entry, comparison->second, arena), format_ratio(comparison->ratio).text,
        side_name(result, entry, comparison->first, arena), CLOCK_NAMES[comparison->clock],
        comparison->equal_floors ? ", with equal launch floors" : "",
        format_percent(comparison->margin).text,
        comparison->separate_runs ? "; separate runs" : "");
}

const char *verdict_sentence(const Result *result, const CaseResult *entry,
                             const Comparison *comparison, Arena *arena)
{
    return arena_printf(arena, "%s: %s", VERDICT_NAMES[comparison->verdict],
                        ratio_sentence(result, entry, comparison, arena));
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

/* All that was unlike apart from the API, the weightiest first. */
static Strings subjects_of(const Result *result, const Target *a, const Target *b,
                           const Strings *differences, Arena *arena)
{
    const struct {
        const char *difference, *subject;
    } SUBJECTS[] = {
        {"device", devices_compared(result, a, b, arena)},
        {"library", "FFT libraries"},
        {"plan", "different FFT plans"},
        {"code", "different kernels"},
        {"launch", "a graph with launches made one by one"},
        {"params", "different parameters"},
        {"precision", "different precisions"},
        {"math", "different rules for division and square roots"},
        {"geometry", "different launch geometries"},
    };
    Strings subjects = {0};
    for (size_t i = 0; i < COUNT_OF(SUBJECTS); i++)
        if (strings_contain(differences, SUBJECTS[i].difference))
            strings_add(&subjects, arena, SUBJECTS[i].subject);
    if (subjects.count < differences->count)
        strings_add(&subjects, arena, "sides that are unlike in other ways");
    if (same_string(a->api, b->api) && !strings_contain(differences, "device") &&
        (known_to_differ(a->driver, b->driver) || known_to_differ(a->toolkit, b->toolkit)))
        strings_add(&subjects, arena, "different drivers or toolkits");
    if (known_to_differ(result->runs[a->run].build, result->runs[b->run].build))
        strings_add(&subjects, arena, "different builds of twinbench");
    return subjects;
}

const char *subject_sentence(const Result *result, const CaseResult *entry,
                             const Comparison *comparison, Arena *arena)
{
    const Target *a = &result->targets[entry->sides[comparison->first].target];
    const Target *b = &result->targets[entry->sides[comparison->second].target];
    bool one_api = same_string(a->api, b->api);
    Strings subjects = subjects_of(result, a, b, &comparison->differences, arena);
    if (subjects.count == 0 && !one_api)
        return "This compares two APIs on one device.";
    if (subjects.count == 0)
        return comparison->separate_runs
                   ? "This compares two runs of one target."
                   : "This is a control run: it compares one target with itself.";
    return arena_printf(arena, "This compares %s, %s.", strings_join(&subjects, ", and ", arena),
                        one_api ? "on one API" : "so the ratio is not that of the APIs alone");
}

static bool buffers_moved(const SideResult *side)
{
    return figures_find(&side->figures, FIGURE_PLACEMENTS) != NULL;
}

/* For a user's kernel on one GPU. On an H200, copies of one matrix product are up to 15% apart. */
static const char *placement_advice(const CaseResult *entry, const Comparison *comparison)
{
    bool may_matter = entry->file && comparison->equal_floors && !has_causes(entry) &&
                      comparison->verdict != VERDICT_SAME &&
                      fmax(comparison->ratio.median, 1 / comparison->ratio.median) <= 1.2 &&
                      !(buffers_moved(&entry->sides[comparison->first]) &&
                        buffers_moved(&entry->sides[comparison->second]));
    return may_matter
               ? "A side's buffers lay in one place, which alone can move a kernel this much."
               : NULL;
}

const char *advice_sentence(const CaseResult *entry, const Comparison *comparison)
{
    if (comparison->verdict != VERDICT_INCONCLUSIVE)
        return placement_advice(entry, comparison);
    if (verdict_for(comparison->ratio, comparison->margin) != VERDICT_INCONCLUSIVE)
        return "The interval alone would decide, but the verdict is withheld: see the notes.";
    if (comparison->separate_runs)
        return "Measuring both in one run (--on A,B), or each with more --samples, would help.";
    if (entry->stop == STOP_BUDGET)
        return "A longer --max-time, or a quieter machine, would help.";
    if (entry->stop == STOP_PRECISE)
        return "The difference is close to the margin itself. More --samples would help.";
    return "More --samples, or a quieter machine, would help.";
}
