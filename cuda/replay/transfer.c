/* Transfers. CUDA has calls for contiguous bytes, and one that takes any pair of memory, array and
 * host. From pageable memory, a call returns once it has read or written the host's bytes. */
#include "playback.h"

#include <stdlib.h>
#include <string.h>

/* One end of a box, as the calls take it. */
typedef struct {
    CUmemorytype type;
    char *host;
    CUdeviceptr address;
    CUarray array;
    size_t origin[AXES]; /* in an array, with its first axis in bytes */
    size_t row, rows;    /* the pitch of a row, and the rows from one slice to the next */
} End;

static Status find_end(Playback *playback, const BoxEnd *place, char *host, End *end, Error *error)
{
    LiveMemory *live;
    *end = (End){CU_MEMORYTYPE_HOST, .row = place->pitch.row};
    end->rows = end->row ? place->pitch.slice / end->row : 0;
    if (!place->allocation) {
        end->host = host + place->offset;
        return STATUS_OK;
    }
    TRY(playback_memory(playback, place->allocation, &live, error));
    if (!live->array) {
        end->type = CU_MEMORYTYPE_DEVICE;
        end->address = live->address + place->offset;
        return STATUS_OK;
    }
    /* To CUDA, the layers of a 1D array are slices of one row each. */
    bool is_swapped = has_rows_as_layers(place->allocation);
    *end = (End){CU_MEMORYTYPE_ARRAY, .array = live->array,
                 .origin = {place->origin[0], place->origin[is_swapped ? 2 : 1],
                            place->origin[is_swapped ? 1 : 2]}};
    return STATUS_OK;
}

static Status copy_rows(CUstream stream, const End *to, const End *from, const Box *box,
                        Error *error)
{
    CUDA_MEMCPY3D copy = {.srcXInBytes = from->origin[0],
                          .srcY = from->origin[1],
                          .srcZ = from->origin[2],
                          .srcMemoryType = from->type,
                          .srcHost = from->host,
                          .srcDevice = from->address,
                          .srcArray = from->array,
                          .srcPitch = from->row,
                          .srcHeight = from->rows,
                          .dstXInBytes = to->origin[0],
                          .dstY = to->origin[1],
                          .dstZ = to->origin[2],
                          .dstMemoryType = to->type,
                          .dstHost = to->host,
                          .dstDevice = to->address,
                          .dstArray = to->array,
                          .dstPitch = to->row,
                          .dstHeight = to->rows,
                          .WidthInBytes = box->width,
                          .Height = box->height,
                          .Depth = box->depth};
    TRY_DRIVER(cuMemcpy3DAsync(&copy, stream), error);
    return STATUS_OK;
}

static Status copy_bytes(CUstream stream, const End *to, const End *from, size_t size, Error *error)
{
    if (from->host)
        TRY_DRIVER(cuMemcpyHtoDAsync(to->address, from->host, size, stream), error);
    else if (to->host)
        TRY_DRIVER(cuMemcpyDtoHAsync(to->host, from->address, size, stream), error);
    else
        TRY_DRIVER(cuMemcpyDtoDAsync(to->address, from->address, size, stream), error);
    return STATUS_OK;
}

static Status fill_rows(CUstream stream, CUdeviceptr to, size_t pitch, const Box *box,
                        uint32_t value, size_t size, Error *error)
{
    size_t count = box->width / size;
    if (box->height == 1 && size == 1)
        TRY_DRIVER(cuMemsetD8Async(to, (uint8_t)value, count, stream), error);
    else if (box->height == 1 && size == 2)
        TRY_DRIVER(cuMemsetD16Async(to, (uint16_t)value, count, stream), error);
    else if (box->height == 1)
        TRY_DRIVER(cuMemsetD32Async(to, value, count, stream), error);
    else if (size == 1)
        TRY_DRIVER(cuMemsetD2D8Async(to, pitch, (uint8_t)value, count, box->height, stream), error);
    else if (size == 2)
        TRY_DRIVER(cuMemsetD2D16Async(to, pitch, (uint16_t)value, count, box->height, stream),
                   error);
    else
        TRY_DRIVER(cuMemsetD2D32Async(to, pitch, value, count, box->height, stream), error);
    return STATUS_OK;
}

static Status move_box(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                       const Box *box, void *host, Error *error)
{
    End to, from;
    TRY(find_end(playback, &box->to, host, &to, error));
    if (transfer->direction == DIRECTION_FILL) {
        uint32_t value = 0;
        memcpy(&value, host, transfer->pattern->size);
        for (size_t slice = 0; slice < box->depth; slice++)
            TRY(fill_rows(queue->stream, to.address + slice * box->to.pitch.slice, to.row, box,
                          value, transfer->pattern->size, error));
        return STATUS_OK;
    }
    TRY(find_end(playback, &box->from, host, &from, error));
    if (!to.array && !from.array && box->height * box->depth == 1)
        return copy_bytes(queue->stream, &to, &from, box->width, error);
    return copy_rows(queue->stream, &to, &from, box, error);
}

static Status move_boxes(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                         void *host, Error *error)
{
    for (Box box = {0}; box_next(transfer, false, &box);)
        TRY(move_box(playback, queue, transfer, &box, host, error));
    bool is_upload = transfer->direction == DIRECTION_UPLOAD;
    if (transfer->direction == DIRECTION_DOWNLOAD || (is_upload && playback->reads_host_late))
        return cuda_wait(queue, error);
    return STATUS_OK;
}

/* No call fills an array, or takes a longer pattern or one that is not aligned. */
static bool can_fill(const RecordedTransfer *transfer)
{
    uint64_t size = transfer->pattern->size, start = transfer->to->address + transfer->to_offset;
    const TransferRows *rows = &transfer->rows;
    return !is_image(transfer->to) && (size == 1 || size == 2 || size == 4) &&
           (start | transfer->size | rows->width | rows->to.row | rows->to.slice) % size == 0;
}

static Status fill_through_host(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                                const char *pattern, Error *error)
{
    RecordedTransfer up = *transfer;
    up.direction = DIRECTION_UPLOAD;
    char *bytes = malloc(transfer->size);
    if (!bytes)
        return out_of_memory(error);
    for (size_t i = 0; i < transfer->size; i++)
        bytes[i] = pattern[i % transfer->pattern->size];
    Status status = move_boxes(playback, queue, &up, bytes, error);
    free(bytes);
    return status;
}

Status playback_transfer(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                         void *host, Error *error)
{
    TRY(box_check(transfer, error));
    cuda_select(playback->device);
    if (transfer->direction == DIRECTION_FILL && transfer->size && !can_fill(transfer))
        return fill_through_host(playback, queue, transfer, host, error);
    return move_boxes(playback, queue, transfer, host, error);
}
