/* A table of text cells, and its layout for a terminal. */
#ifndef TWINBENCH_REPORT_GRID_H
#define TWINBENCH_REPORT_GRID_H

#include "base/text.h"

/* Ready when `arena` is set and the rest is zero. The first row is the header. */
typedef struct {
    Arena *arena;
    Strings *rows;
    size_t row_count;
    bool ends_in_text; /* the last column goes to the left, and may run past the terminal's edge */
} Grid;

void grid_row(Grid *grid, const char *name);  /* starts a row, with its first cell */
void grid_cell(Grid *grid, const char *cell); /* adds to the last row; both copy the string */

/* The first column goes to the left, numbers line up on their points, and other cells go to the
 * right. Columns that do not fit the terminal go to further tables, and long names are shortened.
 */
void grid_print(const Grid *grid, size_t indent, Text *out);

/* The string, made printable, with "..." for its middle if it is wider than `columns`. */
const char *shortened(const char *string, size_t columns, Arena *arena);

#endif
