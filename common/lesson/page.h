/* One run of a lesson: its readings, by experiment and target, and the tables and paragraphs that
 * the lesson makes of them, before any format lays them out. */
#ifndef TWINBENCH_LESSON_PAGE_H
#define TWINBENCH_LESSON_PAGE_H

#include "base/watch.h"
#include "geometry/geometry.h"
#include "lesson/effect.h"
#include "report/facts.h"

typedef struct {
    Arena *arena;
    const Result *result;
    const char *lesson;
    Unit unit;
    size_t *targets; /* one column for each that has an ok side */
    size_t columns;

    Grid *tables;
    size_t table_count;
    Facts paragraphs;
    bool shown; /* the lesson sets it where the readings clearly show what it is about */
} Page;

/* What follows "LESSON/" in the case's label, or NULL if it belongs to no such lesson. */
const char *experiment_of(const CaseResult *entry, const char *lesson);

Page page_open(const Result *result, const char *lesson, Unit unit, Arena *arena);

const Target *page_target(const Page *page, size_t column);
size_t page_column_of(const Page *page, Api api); /* or NO_SIDE */

/* Each is NULL unless it was measured. `name` is a clock's or a figure's. */
const CaseResult *page_case(const Page *page, const char *experiment);
const SideResult *page_side(const Page *page, const char *experiment, size_t column);
const Estimate *page_read(const Page *page, const char *experiment, size_t column,
                          const char *name);

/* `exceeds`, for readings that were taken at different moments. A CPU's speed moves between those
 * with whatever else it runs, and no interval shows that, so there only a large effect counts. */
Effect page_exceeds(const Page *page, size_t column, const Estimate *a, double factor,
                    const Estimate *b);

/* A table with a column for each target. */
Grid page_grid(Page *page);
void page_row(Page *page, Grid *grid, const char *title, const char *experiment, const char *name);
void page_cell(const Page *page, Grid *grid, const Estimate *ns); /* "-" for NULL */
void page_add_table(Page *page, const Grid *grid);                /* unless it is only a header */

/* A paragraph about one column, or about them all for NO_SIDE. Two alike become one. */
void page_say(Page *page, size_t column, const char *format, ...) PRINTF_LIKE(3);

#endif
