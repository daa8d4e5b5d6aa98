/* The answer in one table: a row for each case. */
#include "report/report.h"

#include "report/facts.h"
#include "result/comparison.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The parameters that all cases of one workload have in common, which tell no two rows apart. */
typedef struct {
    const char *workload;
    Params params;
} Shared;

typedef struct {
    Shared *items;
    size_t count;
} SharedList;

static Params *shared_by(SharedList *list, const CaseResult *entry, Arena *arena)
{
    for (size_t i = list->count; i-- > 0;)
        if (same_string(list->items[i].workload, entry->workload))
            return &list->items[i].params;
    Shared *added = ARENA_PUSH(arena, list->items, list->count);
    *added = (Shared){entry->workload, params_copy(&entry->params, arena)};
    return &added->params;
}

static void keep_equal(Params *shared, const Params *own)
{
    size_t kept = 0;
    for (size_t i = 0; i < shared->count; i++)
        if (param_equal(&shared->items[i], params_find(own, shared->items[i].name)))
            shared->items[kept++] = shared->items[i];
    shared->count = kept;
}

/* As params_phrase, but a word such as `upload` needs no name before it. */
static const char *short_phrase(const char *workload, const Params *params, const Params *others,
                                Arena *arena)
{
    Strings parts = {0};
    for (const Param *param = params->items; param < params->items + params->count; param++) {
        if (param_equal(param, params_find(others, param->name)))
            continue;
        const char *value = param_value(workload, param, arena);
        if (isalpha((unsigned char)*value))
            strings_add(&parts, arena, value);
        else
            strings_printf(&parts, arena, "%s %s", param->name, value);
    }
    return strings_join(&parts, ", ", arena);
}

static const char *row_name(const CaseResult *entry, const Params *shared, Arena *arena)
{
    const char *own = short_phrase(entry->workload, &entry->params, shared, arena);
    const Params *last = entry->side_count ? &entry->sides[entry->side_count - 1].params : shared;
    const char *other = short_phrase(entry->workload, last, &entry->params, arena);
    return arena_printf(arena, "%s%s%s%s%s%s%s", entry->workload, entry->label ? ", " : "",
                        entry->label ? entry->label : "", *own ? ": " : "", own,
                        *other ? " vs " : "", other);
}

Strings case_short_names(const Result *result, Arena *arena)
{
    Strings names = {0};
    SharedList shared = {0};
    const CaseResult *end = result->cases + result->case_count;
    for (const CaseResult *entry = result->cases; entry < end; entry++)
        keep_equal(shared_by(&shared, entry, arena), &entry->params);
    for (const CaseResult *entry = result->cases; entry < end; entry++)
        strings_add(&names, arena, row_name(entry, shared_by(&shared, entry, arena), arena));
    return names;
}

/* With the digits that its interval supports. */
static Label time_cell(const CaseResult *entry, const SideResult *side, Unit unit)
{
    Clock clock = entry->comparison_count ? entry->comparisons->clock : side_headline(side);
    Estimate ns = side->clocks[clock].ns;
    if (side->status != SIDE_OK)
        return label_printf("%s", failure_name(side));
    if (!side->clocks[clock].present || below_resolution(side, clock))
        return clock_cell(side, clock, unit);
    double scale = unit_in_ns(unit), doubt = fmax(estimate_doubt(ns), ns.median / 2000);
    return label_printf("%s%s", format_supported(ns.median / scale, doubt / scale).text,
                        clock == CLOCK_DEVICE ? "" : " wall");
}

static const char *geometry_cell(const CaseResult *entry)
{
    static const char *const WORDS[] = {[LAUNCHES_NOT_COMPARED] = "-",
                                        [LAUNCHES_UNEQUAL] = "NOT equal",
                                        [LAUNCHES_AUTOMATIC] = "same total",
                                        [LAUNCHES_REGROUPED] = "same total",
                                        [LAUNCHES_EQUAL] = "equal"};
    Launches launches = launches_compared(entry);
    bool by_library = entry->side_count && entry->sides->library;
    return launches == LAUNCHES_NOT_COMPARED && by_library ? "library's" : WORDS[launches];
}

static bool any_begins(const Notes *notes, const char *start)
{
    for (size_t i = 0; i < notes->count; i++)
        if (starts_with(notes->items[i].text, start))
            return true;
    return false;
}

/* `equal` if the sides were compared with each other, and `right` if each with a reference. */
static const char *output_cell(const CaseResult *entry)
{
    bool agree = true, checked = true, any = false;
    for (const SideResult *side = entry->sides; side < entry->sides + entry->side_count; side++) {
        const char *said = side->verification;
        if (same_string(side->cause, CAUSE_DISAGREEMENT))
            return "NOT equal";
        if (side->status == SIDE_WRONG && !side->cause)
            return "WRONG";
        if (side->status != SIDE_OK)
            continue;
        any |= said != NULL;
        agree &= said && strstr(said, "outputs agree");
        checked &= said && !strstr(said, "no values were compared");
    }
    if (outputs_warning(entry))
        return "NOT equal";
    return !any ? "-" : agree ? "equal" : checked ? "right" : "unchecked";
}

static const char *plain_verdict(const Result *result, const CaseResult *entry,
                                 const Comparison *comparison, Arena *arena)
{
    if (comparison->verdict == VERDICT_SAME || comparison->verdict == VERDICT_INCONCLUSIVE)
        return VERDICT_NAMES[comparison->verdict];
    const char *api = result->targets[entry->sides[comparison->second].target].api;
    bool by_api = entry->side_count == 2 &&
                  !same_string(api, result->targets[entry->sides[comparison->first].target].api);
    const char *who = !by_api ? side_name(result, entry, comparison->second, arena)
                      : same_string(api, "opencl") ? "OpenCL"
                                                   : "CUDA";
    double ratio = comparison->ratio.median, factor = fmax(ratio, 1 / ratio);
    Label size = factor < 1.25 ? format_percent(factor - 1)
                               : label_printf("%s\u00d7", format_significant(factor, 2).text);
    const char *unlike = strings_join(&comparison->differences, ", ", arena);
    return arena_printf(arena, *unlike ? "%s %s %s (%s)" : "%s %s %s%s", who, size.text,
                        VERDICT_NAMES[comparison->verdict], unlike);
}

static const char *verdict_cell(const Result *result, const CaseResult *entry, Arena *arena)
{
    Strings parts = {0};
    bool warned = any_begins(&entry->notes, "Warning");
    for (size_t i = 0; i < entry->comparison_count; i++)
        strings_add(&parts, arena, plain_verdict(result, entry, &entry->comparisons[i], arena));
    for (size_t i = 0; i < entry->side_count; i++)
        warned |= any_begins(&entry->sides[i].notes, "Warning") || entry->sides[i].disturbed;
    if (warned)
        strings_add(&parts, arena, "see its notes");
    return parts.count ? strings_join(&parts, "; ", arena) : "-";
}

static void add_row(Grid *grid, const Result *result, const CaseResult *entry,
                    const Strings *columns, Unit unit)
{
    for (size_t column = 0; column < columns->count; column++) {
        size_t i = 0;
        while (i < entry->side_count &&
               !same_string(side_name(result, entry, i, grid->arena), columns->items[column]))
            i++;
        grid_cell(grid,
                  i < entry->side_count ? time_cell(entry, &entry->sides[i], unit).text : "-");
    }
    if (columns->count > 1)
        grid_cell(grid, geometry_cell(entry));
    grid_cell(grid, output_cell(entry));
    grid_cell(grid, verdict_cell(result, entry, grid->arena));
}

void report_summary(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Strings columns = {0}, devices = {0}, names = case_short_names(result, &arena);
    const CaseResult *end = result->cases + result->case_count;
    for (const CaseResult *entry = result->cases; entry < end; entry++) {
        for (size_t i = 0; i < entry->side_count; i++)
            if (!strings_contain(&columns, side_name(result, entry, i, &arena)))
                strings_add(&columns, &arena, side_name(result, entry, i, &arena));
    }
    for (size_t i = 0; i < result->target_count; i++)
        if (!strings_contain(&devices, result->targets[i].device))
            strings_add(&devices, &arena, result->targets[i].device);
    title_print(arena_printf(&arena, "summary: device time in %s, %son %s", UNIT_NAMES[style->unit],
                             style->recorded ? "recorded " : "",
                             strings_join(&devices, " and ", &arena)),
                style->colour, out);
    Grid grid = {.arena = &arena, .ends_in_text = true};
    grid_row(&grid, "case");
    for (size_t i = 0; i < columns.count; i++)
        grid_cell(&grid, columns.items[i]);
    if (columns.count > 1)
        grid_cell(&grid, "geometry");
    grid_cell(&grid, "output");
    grid_cell(&grid, "verdict");
    for (size_t i = 0; i < names.count; i++) {
        grid_row(&grid, names.items[i]);
        add_row(&grid, result, &result->cases[i], &columns, style->unit);
    }
    grid_print(&grid, 2, out);
    arena_release(&arena);
}
