/* Moves data between the host and a device, and between devices. */
#include "data/data.h"

#include "base/host.h"
#include "base/parallel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Each thread has one block of pinned memory. Pinning a MiB takes as long as sending 25. */
enum { BLOCK_BYTES = 512 << 10, LEAST_PINNED_BYTES = 16 << 20 };

static pthread_mutex_t queues = PTHREAD_MUTEX_INITIALIZER; /* one thread at a time calls an API */

static bool is_mappable(const Data *data)
{
    return data->size >= LARGE_BYTES && !memory_is_opaque(data->memory) &&
           (memory_is_on_host(data->memory) || data->device->info.kind == DEVICE_CPU);
}

static bool is_remote(const Data *data)
{
    return data->device && !is_mappable(data);
}

bool data_is_usable(const Data *data)
{
    return !is_remote(data) || data_stays(data);
}

Status data_read(const Data *data, size_t offset, size_t size, void *bytes, Error *error)
{
    if (!data->device) {
        memcpy(bytes, data->bytes + offset, size);
        return STATUS_OK;
    }
    pthread_mutex_lock(&queues);
    Status status =
        device_read(data->device, data->buffer, data->guard + offset, bytes, size, error);
    pthread_mutex_unlock(&queues);
    return status;
}

/* An image is moved whole. */
static bool takes_blocks(const Data *data)
{
    return is_remote(data) && data->size >= LEAST_PINNED_BYTES && data->memory != MEMORY_IMAGE;
}

/* The pinned blocks through which the data should go; or NULL. Pinned memory stays mapped. */
static Status pinned_blocks(const Data *data, char **blocks, Error *error)
{
    OpenDevice *device = data->device;
    *blocks = NULL;
    if (!takes_blocks(data))
        return STATUS_OK;
    if (!device->pinned) {
        Status status = device->backend->create(device->handle, MEMORY_PINNED,
                                                (Extent){.bytes = parallel_threads() * BLOCK_BYTES},
                                                &device->pinned, error);
        if (status != STATUS_OK) {
            device->backend->destroy(device->pinned);
            device->pinned = NULL;
            return status;
        }
    }
    return device->backend->map(device->queue, device->pinned, (void **)blocks, error);
}

/* Bytes come from a Maker or from other data, and go to the host or through pinned blocks. */
typedef struct {
    const Data *to, *from;
    Maker *make;
    const void *context;
    char *to_bytes, *to_blocks, *from_blocks;
} Transfer;

static Status transfer_block(void *context, LoopRange range, Error *error)
{
    const Transfer *transfer = context;
    const Data *to = transfer->to;
    size_t size = range.end - range.first, own = range.thread * BLOCK_BYTES;
    char *bytes =
        transfer->to_blocks ? transfer->to_blocks + own : transfer->to_bytes + range.first;
    if (transfer->make) {
        TRY(transfer->make(transfer->context, range.first, size, bytes, error));
    } else if (transfer->from_blocks) {
        TRY(data_read(transfer->from, range.first, size, transfer->from_blocks + own, error));
        memcpy(bytes, transfer->from_blocks + own, size);
    } else {
        TRY(data_read(transfer->from, range.first, size, bytes, error));
    }
    if (!transfer->to_blocks)
        return STATUS_OK;
    pthread_mutex_lock(&queues);
    Status status =
        device_write(to->device, to->buffer, to->guard + range.first, bytes, size, error);
    pthread_mutex_unlock(&queues);
    return status;
}

static Status transfer_all(Transfer *transfer, Error *error)
{
    const Data *to = transfer->to;
    TRY(pinned_blocks(to, &transfer->to_blocks, error));
    if (transfer->to_blocks)
        return parallel_for(to->size, BLOCK_BYTES, transfer_block, transfer, error);
    Status status = data_map(to, false, &transfer->to_bytes, error);
    if (status == STATUS_OK) {
        bool is_one_read = transfer->from && transfer->from->device && !transfer->from_blocks;
        status = parallel_for(to->size, is_one_read ? to->size : BLOCK_BYTES, transfer_block,
                              transfer, error);
    }
    return data_unmap(to, true, transfer->to_bytes, status, error);
}

Status data_write(const Data *data, Maker *make, const void *context, Error *error)
{
    return transfer_all(&(Transfer){data, .make = make, .context = context}, error);
}

static Status copy_on_device(const Data *to, const Data *from, Error *error)
{
    Job *job;
    TRY(device_copier(to->device, COPY_PLAIN, to->buffer, from->buffer, to->size, &job, error));
    Status status = device_run(to->device, job, error);
    to->device->backend->release(job);
    return status;
}

Status data_copy(const Data *to, const Data *from, Error *error)
{
    if (to->device == from->device && data_stays(to) && data_stays(from))
        return copy_on_device(to, from, error);
    if (is_remote(from)) {
        Transfer transfer = {to, .from = from};
        TRY(pinned_blocks(from, &transfer.from_blocks, error));
        /* One device has one set of blocks, and a block cannot be copied onto itself. */
        transfer.from_blocks = to->device == from->device ? NULL : transfer.from_blocks;
        return transfer_all(&transfer, error);
    }
    Data mapped = {.size = from->size};
    Status status = data_map(from, true, &mapped.bytes, error);
    if (status == STATUS_OK)
        status = transfer_all(&(Transfer){to, .from = &mapped}, error);
    return data_unmap(from, false, mapped.bytes, status, error);
}

Status data_map(const Data *data, bool read, char **bytes, Error *error)
{
    *bytes = data->bytes;
    if (!data->device)
        return STATUS_OK;
    if (is_mappable(data))
        return data->device->backend->map(data->device->queue, data->buffer, (void **)bytes, error);
    TRY(host_allocate(data->size, (void **)bytes, error));
    Data copy = data_on_host(*bytes, data->size);
    return read ? data_copy(&copy, data, error) : STATUS_OK;
}

Status data_unmap(const Data *data, bool written, char *bytes, Status status, Error *error)
{
    Error ignored;
    Data copy = data_on_host(bytes, data->size);
    if (!data->device || !bytes)
        return status;
    if (is_mappable(data)) {
        Status unmapped = data->device->backend->unmap(data->device->queue, data->buffer, bytes,
                                                       status ? &ignored : error);
        return status ? status : unmapped;
    }
    if (written && status == STATUS_OK)
        status = takes_blocks(data) ? data_copy(data, &copy, error)
                                    : device_write(data->device, data->buffer, data->guard, bytes,
                                                   data->size, error);
    free(bytes);
    return status;
}
