#include "report/grid.h"

#include "base/terminal.h"

#include <string.h>

/* A name and one cell always fit on a line, and no number is as wide as a cell may be. */
enum { GUTTER = 3, WIDEST_NAME = 30, WIDEST_HEADER = 40, WIDEST_CELL = 62, DEEPEST_INDENT = 4 };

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

void grid_row(Grid *grid, const char *name)
{
    strings_add(ARENA_PUSH(grid->arena, grid->rows, grid->row_count), grid->arena, name);
}

void grid_cell(Grid *grid, const char *cell)
{
    strings_add(&grid->rows[grid->row_count - 1], grid->arena, cell);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

const char *shortened(const char *string, size_t columns, Arena *arena)
{
    Text text = {0};
    text_add_printable(&text, string);
    const char *clean = text_finish(&text, arena);
    if (terminal_width(clean) <= columns)
        return clean;
    /* No character takes more columns than bytes, so it is safe to count bytes. */
    size_t head = (columns - 3) / 2;
    const char *tail = clean + strlen(clean) - (columns - 3 - head);
    while (continues_character(clean[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    return arena_printf(arena, "%.*s...%s", (int)head, clean, tail);
}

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

static Column measure_column(const Grid *grid, size_t index, Arena *arena)
{
    Column column = {.cells = arena_allocate(arena, grid->row_count, sizeof(char *))};
    for (size_t row = 0; row < grid->row_count; row++) {
        const Strings *cells = &grid->rows[row];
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
    if (grid->ends_in_text && index + 1 == grid->rows->count)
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

void grid_print(const Grid *grid, size_t indent, Text *out)
{
    Arena arena = {0};
    indent = indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT;
    size_t count = 1;
    for (size_t row = 0; row < grid->row_count; row++)
        count = larger(count, grid->rows[row].count);
    Column *columns = arena_allocate(&arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++)
        columns[i] = measure_column(grid, i, &arena);

    size_t from = 1;
    do {
        size_t to = from, width = indent + columns[0].width;
        while (to < count && width + GUTTER + columns[to].width <= TERMINAL_COLUMNS)
            width += GUTTER + columns[to++].width;
        text_add(out, from > 1 ? "\n" : "");
        for (size_t row = 0; row < grid->row_count; row++) {
            pad(out, indent);
            print_row(columns, from, to, row, out);
        }
        from = to;
    } while (from < count);
    arena_release(&arena);
}
