/* A case's numbers: its clocks, and the rates that follow from them. */
#include "report/sections.h"

#include "result/steps.h"

typedef enum { RATE_FLOPS, RATE_TRAFFIC, RATE_COPIES, RATE_CACHE, RATE_ERROR, RATE_COUNT } Rate;

static const struct {
    const char *name, *figure;
} RATES[RATE_COUNT] = {{"GFLOP/s", FIGURE_FLOPS},
                       {"GB/s", FIGURE_TRAFFIC},
                       {"x copy", FIGURE_COPY},
                       {"fits in L2", FIGURE_FOOTPRINT},
                       {"relative error", FIGURE_ERROR}};

static Label rate_cell(const SideResult *side, const Target *target, Rate rate)
{
    static const Label NONE = {"-"};
    const Estimate *figure = figures_find(&side->figures, RATES[rate].figure);
    if (side->status != SIDE_OK || !figure || (figure->low <= 0 && rate != RATE_ERROR))
        return NONE;
    if (rate == RATE_ERROR)
        return label_printf("%.1e", figure->median);
    if (rate == RATE_CACHE)
        return target->l2_bytes > 0
                   ? label_printf("%s", figure->median <= target->l2_bytes ? "yes" : "no")
                   : NONE;
    /* The copy is timed on `device`, and a ratio is always of one clock. */
    const Series *time = &side->clocks[rate == RATE_COPIES ? CLOCK_DEVICE : side_headline(side)];
    if (!time->present || time->ns.low <= 0)
        return NONE;
    /* A count per nanosecond is that count in billions per second. */
    Estimate per_ns = {figure->median / time->ns.median, figure->low / time->ns.high,
                       figure->high / time->ns.low};
    Estimate value = rate == RATE_COPIES ? estimate_ratio(time->ns, *figure) : per_ns;
    return estimate_is_sane(value) ? format_estimate(value) : NONE;
}

static void add_steps(TextTable *table, const CaseResult *entry, Unit unit)
{
    enum { MOST_ROWS = 1024, WIDEST_STEP = 28 };
    Strings names = {0};
    for (const SideResult *side = entry->sides; side < entry->sides + entry->side_count; side++)
        for (size_t i = 0; i < side->step_count && names.count < MOST_ROWS; i++)
            if (side->steps[i].timed && !strings_contain(&names, side->steps[i].name))
                strings_add(&names, table->arena, side->steps[i].name);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = shortened(names.items[i], WIDEST_STEP, table->arena);
        table_row(table, label_printf("step %s", name).text, NULL);
        for (size_t j = 0; j < entry->side_count; j++) {
            const StepResult *step = step_named(&entry->sides[j], names.items[i]);
            table_cell(table, time_cell(step && step->timed ? &step->ns : NULL, unit).text);
        }
    }
}

/* After a merge, a target's name no longer says which machine it is. */
static void add_machines(TextTable *table, const Subject *subject)
{
    enum { WIDEST_MACHINE = 24 };
    table_row(table, "machine", NULL);
    for (size_t i = 0; i < subject->entry->side_count; i++) {
        const Target *target = side_target(subject, i);
        const char *host = subject->result->runs[target->run].host;
        const char *name = shortened(host ? host : target->device, WIDEST_MACHINE, table->arena);
        table_cell(table, label_printf("on %s", name).text);
    }
}

void add_case_table(TextTable *table, const Subject *subject)
{
    const CaseResult *entry = subject->entry;
    bool any_ok = false;
    table->highlight = CLOCK_NAMES[case_headline(entry)];
    table_row(table, time_heading(subject->unit).text, NULL);
    for (size_t i = 0; i < entry->side_count; i++) {
        table_cell(table, side_name(subject, i));
        any_ok |= entry->sides[i].status == SIDE_OK;
    }
    if (!any_ok)
        return;
    if (subject->result->run_count > 1)
        add_machines(table, subject);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++) {
        table_row(table, CLOCK_NAMES[clock], NULL);
        for (size_t i = 0; i < entry->side_count; i++)
            table_cell(table, clock_cell(&entry->sides[i], clock, subject->unit).text);
        table_drop_blank_row(table);
    }
    add_steps(table, entry, subject->unit);
    for (Rate rate = 0; rate < RATE_COUNT; rate++) {
        table_row(table, RATES[rate].name, NULL);
        for (size_t i = 0; i < entry->side_count; i++)
            table_cell(table, rate_cell(&entry->sides[i], side_target(subject, i), rate).text);
        table_drop_blank_row(table);
    }
}
