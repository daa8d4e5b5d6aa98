/* Judging the values of buffers: against other values, and on their own. Wrong is STATUS_CHECK. */
#ifndef TWINBENCH_VERIFY_COMPARE_H
#define TWINBENCH_VERIFY_COMPARE_H

#include "data/fields.h"

/* Compares two lists of the same fields, apart from those for which the reference has no values.
 * The message has how many values of the first wrong field differ, the first and the worst. The
 * names say whose values they are, as in "opencl" and "expected". */
Status compare_fields(const Fields *actual, const char *actual_name, const Fields *reference,
                      const char *reference_name, Tolerance tolerance, Error *error);

/* Fails with how many values are NaN or infinite, and the first. */
Status check_finite(const BufferField *field, Error *error);

/* How two fields are compared: "exactly", or "within rtol ...". */
Label tolerance_phrase(const BufferField *field, const BufferField *other, Tolerance tolerance);

/* The same for each of `count` fields that is compared with its counterpart among `others`. It is
 * said once, and with no name, where all have the same. */
const char *tolerances_phrase(const BufferField *fields, const BufferField *others, size_t count,
                              Tolerance tolerance, Arena *arena);

/* order.c: what compare_fields does for `order = any`. The outputs of one length are the columns of
 * a table, whose rows are sorted. */
Status compare_in_any_order(const Fields *actual, const Fields *reference,
                            const char *const names[2], Tolerance tolerance, Error *error);

#endif
