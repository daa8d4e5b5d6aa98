#include "model/fields.h"

#include "base/host.h"

#include <stdlib.h>
#include <string.h>

static Fill fill_of_field(Fill fill, size_t index)
{
    return fill.kind == FILL_FIELDS ? fill.fields[index] : fill;
}

BufferSpec field_of(const BufferSpec *buffer, size_t index)
{
    if (!buffer->field_count)
        return *buffer;
    return (BufferSpec){.name = buffer->fields[index].name,
                        .role = buffer->role,
                        .type = buffer->fields[index].type,
                        .count = buffer->count,
                        .fill = fill_of_field(buffer->fill, index),
                        .expected = fill_of_field(buffer->expected, index),
                        .saved = fill_of_field(buffer->saved, index)};
}

/* Each field begins where any scalar may. */
static size_t field_start(const BufferSpec *buffer, size_t index)
{
    size_t start = 0;
    for (size_t i = 0; i < index; i++)
        start += (buffer->count * type_size(buffer->fields[i].type) + sizeof(double) - 1) /
                 sizeof(double) * sizeof(double);
    return start;
}

void *field_values(const BufferSpec *buffer, size_t index, const void *values)
{
    return (char *)values + field_start(buffer, index);
}

size_t fields_bytes(const BufferSpec *buffer)
{
    return buffer->field_count ? field_start(buffer, buffer->field_count) : buffer_bytes(buffer);
}

bool fields_alike(const BufferSpec *a, const BufferSpec *b)
{
    bool alike = a->count == b->count && field_count(a) == field_count(b);
    for (size_t i = 0; alike && i < field_count(a); i++)
        alike = field_of(a, i).type.lanes == field_of(b, i).type.lanes;
    return alike;
}

BufferSpec fields_given(const BufferSpec *buffer, const Fill *fill, Arena *arena)
{
    Field *fields = arena_allocate(arena, field_count(buffer), sizeof *fields);
    Fill *fills = arena_allocate(arena, field_count(buffer), sizeof *fills);
    BufferSpec given = {buffer->name, .count = buffer->count,
                        .fill = {FILL_FIELDS, .fields = fills}, .fields = fields};
    for (size_t i = 0; i < field_count(buffer); i++) {
        BufferSpec field = field_of(buffer, i);
        Fill own = fill_of_field(*fill, i);
        if (own.kind == FILL_NONE)
            continue;
        if (own.made_as != SCALAR_UNKNOWN)
            field.type.scalar = own.made_as;
        fills[given.field_count] = own;
        fields[given.field_count++] = (Field){field.name, .type = field.type};
    }
    return given;
}

static size_t field_named(const BufferSpec *buffer, const char *name)
{
    size_t index = 0;
    while (index + 1 < buffer->field_count && !same_string(buffer->fields[index].name, name))
        index++;
    return index;
}

BufferSpec fields_common(const BufferSpec *a, const BufferSpec *b, Arena *arena)
{
    Field *fields = arena_allocate(arena, field_count(b), sizeof *fields);
    for (size_t i = 0; i < field_count(b); i++) {
        BufferSpec field = field_of(b, i);
        field.type.scalar =
            scalar_common(field_of(a, field_named(a, field.name)).type.scalar, field.type.scalar);
        fields[i] = (Field){field.name, .type = field.type};
    }
    return (BufferSpec){b->name, .count = b->count, .fields = fields,
                        .field_count = field_count(b)};
}

Status fields_make(const BufferSpec *buffer, void **values, Error *error)
{
    TRY(host_allocate(fields_bytes(buffer), values, error));
    for (size_t i = 0; i < field_count(buffer); i++) {
        BufferSpec field = field_of(buffer, i);
        TRY(fill_make(&field.fill, field.type.scalar, 0, buffer_scalars(&field),
                      field_values(buffer, i, *values), error));
    }
    return STATUS_OK;
}

bool fields_same(const BufferSpec *a, const BufferSpec *b)
{
    bool same = field_count(a) == field_count(b);
    for (size_t i = 0; same && i < field_count(a); i++)
        same = field_of(a, i).type.scalar == field_of(b, i).type.scalar;
    return same;
}

Status fields_convert(const BufferSpec *from, const void *values, const BufferSpec *to,
                      void **converted, Error *error)
{
    TRY(host_allocate(fields_bytes(to), converted, error));
    for (size_t i = 0; i < field_count(to); i++) {
        BufferSpec field = field_of(to, i);
        size_t index = field_named(from, field.name);
        scalars_convert(field_of(from, index).type.scalar, field_values(from, index, values),
                        field.type.scalar, field_values(to, i, *converted), buffer_scalars(&field));
    }
    return STATUS_OK;
}

Status fields_gather(const BufferSpec *buffer, void **values, Error *error)
{
    if (!buffer->field_count)
        return STATUS_OK;
    void *gathered;
    TRY(host_allocate(fields_bytes(buffer), &gathered, error));
    for (size_t index = 0; index < buffer->field_count; index++) {
        const Field *field = &buffer->fields[index];
        size_t size = scalar_size(field->type.scalar);
        char *to = field_values(buffer, index, gathered);
        const char *element = *values;
        for (size_t i = 0; i < buffer->count; i++, element += type_size(buffer->type))
            for (size_t lane = 0; lane < field->type.lanes; lane++, to += size)
                memcpy(to, element + field->offsets[lane], size);
    }
    free(*values);
    *values = gathered;
    return STATUS_OK;
}
