#include "data/hash_log.h"

#include <stdlib.h>

enum { LEAST_WORDS_FOR_ITEM = 4 };

Status hasher_prepare(HashLog *log, const Data *data, Hasher *hasher, Error *error)
{
    OpenDevice *device = log->device;
    uint64_t size = data->size;
    Launch launch = streaming_launch(device, size / sizeof size / LEAST_WORDS_FOR_ITEM + 1);
    if (launch.extent.axis[0] > HASH_LOG_ROWS)
        launch.extent.axis[0] = HASH_LOG_ROWS;
    Argument arguments[] = {argument_buffer(0), argument_buffer(1), argument_buffer(2),
                            argument_value(&size, sizeof size)};
    KernelCall call = {"log_hash", launch, arguments, .argument_count = COUNT_OF(arguments)};
    *hasher = (Hasher){device->backend, .groups = launch.extent.axis[0]};
    return device_kernel_of(device, device->pass_program, call,
                            (Buffer *[]){data->buffer, log->rows, log->cursors}, &hasher->job,
                            error);
}

void hasher_release(Hasher *hasher)
{
    if (hasher->job)
        hasher->backend->release(hasher->job);
    *hasher = (Hasher){0};
}

Status hash_log_enqueue(HashLog *log, const Hasher *hasher, uint64_t *hash, Error *error)
{
    TRY(hasher->backend->enqueue(hasher->job, log->device->queue, error));
    log->pending[log->count].hash = hash;
    log->pending[log->count++].groups = hasher->groups;
    return STATUS_OK;
}

static Status rewind_rows(HashLog *log, size_t row_count, Error *error)
{
    static const uint32_t ZEROS[HASH_LOG_ROWS];
    return device_write(log->device, log->cursors, 0, ZEROS, row_count * sizeof *ZEROS, error);
}

/* A row that is shorter than it should be still holds older hashes, which must not pass for new. */
static Status add_up(HashLog *log, const uint64_t *rows, size_t row_count, Error *error)
{
    uint32_t written[HASH_LOG_ROWS], used[HASH_LOG_ROWS] = {0};
    TRY(device_read(log->device, log->cursors, 0, written, row_count * sizeof *written, error));
    for (size_t i = 0; i < log->count; i++) {
        uint64_t hash = 0;
        for (size_t row = 0; row < log->pending[i].groups; row++)
            hash += rows[(size_t)used[row]++ * HASH_LOG_ROWS + row];
        *log->pending[i].hash = hash;
    }
    if (memcmp(written, used, row_count * sizeof *written) != 0)
        return FAIL(error, STATUS_FAILED,
                    "the device left out some of a buffer that it was to hash; set "
                    "TWINBENCH_DATA=host");
    return rewind_rows(log, row_count, error);
}

Status hash_log_collect(HashLog *log, Error *error)
{
    size_t row_count = 1, length = log->count * HASH_LOG_ROWS;
    if (!log->count)
        return STATUS_OK;
    for (size_t i = 0; i < log->count; i++)
        row_count = log->pending[i].groups > row_count ? log->pending[i].groups : row_count;
    uint64_t *rows = reallocate(NULL, length, sizeof *rows);
    Status status = device_read(log->device, log->rows, 0, rows, length * sizeof *rows, error);
    if (status == STATUS_OK)
        status = add_up(log, rows, row_count, error);
    log->count = 0;
    free(rows);
    return status;
}

/* The size takes several groups, and ends inside a word. */
static Status prove(HashLog *log, Data *data, Hasher *hasher, Error *error)
{
    char bytes[20003];
    uint64_t expected, hashes[2];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)random_bits(2, i);
    Data host = data_on_host(bytes, sizeof bytes);
    TRY(data_hash(&host, &expected, error));
    TRY(data_create(log->device, host.size, data, error));
    TRY(data_copy(data, &host, error));
    TRY(hasher_prepare(log, data, hasher, error));
    for (size_t i = 0; i < COUNT_OF(hashes); i++)
        TRY(hash_log_enqueue(log, hasher, &hashes[i], error));
    TRY(hash_log_collect(log, error));
    return hashes[0] == expected && hashes[1] == expected
               ? STATUS_OK
               : FAIL(error, STATUS_CHECK, "the device's hashes are not the host's");
}

Status hash_log_open(HashLog *log, OpenDevice *device, Error *error)
{
    const Backend *backend = device->backend;
    *log = (HashLog){.device = device};
    TRY(backend->create(device->handle, MEMORY_DEVICE,
                        (Extent){.bytes = sizeof(uint64_t) * HASH_LOG_ROWS * HASH_LOG_LENGTH},
                        &log->rows, error));
    TRY(backend->create(device->handle, MEMORY_DEVICE,
                        (Extent){.bytes = sizeof(uint32_t) * HASH_LOG_ROWS}, &log->cursors, error));
    TRY(rewind_rows(log, HASH_LOG_ROWS, error));
    Data data = {0};
    Hasher hasher = {0};
    Status status = prove(log, &data, &hasher, error);
    log->count = 0;
    hasher_release(&hasher);
    data_release(&data);
    return status;
}

void hash_log_close(HashLog *log)
{
    if (log->rows)
        log->device->backend->destroy(log->rows);
    if (log->cursors)
        log->device->backend->destroy(log->cursors);
    log->rows = log->cursors = NULL;
}
