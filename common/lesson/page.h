/* A lesson's readings, by experiment and target, and the page that it writes about them. */
#ifndef TWINBENCH_LESSON_SHEET_H
#define TWINBENCH_LESSON_SHEET_H

#include "base/watch.h"
#include "geometry/geometry.h"
#include "report/facts.h"
#include "report/report.h"

/* The owner releases the arena. */
typedef struct {
    Arena arena;
    const Result *result;
    const char *lesson;
    const ReportStyle *style;
    Text *out;
    size_t *targets; /* one column for each that has an ok side */
    size_t columns;
} Page;

/* What follows "LESSON/" in the case's label, or NULL if it belongs to no such lesson. */
const char *experiment_of(const CaseResult *entry, const char *lesson);

Page page_open(const Result *result, const char *lesson, const ReportStyle *style, Text *out);

const Target *page_target(const Page *page, size_t column);
size_t page_column_of(const Page *page, Api api); /* or NO_SIDE */

/* Each is NULL unless it was measured. `name` is a clock's or a figure's. */
const SideResult *page_side(const Page *page, const char *experiment, size_t column);
const Estimate *page_read(const Page *page, const char *experiment, size_t column,
                          const char *name);

/* A table with a column for each target. */
Grid page_grid(Page *page);
void page_row(Page *page, Grid *grid, const char *title, const char *experiment, const char *name);
void page_cell(const Page *page, Grid *grid, const Estimate *ns); /* "-" for NULL */
void page_print(Page *page, const Grid *grid);

/* A paragraph about one column, or about them all for NO_SIDE. */
void page_say(Page *page, size_t column, const char *format, ...) PRINTF_LIKE(3);

/* Whether `a` is more than `factor` times `b`, allowing for both intervals. */
bool clearly_above(const Estimate *a, double factor, const Estimate *b);

/* How many times `b` goes into `a`, to two digits. */
Label times(const Estimate *a, const Estimate *b);

#endif
