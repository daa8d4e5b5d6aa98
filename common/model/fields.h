/* A buffer as a list of plain buffers, one for each field. On the host, a buffer's values are held
 * field after field, with no padding, so that sides of unlike layouts can be compared. A buffer
 * with no fields is its own only one. */
#ifndef TWINBENCH_MODEL_FIELDS_H
#define TWINBENCH_MODEL_FIELDS_H

#include "model/case.h"

static inline size_t field_count(const BufferSpec *buffer)
{
    return buffer->field_count ? buffer->field_count : 1;
}

BufferSpec field_of(const BufferSpec *buffer, size_t index);

/* Where a field begins among the host's values. */
void *field_values(const BufferSpec *buffer, size_t index, const void *values);

size_t fields_bytes(const BufferSpec *buffer); /* of the host's values */

/* Whether two sides' buffers hold the same number of values, in each field. */
bool fields_alike(const BufferSpec *a, const BufferSpec *b);

/* Whether the host holds two such buffers' values in the same fields and types. */
bool fields_same(const BufferSpec *a, const BufferSpec *b);

/* The fields that `fill` gives, in the types that it is made in, and filled with it. */
BufferSpec fields_given(const BufferSpec *buffer, const Fill *fill, Arena *arena);

/* The fields of `b`, in types that a's can be compared in: the narrower real, or a long. */
BufferSpec fields_common(const BufferSpec *a, const BufferSpec *b, Arena *arena);

/* These make the host's values, which the caller frees even after a failure: those of its fill,
 * and those of another buffer's fields of the same names. */
Status fields_make(const BufferSpec *buffer, void **values, Error *error);
Status fields_convert(const BufferSpec *from, const void *values, const BufferSpec *to,
                      void **converted, Error *error);

/* Replaces elements as they are stored with the host's values. The caller frees either. */
Status fields_gather(const BufferSpec *buffer, void **values, Error *error);

#endif
