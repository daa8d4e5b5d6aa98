#include "lesson/page.h"

#include <string.h>

const char *experiment_of(const CaseResult *entry, const char *lesson)
{
    size_t length = strlen(lesson);
    bool belongs =
        entry->label && strncmp(entry->label, lesson, length) == 0 && entry->label[length] == '/';
    return belongs ? entry->label + length + 1 : NULL;
}

Page page_open(const Result *result, const char *lesson, const ReportStyle *style, Text *out)
{
    Page page = {.result = result, .lesson = lesson, .style = style, .out = out};
    bool *shown = arena_allocate(&page.arena, result->target_count, sizeof *shown);
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        for (size_t j = 0; j < entry->side_count && experiment_of(entry, lesson); j++)
            if (entry->sides[j].status == SIDE_OK && !shown[entry->sides[j].target]) {
                shown[entry->sides[j].target] = true;
                *ARENA_PUSH(&page.arena, page.targets, page.columns) = entry->sides[j].target;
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

static const CaseResult *page_case(const Page *page, const char *experiment)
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

Grid page_grid(Page *page)
{
    Grid grid = {.arena = &page->arena};
    grid_row(&grid, label_printf("time in %s", UNIT_NAMES[page->style->unit]).text);
    for (size_t column = 0; column < page->columns; column++)
        grid_cell(&grid, page_target(page, column)->name);
    return grid;
}

void page_cell(const Page *page, Grid *grid, const Estimate *ns)
{
    grid_cell(grid, ns ? estimate_cell(*ns, page->style->unit).text : "-");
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

void page_print(Page *page, const Grid *grid)
{
    text_add(page->out, "\n");
    grid_print(grid, 2, page->out);
}

void page_say(Page *page, size_t column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *paragraph = arena_vprintf(&page->arena, format, arguments);
    va_end(arguments);
    Facts facts = {.arena = &page->arena};
    facts_add(&facts, column == NO_SIDE ? "together" : page_target(page, column)->name, TONE_PLAIN,
              paragraph);
    text_add(page->out, "\n");
    facts_print(&facts, 2, page->style->colour, page->out);
}

bool clearly_above(const Estimate *a, double factor, const Estimate *b)
{
    return estimate_difference(*a, estimate_scale(*b, factor)).low > 0;
}

Label times(const Estimate *a, const Estimate *b)
{
    return format_significant(a->median / b->median, 2);
}
