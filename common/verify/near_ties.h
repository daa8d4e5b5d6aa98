/* Pairs the rows of two sorted tables that rounding has put in different orders. */
#ifndef TWINBENCH_VERIFY_NEAR_TIES_H
#define TWINBENCH_VERIFY_NEAR_TIES_H

#include "model/tolerance.h"

/* One column of both tables. The actual values come first, and the reference second. */
typedef struct {
    Column values[2];
    void *sorted[2]; /* the caller's memory, with room for all of the values end to end */
    Tolerance tolerance;
} ColumnPair;

/* Two rows whose first reals are nearly equal may sort either way. This brings each row's partner
 * in the reference forward, and stops at a row that has none. It also stops where the leading
 * values differ: the lesser row then has no partner, and moving rows past it would misstate the
 * differences.
 *
 * `order` lists the columns as they were sorted by. `scratch` has room for a bool for each row, and
 * then for one row of the widest column. */
void pair_near_ties(const ColumnPair *columns, const size_t *order, size_t column_count,
                    size_t rows, void *scratch);

#endif
