/* Sorts two tables of outputs in host memory, on all cores, so that they can be compared row by
 * row. */
#ifndef TWINBENCH_VERIFY_SORT_H
#define TWINBENCH_VERIFY_SORT_H

#include "verify/near_ties.h"

/* Copies the rows into `sorted`, and makes `values` refer to the copies. Rows that agree end at the
 * same index, as far as the first row that has no partner.
 *
 * Rows are sorted by their integer columns first, since rounding cannot change the order of those.
 * NaN comes last, and equal rows keep their order. */
Status sort_tables(ColumnPair *columns, size_t column_count, size_t rows, Error *error);

#endif
