/* A case's numbers: its clocks, and the rates that follow from them. */
#include "report/sections.h"

#include "result/steps.h"

#include <math.h>

/* Each gives "-" where the side lacks what it needs. */
typedef Label RateCell(const SideResult *side, const Target *target);

static const Estimate *positive_figure(const SideResult *side, const char *name)
{
    const Estimate *figure = figures_find(&side->figures, name);
    return figure && figure->low > 0 ? figure : NULL;
}

static Label rate_cell(Estimate rate)
{
    return estimate_is_sane(rate) ? format_estimate(rate) : (Label){"-"};
}

/* A count per nanosecond is that count in billions per second. */
static Label per_nanosecond(const SideResult *side, const char *name)
{
    const Estimate *amount = positive_figure(side, name);
    const Series *time = &side->clocks[side_headline(side)];
    if (!amount || !time->present || time->ns.low <= 0)
        return (Label){"-"};
    return rate_cell((Estimate){amount->median / time->ns.median, amount->low / time->ns.high,
                                amount->high / time->ns.low});
}

static Label flops_cell(const SideResult *side, const Target *target)
{
    (void)target;
    return per_nanosecond(side, FIGURE_FLOPS);
}

static Label traffic_cell(const SideResult *side, const Target *target)
{
    (void)target;
    return per_nanosecond(side, FIGURE_TRAFFIC);
}

/* The copy is timed on `device`, and a ratio is always of one clock. */
static Label copies_cell(const SideResult *side, const Target *target)
{
    (void)target;
    const Estimate *copy = positive_figure(side, FIGURE_COPY);
    const Series *time = &side->clocks[CLOCK_DEVICE];
    if (!copy || !time->present || time->ns.low <= 0)
        return (Label){"-"};
    return rate_cell(estimate_ratio(time->ns, *copy));
}

static Label cache_cell(const SideResult *side, const Target *target)
{
    const Estimate *footprint = positive_figure(side, FIGURE_FOOTPRINT);
    if (!footprint || target->l2_bytes <= 0)
        return (Label){"-"};
    return label_printf("%s", footprint->median <= target->l2_bytes ? "yes" : "no");
}

static Label error_cell(const SideResult *side, const Target *target)
{
    (void)target;
    const Estimate *error = figures_find(&side->figures, FIGURE_ERROR);
    return error ? label_printf("%.1e", error->median) : (Label){"-"};
}

static const struct {
    const char *name;
    RateCell *cell;
} RATES[] = {{"GFLOP/s", flops_cell},
             {"GB/s", traffic_cell},
             {"x copy", copies_cell},
             {"fits in L2", cache_cell},
             {"relative error", error_cell}};

static void add_clock(TextTable *table, const CaseResult *entry, Clock clock, Unit unit)
{
    table_row(table, CLOCK_NAMES[clock], NULL);
    for (size_t i = 0; i < entry->side_count; i++)
        table_cell(table, clock_cell(&entry->sides[i], clock, unit).text);
    table_drop_blank_row(table);
}

static Label step_cell(const StepResult *step, Unit unit)
{
    if (!step || !step->timed)
        return (Label){"-"};
    if (step->ns.median <= 0)
        return (Label){"below resolution"};
    return estimate_cell((Estimate){step->ns.median, fmax(step->ns.low, 0), step->ns.high}, unit);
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
        for (size_t j = 0; j < entry->side_count; j++)
            table_cell(table, step_cell(step_named(&entry->sides[j], names.items[i]), unit).text);
    }
}

static void add_rate(TextTable *table, const Subject *subject, size_t rate)
{
    table_row(table, RATES[rate].name, NULL);
    for (size_t i = 0; i < subject->entry->side_count; i++) {
        const SideResult *side = &subject->entry->sides[i];
        table_cell(table, side->status == SIDE_OK
                              ? RATES[rate].cell(side, side_target(subject, i)).text
                              : "-");
    }
    table_drop_blank_row(table);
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
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        add_clock(table, entry, clock, subject->unit);
    add_steps(table, entry, subject->unit);
    for (size_t rate = 0; rate < COUNT_OF(RATES); rate++)
        add_rate(table, subject, rate);
}
