/* What is said once for a whole result: where it was measured, and what the numbers mean. */
#include "report/facts.h"

#include "report/escape.h"

#include <string.h>

void facts_add_log(Facts *facts, const char *name, Tone tone, const char *text)
{
    *ARENA_PUSH(facts->arena, facts->items, facts->count) = (Fact){name, text, tone};
}

void facts_add(Facts *facts, const char *name, Tone tone, const char *text)
{
    if (strchr(text, '\n')) {
        Text line = {0};
        text_add_lines(&line, text, " ");
        text = text_finish(&line, facts->arena);
    }
    facts_add_log(facts, name, tone, text);
}

static void add_known(Strings *parts, const char *lead, const char *value, Arena *arena)
{
    if (value)
        strings_printf(parts, arena, "%s%s", lead, value);
}

static void add_run(Facts *facts, const Result *result, size_t index, bool recorded)
{
    Arena *arena = facts->arena;
    const Run *run = &result->runs[index];
    Strings source = {0}, machine = {0};
    if (recorded)
        strings_add(&source, arena, recorded_line(result, index, arena));
    add_known(&source, "from ", run->file, arena);
    add_known(&source, "twinbench ", recorded ? run->version : NULL, arena);
    add_known(&source, "commit ", recorded ? run->commit : NULL, arena);
    if (source.count)
        facts_add(facts, result->run_count > 1 ? arena_printf(arena, "run %zu", index + 1) : "run",
                  TONE_PLAIN, strings_join(&source, "; ", arena));
    for (size_t i = first_target_of(result, index);
         i < result->target_count && result->targets[i].run == index; i++)
        facts_add(facts, result->targets[i].name, TONE_PLAIN,
                  target_line(&result->targets[i], arena));
    add_known(&machine, "", run->host, arena);
    add_known(&machine, "", run->cpu, arena);
    add_known(&machine, "", run->system, arena);
    if (machine.count)
        facts_add(facts, "machine", TONE_PLAIN, strings_join(&machine, ", ", arena));
}

Facts run_facts(const Result *result, bool recorded, Arena *arena)
{
    Facts facts = {.arena = arena};
    for (size_t i = 0; i < result->run_count; i++)
        add_run(&facts, result, i, recorded);
    if (result->interrupted)
        facts_add(&facts, "note", TONE_DOUBT, "A run was interrupted, so some cases are missing.");
    return facts;
}

/* What the tables of a result show. */
typedef struct {
    bool clocks[CLOCK_COUNT];
    bool any_clock, on_cpu, steps, rates, copies, ratios, equal_floors;
} Shown;

static Shown shown_in(const Result *result)
{
    Shown shown = {0};
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        shown.ratios |= entry->comparison_count > 0;
        for (size_t j = 0; j < entry->comparison_count; j++)
            shown.equal_floors |= entry->comparisons[j].equal_floors;
        for (size_t j = 0; j < entry->side_count; j++) {
            const SideResult *side = &entry->sides[j];
            if (side->status != SIDE_OK)
                continue;
            for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
                shown.clocks[clock] |= side->clocks[clock].present;
            shown.any_clock = true;
            shown.steps |= side->step_count > 0;
            shown.on_cpu |= target_is_cpu(&result->targets[side->target]);
            shown.rates |= figures_find(&side->figures, FIGURE_FLOPS) ||
                           figures_find(&side->figures, FIGURE_TRAFFIC);
            shown.copies |= figures_find(&side->figures, FIGURE_COPY) != NULL;
        }
    }
    return shown;
}

Facts legend_facts(const Result *result, Arena *arena)
{
    Facts facts = {.arena = arena};
    Shown shown = shown_in(result);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        if (shown.clocks[clock])
            facts_add(&facts, CLOCK_NAMES[clock], TONE_PLAIN, clock_meaning(clock));
        if (shown.clocks[clock] && clock == CLOCK_DEVICE && shown.on_cpu)
            facts_add(&facts, "", TONE_PLAIN,
                      "a CPU shares its cores with the host, so there it includes the scheduler");
    }
    if (shown.steps)
        facts_add(&facts, "step", TONE_PLAIN,
                  "device time of all of a step's launches, which are timed one at a time");
    if (shown.rates)
        facts_add(&facts, "rates", TONE_PLAIN, "from device, or from wall where there is none");
    if (shown.copies)
        facts_add(&facts, "x copy", TONE_PLAIN,
                  "the time as a multiple of that of a device copy of the same bytes");
    if (shown.any_clock)
        facts_add(&facts, "a \u00b1 b", TONE_PLAIN,
                  "the median and its 95% interval, also written a (low to high)");
    if (shown.equal_floors)
        facts_add(
            &facts, "floors", TONE_PLAIN,
            "what a launch costs is drawn anew in each context, so the ratio leaves that out");
    if (shown.ratios)
        facts_add(
            &facts, "margin", TONE_PLAIN,
            "how far runs drift: an interval inside it is same; outside it, faster or slower");
    return facts;
}

const char *time_spent_line(const Run *run, Arena *arena)
{
    Strings phases = {0};
    for (size_t i = 0; i < run->time_spent.count; i++) {
        const Figure *phase = &run->time_spent.items[i];
        size_t length = strlen(phase->name);
        if (length < 3 || strcmp(phase->name + length - 3, "_ns") != 0 ||
            strcmp(phase->name, "total_ns") == 0)
            continue;
        char *name = arena_copy(arena, phase->name, length - 3);
        for (char *at = name; (at = strchr(at, '_'));)
            *at = ' ';
        strings_printf(&phases, arena, "%s %s", name, format_time(phase->value.median).text);
    }
    const Estimate *total = figures_find(&run->time_spent, "total_ns");
    if (!total)
        return phases.count ? strings_join(&phases, ", ", arena) : NULL;
    return arena_printf(arena, "%s in all%s%s", format_time(total->median).text,
                        phases.count ? ": " : "", strings_join(&phases, ", ", arena));
}
