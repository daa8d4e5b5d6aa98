/* Screening and copying, for which one side's data must cross to the other's device. */
#include "diff/resident_sides.h"

/* Memory that the other API made may be used only between these. */
static Status hand_over(const Data *crossing, bool acquired, Error *error)
{
    OpenDevice *device = crossing->device;
    if (!crossing->is_imported)
        return STATUS_OK;
    TRY(device->backend->acquire(device->queue, crossing->buffer, acquired, error));
    return acquired ? STATUS_OK : device_wait(device, device->queue, error);
}

void crossings_release(Resident *resident)
{
    for (size_t i = 0; i < 4; i++) { /* an import goes first */
        Data *crossing = &resident->places[i % 2].crossing;
        if (crossing->is_imported)
            (void)hand_over(crossing, true, &(Error){""});
        if (crossing->is_imported || i >= 2)
            data_release(crossing);
    }
    resident->is_shared = false;
}

/* They only grow. On one card, one API makes the memory and the other imports it. */
static Status make_crossings(Resident *resident, size_t size, Error *error)
{
    ResidentSide *places = resident->places;
    if (places[0].crossing.size >= size)
        return STATUS_OK;
    crossings_release(resident);
    size_t maker = !places[0].device.backend->export_memory;
    Data *made = &places[maker].crossing, *other = &places[!maker].crossing;
    TRY(room_make(&(Data){size, .device = &places[maker].device}, made, error));
    *other = (Data){size, .device = &places[!maker].device};
    other->is_imported = resident->is_shared =
        data_import(made, other->device, &other->buffer, error) == STATUS_OK;
    if (resident->is_shared)
        return STATUS_OK;
    *other = (Data){0};
    return room_make(&(Data){size, .device = &places[!maker].device}, other, error);
}

/* Puts one side's data where the other's passes can use it, until that is handed over again. */
static Status cross(Resident *resident, size_t from, const Data *data, Data *arrived, Error *error)
{
    *arrived = *data;
    if (!data_stays(data) || resident->places[!from].device.passes != PASSES_PROVED)
        return STATUS_OK;
    TRY(make_crossings(resident, data->size, error));
    Data sent = resident->places[from].crossing;
    *arrived = resident->places[!from].crossing;
    sent.size = arrived->size = data->size;
    if (!resident->is_shared)
        return data_copy(arrived, data, error);
    TRY(hand_over(&sent, true, error));
    TRY(data_copy(&sent, data, error));
    TRY(hand_over(&sent, false, error));
    return hand_over(arrived, true, error);
}

static Status screen_fields(const Data *const data[3], Type type, double rtol, Screening *screening,
                            Error *error)
{
    uint64_t size = data[0]->size;
    Arrays arrays = arrays_of((const char *[2]){0}, (uint64_t[]){size, size}, (Type[]){type, type});
    for (; arrays.field < type_field_count(arrays.types[0]) && !screening->is_suspect;
         arrays.field++) {
        Column column = arrays_column(&arrays, 0);
        double allowed = rounding_allowed(column.scalar, rtol);
        Tolerance tolerance = {allowed, .allow_flush = true};
        Pass pass = {RULE_ROUNDING, .count = arrays_length(&arrays),
                     .bounds = bounds_between(&column, &column, tolerance),
                     .steepness = steepness_for(column.scalar, allowed)};
        Tally tally;
        if (type_field(arrays.types[0], arrays.field).type.kind == TYPE_POINTER)
            continue;
        TRY(pass_apply(pass, (Operands){data[1], data[0], data[2], {column, column}}, &tally,
                       error));
        size_t lanes = arrays.lanes > column.lanes ? arrays.lanes : column.lanes;
        screening->is_suspect = pass.count >= ONE_STEEP || tally.total % ONE_STEEP ||
                                slope_is_possible(tally.total / ONE_STEEP, tally.count, lanes);
        screening->largest = fmax(screening->largest, tally.largest);
    }
    return STATUS_OK;
}

static Status screen(Resident *resident, const Data data[2], size_t slot, Type type, double rtol,
                     Screening *screening, Error *error)
{
    Data second;
    TRY(cross(resident, 1, &data[1], &second, error));
    TRY(data_equal(&data[0], &second, &screening->is_equal, error));
    if (!screening->is_equal)
        TRY(screen_fields((const Data *[]){&data[0], &second, &resident->places[0].kept[slot]},
                          type, rtol, screening, error));
    return hand_over(&second, false, error);
}

static Status prepare_both(Resident *resident, const Bytes bytes[2], Error *error)
{
    if (bytes[0].size != bytes[1].size)
        return FAIL(error, STATUS_FAILED, "two buffers that are compared differ in size");
    TRY(resident_prepare(&resident->places[0], bytes[0], error));
    return resident_prepare(&resident->places[1], bytes[1], error);
}

Status resident_screen(Resident *resident, const Bytes bytes[2], size_t slot, Type type,
                       double rtol, Screening *screening, Error *error)
{
    const ResidentSide *first = resident->places;
    Data data[2] = {0};
    *screening = (Screening){0};
    if (slot >= first->kept_count || first->kept[slot].size != bytes[0].size)
        return FAIL(error, STATUS_FAILED, "a buffer was not kept before its launch");
    Status status = prepare_both(resident, bytes, error);
    for (size_t side = 0; side < 2 && status == STATUS_OK; side++)
        status = resident_look(&resident->places[side], bytes[side], &data[side], error);
    if (status == STATUS_OK)
        status = screen(resident, data, slot, type, rtol, screening, error);
    for (size_t side = 0; side < 2; side++)
        data_release(&data[side]);
    return status;
}

static Status overwrite(Resident *resident, const Data *first, Bytes bytes, Error *error)
{
    ResidentSide *place = &resident->places[1];
    Data own, arrived;
    TRY(resident_wait(place, error));
    if (!resident_borrow(place, bytes, &own)) {
        char *values;
        Status status = data_map(first, true, &values, error);
        if (status == STATUS_OK)
            status = replay_write_part(place->side->replay, place->side->queue, bytes.allocation,
                                       bytes.offset, bytes.size, values, error);
        return data_unmap(first, false, values, status, error);
    }
    Status status = cross(resident, 0, first, &arrived, error);
    if (status == STATUS_OK)
        status = data_copy(&own, &arrived, error);
    data_release(&own);
    return status == STATUS_OK ? hand_over(&arrived, false, error) : status;
}

Status resident_equalise(Resident *resident, const Bytes bytes[2], Error *error)
{
    Data first;
    TRY(prepare_both(resident, bytes, error));
    Status status = resident_look(resident->places, bytes[0], &first, error);
    if (status == STATUS_OK)
        status = overwrite(resident, &first, bytes[1], error);
    data_release(&first);
    return status;
}
