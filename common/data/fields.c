#include "data/fields.h"

static void set_data(BufferField *field, Data data)
{
    field->data = data;
    field->values.bytes = data.bytes;
}

void fields_add(Fields *fields, const BufferSpec *buffer, Data data)
{
    for (size_t i = 0; i < type_field_count(buffer->type); i++) {
        const char *path = type_field(buffer->type, i).name;
        const char *name =
            *path ? arena_printf(&fields->arena, "%s.%s", buffer->name, path) : buffer->name;
        *ARENA_PUSH(&fields->arena, fields->items, fields->count) =
            (BufferField){buffer, i, name, data, .values = column_of(buffer->type, i, data.bytes)};
    }
}

Fields fields_of_outputs(const BufferSpec *buffers, size_t count)
{
    Fields fields = {0};
    for (size_t i = 0; i < count; i++)
        if (buffer_is_output(&buffers[i]))
            fields_add(&fields, &buffers[i], (Data){0});
    return fields;
}

Status fields_create(Fields *fields, OpenDevice *device, size_t size, Data *data, Error *error)
{
    Status status = data_create(device, size, data, error);
    *ARENA_PUSH(&fields->arena, fields->owned, fields->owned_count) = *data;
    return status;
}

void fields_release(Fields *fields)
{
    for (size_t i = 0; i < fields->owned_count; i++)
        data_release(&fields->owned[i]);
    arena_release(&fields->arena);
    *fields = (Fields){0};
}

Status field_make(Fields *fields, BufferField *field, const Fill *fill, OpenDevice *device,
                  Error *error)
{
    BufferSpec made = *field->buffer;
    Data data;
    made.fill = *fill_of_field(fill, field->index);
    if (made.fill.kind == FILL_NONE)
        return STATUS_OK;
    if (fill->kind == FILL_FIELDS || type_is_plain(made.type)) {
        made.type = type_of(made.fill.made_as ? made.fill.made_as : field->values.scalar,
                            (unsigned)field->values.lanes);
        field->values = column_of(made.type, 0, NULL);
    } else if (field->index) { /* the fill gives whole elements, so the field before has them */
        set_data(field, field[-1].data);
        return STATUS_OK;
    }
    TRY(fields_create(fields, device, buffer_bytes(&made), &data, error));
    set_data(field, data);
    return data_fill(&data, NULL, &made, error);
}

static void borrow(const Fields *from, Fields *to)
{
    *to = (Fields){.count = from->count};
    to->items = arena_allocate(&to->arena, from->count, sizeof *to->items);
    for (size_t i = 0; i < from->count; i++)
        to->items[i] = from->items[i];
}

/* With a field go the later ones that lie in the same data. */
static Status bring(Fields *fields, size_t index, OpenDevice *device, Error *error)
{
    Data from = fields->items[index].data;
    if (from.device == device || !from.size)
        return STATUS_OK;
    Data *brought = ARENA_PUSH(&fields->arena, fields->owned, fields->owned_count);
    TRY(data_bring(&from, device, brought, error));
    for (BufferField *field = fields->items + index; field < fields->items + fields->count; field++)
        if (field->data.buffer == from.buffer && field->data.bytes == from.bytes)
            set_data(field, *brought);
    return STATUS_OK;
}

Status fields_fetch(const Fields *from, Fields *fetched, Error *error)
{
    borrow(from, fetched);
    for (size_t i = 0; i < from->count; i++)
        TRY(bring(fetched, i, NULL, error));
    return STATUS_OK;
}

/* They meet where the first is, unless only the second's device can import the other. */
Status fields_meet(const Fields *a, const Fields *b, Fields met[2], Error *error)
{
    borrow(a, &met[0]);
    borrow(b, &met[1]);
    for (size_t i = 0; i < a->count; i++) {
        const Data *own = &met[0].items[i].data, *other = &met[1].items[i].data;
        if (!other->size || (own->device == other->device && data_is_usable(own)))
            continue;
        OpenDevice *place = data_stays(own) && !own->device->is_crowded ? own->device : NULL;
        if (place && data_stays(other) && place->backend->export_memory &&
            other->device->backend->import_memory)
            place = other->device;
        for (size_t side = 0; side < 2; side++)
            if (place || !data_is_usable(&met[side].items[i].data) ||
                data_stays(&met[side].items[i].data))
                TRY(bring(&met[side], i, place, error));
    }
    return STATUS_OK;
}

Status field_read(const BufferField *field, size_t index, long double *value, Error *error)
{
    uint64_t bits;
    TRY(data_read(&field->data, column_offset(&field->values, index),
                  scalar_size(field->values.scalar), &bits, error));
    *value = scalar_read(field->values.scalar, &bits, 0);
    return STATUS_OK;
}

Status field_tally(Pass pass, const BufferField *field, const BufferField *other,
                   Tolerance tolerance, Tally *tally, Error *error)
{
    other = other ? other : field;
    pass.bounds = bounds_between(&field->values, &other->values, field_tolerance(field, tolerance));
    pass.count = pass.count && pass.count < field_length(field) ? pass.count : field_length(field);
    return pass_apply(
        pass, (Operands){&field->data, &other->data, .columns = {field->values, other->values}},
        tally, error);
}

Tolerance field_tolerance(const BufferField *field, Tolerance tolerance)
{
    for (size_t i = 0; i < tolerance.own_count; i++)
        if (same_string(tolerance.own[i].name, field->name)) {
            tolerance.rtol = tolerance.own[i].rtol;
            tolerance.atol = tolerance.own[i].atol;
            tolerance.rtol_from = RTOL_GIVEN;
            tolerance.applies_to_integers = true;
        }
    return tolerance;
}
