#include "model/fields.h"

#include "base/host.h"

#include <stdlib.h>

void fields_add(Fields *fields, const BufferSpec *buffer, const void *elements)
{
    for (size_t i = 0; i < type_field_count(buffer->type); i++) {
        const char *path = type_field(buffer->type, i).name;
        const char *name =
            *path ? arena_printf(&fields->arena, "%s.%s", buffer->name, path) : buffer->name;
        *ARENA_PUSH(&fields->arena, fields->items, fields->count) =
            (BufferField){buffer, i, name, .values = column_of(buffer->type, i, elements)};
    }
}

Fields fields_of_outputs(const BufferSpec *buffers, size_t count)
{
    Fields fields = {0};
    for (size_t i = 0; i < count; i++)
        if (buffer_is_output(&buffers[i]))
            fields_add(&fields, &buffers[i], NULL);
    return fields;
}

Status fields_allocate(Fields *fields, size_t bytes, void **memory, Error *error)
{
    TRY(host_allocate(bytes, memory, error));
    *ARENA_PUSH(&fields->arena, fields->blocks, fields->block_count) = *memory;
    return STATUS_OK;
}

Status fields_add_new(Fields *fields, const BufferSpec *buffer, void **elements, Error *error)
{
    TRY(fields_allocate(fields, buffer_bytes(buffer), elements, error));
    fields_add(fields, buffer, *elements);
    return STATUS_OK;
}

void fields_release(Fields *fields)
{
    for (size_t i = 0; i < fields->block_count; i++)
        free(fields->blocks[i]);
    arena_release(&fields->arena);
    *fields = (Fields){0};
}

static Status allocate_packed(Fields *fields, BufferField *field, Scalar scalar, void **memory,
                              Error *error)
{
    TRY(fields_allocate(fields, field_length(field) * scalar_size(scalar), memory, error));
    field->values = column_of(type_of(scalar, (unsigned)field->values.lanes), 0, *memory);
    return STATUS_OK;
}

/* For a fill that gives whole elements as they are stored. */
static Status gather(const BufferField *field, const Fill *fill, size_t first, size_t count,
                     char *values, Error *error)
{
    Type type = field->buffer->type;
    size_t lanes = field->values.lanes, size = scalar_size(field->values.scalar);
    size_t elements = (first % lanes + count + lanes - 1) / lanes;
    size_t stored = type_size(type) / scalar_size(type.scalar); /* in one element */
    void *bytes;
    TRY(host_allocate(elements * type_size(type), &bytes, error));
    Status status =
        fill_make(fill, type.scalar, first / lanes * stored, elements * stored, bytes, error);
    Column column = column_of(type, field->index, bytes);
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        memcpy(values + i * size, column_address(&column, first % lanes + i), size);
    free(bytes);
    return status;
}

Status field_make_some(const BufferField *field, const Fill *fill, size_t first, size_t count,
                       void *values, Error *error)
{
    if (fill->kind != FILL_FIELDS && !type_is_plain(field->buffer->type))
        return gather(field, fill, first, count, values, error);
    return fill_make(fill_of_field(fill, field->index), field->values.scalar, first, count, values,
                     error);
}

Status field_make(Fields *fields, BufferField *field, const Fill *fill, Error *error)
{
    const Fill *own = fill_of_field(fill, field->index);
    if (own->kind == FILL_NONE)
        return STATUS_OK;
    Scalar scalar = own->made_as != SCALAR_UNKNOWN ? own->made_as : field->values.scalar;
    void *values;
    TRY(allocate_packed(fields, field, scalar, &values, error));
    return field_make_some(field, fill, 0, field_length(field), values, error);
}

Status field_pack(Fields *fields, BufferField *field, Scalar scalar, const size_t *order,
                  Error *error)
{
    Column from = field->values;
    size_t size = scalar_size(scalar);
    void *packed;
    TRY(allocate_packed(fields, field, scalar, &packed, error));
    for (size_t element = 0, to = 0; element < field->buffer->count; element++)
        for (size_t lane = 0; lane < from.lanes; lane++, to++) {
            size_t index = (order ? order[element] : element) * from.lanes + lane;
            if (scalar == from.scalar)
                memcpy((char *)packed + to * size, column_address(&from, index), size);
            else
                scalar_write(scalar, packed, to, column_read(&from, index));
        }
    return STATUS_OK;
}

Tolerance field_tolerance(const BufferField *field, Tolerance tolerance)
{
    for (size_t i = 0; i < tolerance.own_count && scalar_is_real(field->values.scalar); i++)
        if (same_string(tolerance.own[i].name, field->name)) {
            tolerance.rtol = tolerance.own[i].rtol;
            tolerance.atol = tolerance.own[i].atol;
            tolerance.rtol_from = RTOL_GIVEN;
        }
    return tolerance;
}

bool buffers_alike(const BufferSpec *a, const BufferSpec *b)
{
    bool alike = a->count == b->count && type_field_count(a->type) == type_field_count(b->type);
    for (size_t i = 0; alike && i < type_field_count(a->type); i++)
        alike = type_field(a->type, i).type.lanes == type_field(b->type, i).type.lanes;
    return alike;
}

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
            memcpy(elements + column_offset(&to, i), values + i * size, size);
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
    if (side->adjust_input)
        side->adjust_input(side, first, count, values);
    return STATUS_OK;
}
