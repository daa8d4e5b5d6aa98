/* Lays out a table for a terminal. The first column goes to the left, numbers line up on their
 * points, and other cells go to the right. Columns that do not fit go to further tables. */
#include "report/document.h"

#include "base/terminal.h"

#include <string.h>

/* A name and one cell always fit on a line, and no number is as wide as a cell may be. */
enum { GUTTER = 3, WIDEST_NAME = 30, WIDEST_HEADER = 40, WIDEST_CELL = 62 };

/* The widths of a number's parts, as in "101" ".41" " ± 0.04". */
typedef struct {
    size_t whole, fraction, rest;
} Parts;

typedef struct {
    const char **cells;
    size_t width;
    bool is_text;
    Parts parts; /* the widest of each; zero if the numbers cannot be lined up */
} Column;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* All zero for a cell that does not begin with a plain number. */
static Parts parts_of(const char *cell)
{
    size_t sign = *cell == '-' || *cell == '+', digits = strspn(cell + sign, "0123456789");
    size_t whole = sign + digits, fraction = strspn(cell + whole, ".0123456789");
    if (digits == 0 || (cell[whole + fraction] && cell[whole + fraction] != ' '))
        return (Parts){0};
    return (Parts){whole, fraction, terminal_width(cell + whole + fraction)};
}

static Column measure_column(const TextTable *table, size_t index, Arena *arena)
{
    Column column = {.cells = arena_allocate(arena, table->row_count, sizeof(char *))};
    for (size_t row = 0; row < table->row_count; row++) {
        const Strings *cells = &table->rows[row];
        size_t widest = index == 0 ? WIDEST_NAME : row == 0 ? WIDEST_HEADER : WIDEST_CELL;
        const char *cell =
            shortened(index < cells->count ? cells->items[index] : "", widest, arena);
        Parts parts = row ? parts_of(cell) : (Parts){0};
        column.cells[row] = cell;
        column.width = larger(column.width, terminal_width(cell));
        column.parts = (Parts){larger(column.parts.whole, parts.whole),
                               larger(column.parts.fraction, parts.fraction),
                               larger(column.parts.rest, parts.rest)};
    }
    if (table->ends_in_text && index + 1 == table->rows->count)
        return (Column){column.cells, terminal_width(column.cells[0]), .is_text = true};
    size_t lined_up = column.parts.whole + column.parts.fraction + column.parts.rest;
    if (index == 0 || lined_up > WIDEST_CELL)
        column.parts = (Parts){0};
    else
        column.width = larger(column.width, lined_up);
    return column;
}

static void pad(Text *out, size_t columns)
{
    text_printf(out, "%*s", (int)columns, "");
}

static void print_cell(const Column *column, size_t row, Text *out)
{
    const char *cell = column->cells[row];
    Parts parts = row && column->parts.whole ? parts_of(cell) : (Parts){0};
    if (parts.whole == 0) {
        pad(out, GUTTER + (column->is_text ? 0 : column->width - terminal_width(cell)));
        text_add(out, cell);
        return;
    }
    pad(out, GUTTER + column->width - column->parts.rest - column->parts.fraction - parts.whole);
    text_append(out, cell, parts.whole + parts.fraction);
    pad(out, column->parts.fraction - parts.fraction);
    text_add(out, cell + parts.whole + parts.fraction);
    pad(out, column->parts.rest - parts.rest);
}

static void print_row(const Column *columns, size_t from, size_t to, size_t row, Text *out)
{
    text_add(out, columns[0].cells[row]);
    pad(out, columns[0].width - terminal_width(columns[0].cells[row]));
    for (size_t i = from; i < to; i++)
        print_cell(&columns[i], row, out);
    while (out->length && out->bytes[out->length - 1] == ' ')
        out->length--;
    text_add(out, "\n");
}

void render_terminal_table(const TextTable *table, size_t indent, Text *out)
{
    Arena arena = {0};
    size_t count = 1;
    for (size_t row = 0; row < table->row_count; row++)
        count = larger(count, table->rows[row].count);
    Column *columns = arena_allocate(&arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++)
        columns[i] = measure_column(table, i, &arena);

    size_t from = 1;
    do {
        size_t to = from, width = indent + columns[0].width;
        while (to < count && width + GUTTER + columns[to].width <= TERMINAL_COLUMNS)
            width += GUTTER + columns[to++].width;
        text_add(out, from > 1 ? "\n" : "");
        for (size_t row = 0; row < table->row_count; row++) {
            pad(out, indent);
            print_row(columns, from, to, row, out);
        }
        from = to;
    } while (from < count);
    arena_release(&arena);
}
