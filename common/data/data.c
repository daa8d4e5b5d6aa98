/* Where data lies, and how long it lives. */
#include "data/data.h"

#include "base/host.h"

#include <stdlib.h>

static bool is_chosen(const char *place)
{
    return same_string(getenv("TWINBENCH_DATA"), place);
}

bool data_may_stay(const DeviceInfo *device)
{
    return device->has_double && !is_chosen("host") &&
           (device->kind != DEVICE_CPU || is_chosen("device"));
}

Status data_choose(OpenDevice *device, Error *error)
{
    const char *choice = getenv("TWINBENCH_DATA");
    if (choice && *choice && !is_chosen("host") && !is_chosen("device"))
        return FAIL(error, STATUS_USAGE, "TWINBENCH_DATA is '%s'; it can be host or device",
                    choice);
    device->passes = data_may_stay(&device->info) ? PASSES_UNPROVED : PASSES_ON_HOST;
    device->least_pass_bytes = is_chosen("device") ? 0 : LARGE_BYTES;
    return STATUS_OK;
}

bool data_stays(const Data *data)
{
    const OpenDevice *device = data->device;
    return device && device->passes == PASSES_PROVED && data->size >= device->least_pass_bytes &&
           !memory_is_on_host(data->memory) && !memory_is_opaque(data->memory);
}

Status data_create(OpenDevice *device, size_t size, Data *data, Error *error)
{
    return data_create_beside(&(Data){size, .device = device}, size, data, error);
}

Status data_create_beside(const Data *other, size_t size, Data *data, Error *error)
{
    OpenDevice *device = other->device;
    *data = (Data){.size = size};
    if (!device || device->is_crowded || !data_stays(other))
        return host_allocate(size, (void **)&data->bytes, error);
    *data = (Data){size, .device = device, .memory = MEMORY_EXPORTABLE};
    return device->backend->create(device->handle, data->memory, (Extent){.bytes = size},
                                   &data->buffer, error);
}

void data_release(Data *data)
{
    Error ignored;
    if (data->is_imported) {
        data->device->backend->acquire(data->device->queue, data->buffer, false, &ignored);
        device_wait(data->device, data->device->queue, &ignored);
    }
    if (data->buffer)
        data->device->backend->destroy(data->buffer);
    free(data->bytes);
    *data = (Data){0};
}

Status data_import(const Data *from, OpenDevice *device, Buffer **imported, Error *error)
{
    Exported exported;
    *imported = NULL;
    if (!from->device || !from->device->backend->export_memory || !device ||
        !device->backend->import_memory || !same_card(&from->device->info, &device->info))
        return FAIL(error, STATUS_UNAVAILABLE, "these devices cannot share memory");
    TRY(from->device->backend->export_memory(from->buffer, &exported, error));
    Status status = device->backend->import_memory(device->handle, exported, imported, error);
    if (status != STATUS_OK) {
        device->backend->destroy(*imported);
        *imported = NULL;
    }
    return status;
}

Status data_bring(const Data *from, OpenDevice *device, Data *brought, Error *error)
{
    *brought = (Data){from->size, .device = device};
    if (data_stays(brought) && data_import(from, device, &brought->buffer, error) == STATUS_OK) {
        brought->is_imported = true;
        return device->backend->acquire(device->queue, brought->buffer, true, error);
    }
    TRY(data_create(device, from->size, brought, error));
    return data_copy(brought, from, error);
}
