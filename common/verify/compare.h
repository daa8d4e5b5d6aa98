/* Judging a buffer's values, as fields.h holds them: against other values, and on their own. */
#ifndef TWINBENCH_VERIFY_COMPARE_H
#define TWINBENCH_VERIFY_COMPARE_H

#include "model/case.h"

Label tolerance_phrase(const BufferSpec *buffer, Tolerance tolerance); /* "exactly", "within ..." */

/* The same for each field of each buffer; said once, and with no name, where all have the same. */
const char *tolerances_phrase(const BufferSpec *buffers, size_t count, Tolerance tolerance,
                              Arena *arena);

/* STATUS_CHECK with how many values differ, the worst, and the first index with both values.
 * The names say whose values they are, as in "opencl:0" and "expected". */
Status compare_values(const BufferSpec *buffer, const void *actual, const char *actual_name,
                      const void *reference, const char *reference_name, Tolerance tolerance,
                      Error *error);

/* STATUS_CHECK with how many values are NaN or infinite, and the first index. */
Status check_finite(const BufferSpec *buffer, const void *values, Error *error);

#endif
