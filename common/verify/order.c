/* Compares outputs whose order is free. */
#include "verify/compare.h"

#include "base/watch.h"

#include <stdlib.h>

/* How far ahead a row's partner is sought, where rounding has sorted the two tables differently. */
enum { MOST_ROWS_AHEAD = 1024 };

/* Lane by lane, with NaN last. */
static int column_order(const Column *column, size_t first, size_t second)
{
    for (size_t lane = 0; lane < column->lanes; lane++) {
        long double a = column_read(column, first * column->lanes + lane);
        long double b = column_read(column, second * column->lanes + lane);
        int order = isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
        if (order)
            return order;
    }
    return 0;
}

/* By the integer columns first, since rounding cannot change their order. */
static int row_order(const void *first, const void *second, void *context)
{
    const Fields *table = context;
    int order = 0;
    for (int reals = 0; reals <= 1; reals++)
        for (size_t i = 0; i < table->count && !order; i++)
            if (scalar_is_real(table->items[i].values.scalar) == reals)
                order = column_order(&table->items[i].values, *(const size_t *)first,
                                     *(const size_t *)second);
    return order;
}

static bool rows_agree(const Fields *actual, size_t row, const Fields *reference, size_t other,
                       Tolerance tolerance)
{
    bool agree = true;
    for (size_t i = 0; i < actual->count && agree; i++) {
        Column a = actual->items[i].values, b = reference->items[i].values;
        a.bytes += row * a.stride;
        b.bytes += other * b.stride;
        Tolerance own = field_tolerance(&actual->items[i], tolerance);
        agree = columns_compare(a, b, a.lanes, own, NULL, NULL).count == 0;
    }
    return agree;
}

/* Two rows whose first reals are nearly equal may sort either way. This brings each row's partner
 * forward, and stops at a row that has none. */
static void pair_near_ties(const Fields *actual, const size_t *rows, const Fields *reference,
                           size_t *others, Tolerance tolerance)
{
    size_t count = actual->items->buffer->count;
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        while (!rows_agree(actual, rows[i], reference, others[at], tolerance))
            if (++at == count || at == i + MOST_ROWS_AHEAD)
                return;
        size_t partner = others[at];
        memmove(others + i + 1, others + i, (at - i) * sizeof *others);
        others[i] = partner;
    }
}

/* Leaves the rows that agree at the same index. */
static Status sort_rows(Fields *actual, Fields *reference, Tolerance tolerance, Error *error)
{
    Fields *tables[] = {actual, reference};
    size_t count = actual->items->buffer->count, *orders[2];
    for (size_t side = 0; side < 2; side++) {
        void *memory;
        TRY(fields_allocate(tables[side], count * sizeof(size_t), &memory, error));
        orders[side] = memory;
        for (size_t i = 0; i < count; i++)
            orders[side][i] = i;
        qsort_r(orders[side], count, sizeof(size_t), row_order, tables[side]);
        watch_beat();
    }
    pair_near_ties(actual, orders[0], reference, orders[1], tolerance);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < actual->count; i++) {
            BufferField *field = &tables[side]->items[i];
            TRY(field_pack(tables[side], field, field->values.scalar, orders[side], error));
        }
    return STATUS_OK;
}

static Status compare_tables(Fields *actual, Fields *reference, const char *const names[2],
                             Tolerance tolerance, Error *error)
{
    tolerance.any_order = false;
    if (compare_fields(actual, names[0], reference, names[1], tolerance, error) == STATUS_OK)
        return STATUS_OK;
    TRY(sort_rows(actual, reference, tolerance, error));
    if (compare_fields(actual, names[0], reference, names[1], tolerance, error) == STATUS_OK)
        return STATUS_OK;
    Strings buffers = {0};
    for (size_t i = 0; i < actual->count; i++)
        if (!strings_contain(&buffers, actual->items[i].buffer->name))
            strings_add(&buffers, &actual->arena, actual->items[i].buffer->name);
    if (buffers.count > 1)
        error_set(error,
                  "%s. The outputs %s have one length, so they are sorted together, and must be "
                  "paired alike. If they are unrelated, give them different lengths",
                  error->message, strings_join(&buffers, " and ", &actual->arena));
    return error_within(STATUS_CHECK, error, "once sorted, ");
}

/* The length of a field's table, where what either kernel takes as a struct is one row. It is 0 for
 * a field that is not compared. */
static size_t rows_of(const Fields *actual, const Fields *reference, size_t index)
{
    size_t own = buffer_rows(actual->items[index].buffer);
    size_t other = buffer_rows(reference->items[index].buffer);
    return !reference->items[index].values.bytes ? 0 : own < other ? own : other;
}

static void add_column(Fields *table, BufferField field, size_t rows)
{
    BufferSpec *buffer = arena_copy(&table->arena, field.buffer, sizeof *buffer);
    field.values.lanes *= buffer->count / rows;
    field.values.stride *= buffer->count / rows;
    field.buffer = buffer;
    buffer->count = rows;
    *ARENA_PUSH(&table->arena, table->items, table->count) = field;
}

Status compare_in_any_order(const Fields *actual, const Fields *reference,
                            const char *const names[2], Tolerance tolerance, Error *error)
{
    for (size_t first = 0; first < actual->count; first++) {
        size_t rows = rows_of(actual, reference, first), i = 0;
        while (rows_of(actual, reference, i) != rows)
            i++;
        if (!rows || i < first) /* an earlier field began its table */
            continue;
        Fields own = {0}, other = {0};
        for (; i < actual->count; i++)
            if (rows_of(actual, reference, i) == rows) {
                add_column(&own, actual->items[i], rows);
                add_column(&other, reference->items[i], rows);
            }
        Status status = compare_tables(&own, &other, names, tolerance, error);
        fields_release(&own);
        fields_release(&other);
        TRY(status);
    }
    return STATUS_OK;
}
