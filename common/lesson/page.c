#include "lesson/page.h"

#include <string.h>

const char *experiment_of(const CaseResult *entry, const char *lesson)
{
    size_t length = strlen(lesson);
    bool belongs =
        entry->label && strncmp(entry->label, lesson, length) == 0 && entry->label[length] == '/';
    return belongs ? entry->label + length + 1 : NULL;
}

Page page_open(const Result *result, const char *lesson, Unit unit, Arena *arena)
{
    Page page = {arena, result, lesson, unit, .paragraphs.arena = arena};
    bool *shown = arena_allocate(arena, result->target_count, sizeof *shown);
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        for (size_t j = 0; j < entry->side_count && experiment_of(entry, lesson); j++)
            if (entry->sides[j].status == SIDE_OK && !shown[entry->sides[j].target]) {
                shown[entry->sides[j].target] = true;
                *ARENA_PUSH(arena, page.targets, page.columns) = entry->sides[j].target;
            }
    }
    return page;
}

const Target *page_target(const Page *page, size_t column)
{
    return &page->result->targets[page->targets[column]];
}

size_t page_column_of(const Page *page, Api api)
{
    for (size_t column = 0; column < page->columns; column++)
        if (same_string(page_target(page, column)->api, API_NAMES[api]))
            return column;
    return NO_SIDE;
}

const CaseResult *page_case(const Page *page, const char *experiment)
{
    for (size_t i = 0; i < page->result->case_count; i++)
        if (same_string(experiment_of(&page->result->cases[i], page->lesson), experiment))
            return &page->result->cases[i];
    return NULL;
}

const SideResult *page_side(const Page *page, const char *experiment, size_t column)
{
    const CaseResult *entry = page_case(page, experiment);
    for (size_t i = 0; entry && column < page->columns && i < entry->side_count; i++)
        if (entry->sides[i].target == page->targets[column] && entry->sides[i].status == SIDE_OK)
            return &entry->sides[i];
    return NULL;
}

const Estimate *page_read(const Page *page, const char *experiment, size_t column, const char *name)
{
    const SideResult *side = page_side(page, experiment, column);
    if (!side)
        return NULL;
    for (Clock clock = 0; clock < CLOCK_COUNT; clock++)
        if (same_string(CLOCK_NAMES[clock], name))
            return side->clocks[clock].present ? &side->clocks[clock].ns : NULL;
    return figures_find(&side->figures, name);
}

Effect page_exceeds(const Page *page, size_t column, const Estimate *a, double factor,
                    const Estimate *b)
{
    static const double CPU_DRIFT = 2; /* one other busy process for each core */
    Effect effect = exceeds(a, factor, b);
    bool may_be_drift =
        target_is_cpu(page_target(page, column)) && exceeds(a, CPU_DRIFT, b) != EFFECT_SHOWN;
    return effect == EFFECT_SHOWN && may_be_drift ? EFFECT_UNCLEAR : effect;
}

Grid page_grid(Page *page)
{
    Grid grid = {.arena = page->arena};
    grid_row(&grid, label_printf("time in %s", UNIT_NAMES[page->unit]).text);
    for (size_t column = 0; column < page->columns; column++)
        grid_cell(&grid, page_target(page, column)->name);
    return grid;
}

void page_cell(const Page *page, Grid *grid, const Estimate *ns)
{
    if (ns && ns->median > 0)
        grid_cell(grid, estimate_cell(*ns, page->unit).text);
    else
        grid_cell(grid, ns ? "below resolution" : "-");
}

void page_row(Page *page, Grid *grid, const char *title, const char *experiment, const char *name)
{
    bool any = false;
    for (size_t column = 0; column < page->columns; column++)
        any |= page_read(page, experiment, column, name) != NULL;
    if (!any)
        return;
    grid_row(grid, title);
    for (size_t column = 0; column < page->columns; column++)
        page_cell(page, grid, page_read(page, experiment, column, name));
}

void page_add_table(Page *page, const Grid *grid)
{
    if (grid->row_count > 1)
        *ARENA_PUSH(page->arena, page->tables, page->table_count) = *grid;
}

void page_say(Page *page, size_t column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *paragraph = arena_vprintf(page->arena, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < page->paragraphs.count; i++)
        if (page->columns == 2 && same_string(page->paragraphs.items[i].text, paragraph)) {
            page->paragraphs.items[i].name = "both";
            return;
        }
    facts_add(&page->paragraphs, column == NO_SIDE ? "together" : page_target(page, column)->name,
              TONE_PLAIN, paragraph);
}
