/* NumPy's .npy files. */
#ifndef TWINBENCH_MODEL_NPY_H
#define TWINBENCH_MODEL_NPY_H

#include "model/tolerance.h"

/* Writes one field of `count` elements, with shape (count,), or (count, lanes). Only its user can
 * read the file. NumPy has no bfloat16, so its bits are saved as uint16. */
Status npy_write(const char *path, Column values, size_t count, Error *error);

/* Where a file's values lie. */
typedef struct {
    size_t offset, size; /* in bytes */
    bool big_endian;
} DataLayout;

/* No header is longer, so this much of a file is enough for npy_layout. */
enum { NPY_LONGEST_HEADER = 1 << 16 };

bool npy_has_magic(const void *start, size_t length);

/* Checks the first `length` bytes of a file of `file_size`. STATUS_USAGE unless the file is whole,
 * and holds that scalar in C order. A complex number is two reals. SCALAR_UNKNOWN takes any plain
 * little-endian data, records included, as it lies. */
Status npy_layout(const void *start, size_t length, size_t file_size, Scalar scalar,
                  DataLayout *layout, Error *error);

#endif
