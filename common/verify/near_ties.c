#include "verify/near_ties.h"

#include "base/parallel.h"
#include "base/watch.h"

#include <stdlib.h>

enum {
    THREAD_ROWS = 1 << 16, /* are worth a thread */
    MOST_ROWS_AHEAD = 1024 /* that a row's partner is sought among */
};

typedef struct {
    const ColumnPair *columns;
    const Bounds *bounds; /* of each column */
    const size_t *order;  /* in which the columns decide the order of the rows */
    size_t column_count;
    bool *agrees; /* for each row, whether it is known to agree with the one at the same index */
} Pairing;

/* With `leading`, it stops after the first value that may agree without being equal. */
static bool rows_agree(const Pairing *pairing, size_t row, size_t other, bool leading)
{
    for (size_t i = 0; i < pairing->column_count; i++) {
        const Column *values = pairing->columns[pairing->order[i]].values;
        Bounds bounds = pairing->bounds[pairing->order[i]];
        Column actual = values[0], reference = values[1];
        actual.bytes += row * actual.stride;
        reference.bytes += other * reference.stride;
        for (size_t lane = 0; lane < actual.lanes; lane++) {
            if (pair_read(&actual, &reference, lane, bounds).differs)
                return false;
            if (leading && (scalar_is_real(actual.scalar) || bounds.rtol > 0 || bounds.atol > 0))
                return true;
        }
    }
    return true;
}

static Status mark_rows(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Pairing *pairing = context;
    for (size_t i = range.first; i < range.end; i++)
        pairing->agrees[i] = rows_agree(pairing, i, i, false);
    return STATUS_OK;
}

/* Moves a row of the reference up to `row`, and those in between down by one. */
static void bring_forward(const Pairing *pairing, size_t row, size_t other, void *spare_row)
{
    for (size_t i = 0; i < pairing->column_count; i++) {
        size_t stride = pairing->columns[i].values[1].stride;
        char *first = (char *)pairing->columns[i].sorted[1] + row * stride;
        memcpy(spare_row, first + (other - row) * stride, stride);
        memmove(first + stride, first, (other - row) * stride);
        memcpy(first, spare_row, stride);
    }
    memset(pairing->agrees + row, false, other + 1 - row);
}

/* Each move depends on the last, so one thread makes them. */
static void pair_rows(Pairing pairing, size_t rows, void *spare_row)
{
    parallel_for(rows, THREAD_ROWS, mark_rows, &pairing, NULL);
    for (size_t row = 0; row < rows; row++) {
        if (row % THREAD_ROWS == 0)
            watch_beat();
        if (pairing.agrees[row])
            continue;
        if (!rows_agree(&pairing, row, row, true))
            return;
        size_t other = row;
        while (!rows_agree(&pairing, row, other, false))
            if (++other == rows || other == row + MOST_ROWS_AHEAD)
                return;
        if (other > row)
            bring_forward(&pairing, row, other, spare_row);
    }
}

void pair_near_ties(const ColumnPair *columns, const size_t *order, size_t column_count,
                    size_t rows, void *scratch)
{
    Bounds *bounds = reallocate(NULL, column_count, sizeof *bounds);
    for (size_t i = 0; i < column_count; i++)
        bounds[i] =
            bounds_between(&columns[i].values[0], &columns[i].values[1], columns[i].tolerance);
    pair_rows((Pairing){columns, bounds, order, column_count, scratch}, rows,
              (bool *)scratch + rows);
    free(bounds);
}
