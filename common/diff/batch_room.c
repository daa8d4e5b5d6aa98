/* The device memory that batches work in. On one card, one API makes the log and the other imports
 * it. Elsewhere each side has its own, and the first's is copied to the second's. */
#include "diff/walk.h"

static Status create(Resident *resident, size_t size, Data *data, Error *error)
{
    OpenDevice *device = &resident->device;
    data_release(data);
    *data = (Data){size, .device = device, .memory = MEMORY_EXPORTABLE};
    Status status = device->backend->create(device->handle, data->memory, (Extent){.bytes = size},
                                            &data->buffer, error);
    if (status != STATUS_OK)
        data_release(data);
    return status;
}

/* An import goes first, and data_release takes it to be acquired. */
static void release_logs(BatchRoom *room)
{
    for (size_t side = 0; side < 2; side++)
        if (room->logs[side].is_imported) {
            (void)batch_room_enter(room, side, 0, &(Error){""});
            data_release(&room->logs[side]);
        }
    for (size_t side = 0; side < 2; side++)
        data_release(&room->logs[side]);
}

Status batch_room_reserve(BatchRoom *room, Resident *residents, size_t kept, size_t logged,
                          Error *error)
{
    for (size_t side = 0; side < 2; side++)
        if (room->kept[side].size < kept)
            TRY(create(&residents[side], kept, &room->kept[side], error));
    if (room->logs[0].size >= logged && room->logs[1].size >= logged)
        return STATUS_OK;
    release_logs(room);
    size_t maker = !residents[0].device.backend->export_memory;
    Data *other = &room->logs[!maker];
    Buffer *imported;
    TRY(create(&residents[maker], logged, &room->logs[maker], error));
    if (data_import(&room->logs[maker], &residents[!maker].device, &imported, error) != STATUS_OK)
        return create(&residents[!maker], logged, other, error);
    *other = (Data){logged, .device = &residents[!maker].device, imported, .is_imported = true};
    return STATUS_OK;
}

Status batch_room_enter(BatchRoom *room, size_t side, size_t logged, Error *error)
{
    Data own = room->logs[side], first = room->logs[0];
    if (own.is_imported)
        return own.device->backend->acquire(own.device->queue, own.buffer, true, error);
    own.size = first.size = logged;
    return side && logged && !first.is_imported ? data_copy(&own, &first, error) : STATUS_OK;
}

Status batch_room_leave(BatchRoom *room, size_t side, Error *error)
{
    const Data *own = &room->logs[side];
    if (!own->is_imported)
        return STATUS_OK;
    TRY(own->device->backend->acquire(own->device->queue, own->buffer, false, error));
    return device_wait(own->device, own->device->queue, error);
}

void batch_room_release(BatchRoom *room)
{
    release_logs(room);
    for (size_t side = 0; side < 2; side++)
        data_release(&room->kept[side]);
}
