/* What a buffer holds before a launch, made on the host. */
#include "model/case.h"

#include <stdlib.h>

/* Puts each field's fill into a range that may begin and end inside elements. Padding is zero. */
static Status scatter(const BufferSpec *buffer, size_t start, size_t bytes, void *range,
                      Error *error)
{
    size_t stride = type_size(buffer->type), first = start / stride;
    size_t count = (start + bytes + stride - 1) / stride - first;
    char *elements = memset(reallocate(NULL, count, stride), 0, count * stride);
    Status status = STATUS_OK;
    for (size_t field = 0; field < type_field_count(buffer->type) && status == STATUS_OK; field++) {
        Column to = column_of(buffer->type, field, elements);
        size_t size = scalar_size(to.scalar), length = count * to.lanes;
        char *values = reallocate(NULL, length, size);
        status = fill_make(&buffer->fill.fields[field], to.scalar, first * to.lanes, length, values,
                           error);
        for (size_t i = 0; status == STATUS_OK && i < length; i++)
            bits_store(elements + column_offset(&to, i), size, false,
                       bits_load(values + i * size, size, false));
        free(values);
    }
    memcpy(range, elements + start % stride, bytes);
    free(elements);
    return status;
}

Status side_input(const Side *side, const BufferSpec *buffer, size_t first, size_t count,
                  void *values, Error *error)
{
    size_t size = scalar_size(buffer->type.scalar);
    if (buffer->fill.kind == FILL_FIELDS)
        return scatter(buffer, first * size, count * size, values, error);
    TRY(fill_make(&buffer->fill, buffer->type.scalar, first, count, values, error));
    if (side && side->adjust_input)
        side->adjust_input(side, first, count, values);
    return STATUS_OK;
}
