/* Compares outputs whose order is free. */
#include "verify/compare.h"

#include "verify/sort.h"

/* Leaves the rows that agree at the same index. */
static Status sort_rows(Fields *actual, Fields *reference, Tolerance tolerance, Error *error)
{
    Fields *tables[] = {actual, reference};
    ColumnPair *columns = arena_allocate(&actual->arena, actual->count, sizeof *columns);
    for (size_t i = 0; i < actual->count; i++) {
        columns[i].tolerance = field_tolerance(&actual->items[i], tolerance);
        for (size_t side = 0; side < 2; side++) {
            const BufferField *field = &tables[side]->items[i];
            columns[i].values[side] = field->values;
            TRY(fields_allocate(tables[side],
                                field_length(field) * scalar_size(field->values.scalar),
                                &columns[i].sorted[side], error));
        }
    }
    TRY(sort_tables(columns, actual->count, actual->items->buffer->count, error));
    for (size_t i = 0; i < actual->count; i++)
        for (size_t side = 0; side < 2; side++)
            tables[side]->items[i].values = columns[i].values[side];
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
