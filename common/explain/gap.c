/* The arithmetic of --explain. Math is how much of the gap goes when the math is matched. The floor
 * and code generation are measured directly. What the three leave is unexplained. */
#include "explain/explain.h"

/* The second side's time less the first's. The paired ratio knows it better than the two times. */
static bool gap_of(const CaseResult *entry, Estimate *gap_ns)
{
    if (!entry || entry->comparison_count == 0)
        return false;
    const Comparison *comparison = entry->comparisons;
    Estimate excess = estimate_difference(comparison->ratio, estimate_exact(1));
    *gap_ns = estimate_scale(excess, entry->sides[0].clocks[comparison->clock].ns.median);
    return true;
}

static const char *why_not(const CaseResult *experiment, const Experiments *experiments)
{
    for (size_t i = 0; experiment && i < experiment->side_count; i++)
        if (experiment->sides[i].message)
            return experiment->sides[i].message;
    return experiments->cause ? experiments->cause : "the experiment gave no ratio";
}

static GapPart floor_part(const CaseResult *entry, Arena *arena)
{
    const Estimate *first = figures_find(&entry->sides[0].figures, FIGURE_FLOOR);
    const Estimate *second = figures_find(&entry->sides[1].figures, FIGURE_FLOOR);
    if (!first || !second || entry->comparisons->clock != CLOCK_DEVICE)
        return (GapPart){.cause = "launch floor", .detail = "a side has no `device` time"};
    bool left_out = entry->comparisons->equal_floors;
    return (GapPart){"launch floor", true,
                     left_out ? estimate_exact(0) : estimate_difference(*second, *first),
                     arena_printf(arena, "an empty kernel takes %s and %s%s",
                                  format_time(first->median).text, format_time(second->median).text,
                                  left_out ? ", which the ratio counts as equal" : "")};
}

/* The launch floor moves from one process to the next, so gaps are compared without theirs. */
static bool gap_above_floor(const CaseResult *entry, Arena *arena, Estimate *gap_ns)
{
    if (!gap_of(entry, gap_ns))
        return false;
    GapPart floor = floor_part(entry, arena);
    if (floor.measured)
        *gap_ns = estimate_difference(*gap_ns, floor.ns);
    return true;
}

static GapPart math_part(const CaseResult *entry, const Experiments *experiments, Arena *arena)
{
    const Comparison *comparison = entry->comparisons;
    const SideResult *first = entry->sides;
    Estimate gap_ns, matched_ns;
    if (!strings_contain(&comparison->differences, "math") && !same_string(first->rounding, "fast"))
        return (GapPart){"math", true, estimate_exact(0),
                         first->rounding
                             ? "both sides already round alike"
                             : "neither kernel divides or takes a root in single precision"};
    if (!gap_above_floor(entry, arena, &gap_ns) ||
        !gap_above_floor(experiments->matched, arena, &matched_ns))
        return (GapPart){.cause = "math",
                         .detail = arena_string(arena, why_not(experiments->matched, experiments))};
    Estimate ratio = experiments->matched->comparisons->ratio;
    double drift_ns = comparison->margin * first->clocks[comparison->clock].ns.median;
    return (GapPart){"math", true,
                     estimate_widen(estimate_difference(gap_ns, matched_ns), drift_ns),
                     arena_printf(arena, "with --math precise the ratio is %s",
                                  format_supported(ratio.median, estimate_doubt(ratio)).text)};
}

static Label figure_pair(const CaseResult *entry, const char *name)
{
    const Estimate *first = figures_find(&entry->sides[0].figures, name);
    const Estimate *second = figures_find(&entry->sides[1].figures, name);
    if (!first || !second)
        return label_printf("unknown");
    return label_printf("%.0f and %.0f", first->median, second->median);
}

static GapPart code_part(const Experiments *experiments, Arena *arena)
{
    const CaseResult *swapped = experiments->swapped;
    Estimate gap_ns;
    if (!gap_of(swapped, &gap_ns))
        return (GapPart){.cause = "code generation",
                         .detail = arena_string(arena, why_not(swapped, experiments))};
    bool regrouped = strings_contain(&swapped->comparisons->differences, "geometry");
    return (GapPart){
        "code generation", true, gap_ns,
        arena_printf(arena,
                     "both sides' PTX under CUDA, with outputs that agree%s; registers "
                     "%s; shared bytes %s; double-precision instructions %s",
                     regrouped ? ", each with its own geometry" : "",
                     figure_pair(swapped, FIGURE_REGISTERS).text,
                     figure_pair(swapped, FIGURE_SHARED).text,
                     figure_pair(swapped, FIGURE_DOUBLES).text)};
}

void gap_divide(CaseResult *entry, const Experiments *experiments, Arena *arena)
{
    Estimate rest_ns;
    if (!gap_of(entry, &rest_ns))
        return;
    bool two_devices = strings_contain(&entry->comparisons->differences, "device");
    GapPart parts[] = {floor_part(entry, arena),
                       math_part(entry, experiments, arena),
                       code_part(experiments, arena),
                       {.cause = "unexplained", .measured = true}};
    GapPart *rest = &parts[COUNT_OF(parts) - 1];
    for (const GapPart *part = parts; part < rest; part++)
        if (part->measured)
            rest_ns = estimate_difference(rest_ns, part->ns);
    rest->ns = rest_ns;
    rest->detail = two_devices ? "this includes the difference between the two devices" : NULL;
    entry->gap = arena_copy(arena, parts, sizeof parts);
    entry->gap_count = COUNT_OF(parts);
}
