/* A case's numbers: its clocks, and the rates that follow from them. */
#include "report/facts.h"

#include "report/step_facts.h"
#include "result/fields.h"

/* Each gives an empty label where the side lacks what it needs. */
typedef Label RateCell(const SideResult *side, const Target *target);

static const Estimate *positive_figure(const SideResult *side, const char *name)
{
    const Estimate *figure = figures_find(&side->figures, name);
    return figure && figure->low > 0 ? figure : NULL;
}

static Label rate_cell(Estimate rate)
{
    return estimate_is_sane(rate) ? format_estimate(rate) : (Label){""};
}

/* A count per nanosecond is that count in billions per second. */
static Label per_nanosecond(const SideResult *side, const char *name)
{
    const Estimate *amount = positive_figure(side, name);
    const Series *time = &side->clocks[side_headline(side)];
    if (!amount || !time->present || time->ns.low <= 0)
        return (Label){""};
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
        return (Label){""};
    return rate_cell(estimate_ratio(time->ns, *copy));
}

static Label cache_cell(const SideResult *side, const Target *target)
{
    const Estimate *footprint = positive_figure(side, FIGURE_FOOTPRINT);
    if (!footprint || target->l2_bytes <= 0)
        return (Label){""};
    return label_printf("%s", footprint->median <= target->l2_bytes ? "yes" : "no");
}

static Label error_cell(const SideResult *side, const Target *target)
{
    (void)target;
    const Estimate *error = figures_find(&side->figures, FIGURE_ERROR);
    return error ? label_printf("%.1e", error->median) : (Label){""};
}

static const struct {
    const char *name;
    RateCell *cell;
} RATES[] = {{"GFLOP/s", flops_cell},
             {"GB/s", traffic_cell},
             {"x copy", copies_cell},
             {"fits in L2", cache_cell},
             {"relative error", error_cell}};

static void add_clock(Grid *grid, const CaseResult *entry, Clock clock, Unit unit)
{
    bool any = false;
    for (size_t i = 0; i < entry->side_count; i++)
        any |= entry->sides[i].status == SIDE_OK && entry->sides[i].clocks[clock].present;
    if (!any)
        return;
    grid_row(grid, CLOCK_NAMES[clock]);
    for (size_t i = 0; i < entry->side_count; i++)
        grid_cell(grid, clock_cell(&entry->sides[i], clock, unit).text);
}

static void add_rate(Grid *grid, const Result *result, const CaseResult *entry, size_t rate)
{
    bool any = false;
    grid_row(grid, RATES[rate].name);
    for (size_t i = 0; i < entry->side_count; i++) {
        const SideResult *side = &entry->sides[i];
        Label cell = {""};
        if (side->status == SIDE_OK)
            cell = RATES[rate].cell(side, &result->targets[side->target]);
        grid_cell(grid, *cell.text ? cell.text : "-");
        any |= *cell.text != '\0';
    }
    grid->row_count -= !any;
}

/* After a merge, a target's name no longer says which machine it is. */
static void add_machines(Grid *grid, const Result *result, const CaseResult *entry)
{
    enum { WIDEST_MACHINE = 24 };
    grid_row(grid, "machine");
    for (size_t i = 0; i < entry->side_count; i++) {
        const Target *target = &result->targets[entry->sides[i].target];
        const char *host = result->runs[target->run].host;
        const char *name = shortened(host ? host : target->device, WIDEST_MACHINE, grid->arena);
        grid_cell(grid, label_printf("on %s", name).text);
    }
}

Grid case_grid(const Result *result, const CaseResult *entry, Unit unit, Arena *arena)
{
    Grid grid = {.arena = arena};
    bool any_ok = false;
    for (size_t i = 0; i < entry->side_count; i++)
        any_ok |= entry->sides[i].status == SIDE_OK;
    if (!any_ok)
        return grid;
    grid_row(&grid, label_printf("time in %s", UNIT_NAMES[unit]).text);
    for (size_t i = 0; i < entry->side_count; i++)
        grid_cell(&grid, side_name(result, entry, i, arena));
    if (result->run_count > 1)
        add_machines(&grid, result, entry);
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        add_clock(&grid, entry, clock, unit);
    grid_add_steps(&grid, entry, unit);
    for (size_t rate = 0; rate < COUNT_OF(RATES); rate++)
        add_rate(&grid, result, entry, rate);
    return grid;
}
