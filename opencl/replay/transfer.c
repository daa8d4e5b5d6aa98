/* Transfers. OpenCL has a call for each pair of buffer, image and host, and others for SVM. */
#include "playback.h"

#include <stdlib.h>
#include <string.h>

/* One end of a box, as the calls take it. */
typedef struct {
    cl_mem memory;
    char *pointer; /* to the host's memory or to SVM, instead of that */
    bool is_image;
    size_t origin[AXES]; /* of an image in pixels; or else a byte's offset, and zeros */
    size_t row, slice;
} End;

static Status find_end(Playback *playback, const BoxEnd *place, char *host, End *end, Error *error)
{
    LiveMemory *live = &(LiveMemory){.svm = host};
    if (place->allocation)
        TRY(playback_memory(playback, place->allocation, &live, error));
    *end = (End){live->memory,
                 live->svm ? live->svm + place->offset : NULL,
                 is_image(place->allocation),
                 {place->offset},
                 place->pitch.row,
                 place->pitch.slice};
    if (place->allocation && end->is_image) {
        end->origin[0] = place->origin[0] / image_pixel_bytes(&place->allocation->image);
        end->origin[1] = place->origin[1];
        end->origin[2] = place->origin[2];
    }
    return STATUS_OK;
}

/* Between the host and a buffer or an image. These wait, since the host's bytes may not last. */
static Status upload(cl_command_queue commands, const End *to, const End *from,
                     const size_t *region, Error *error)
{
    if (to->is_image)
        TRY_OPENCL(clEnqueueWriteImage(commands, to->memory, CL_TRUE, to->origin, region, 0, 0,
                                       from->pointer, 0, NULL, NULL),
                   error);
    else if (region[1] * region[2] == 1)
        TRY_OPENCL(clEnqueueWriteBuffer(commands, to->memory, CL_TRUE, to->origin[0], region[0],
                                        from->pointer, 0, NULL, NULL),
                   error);
    else
        TRY_OPENCL(clEnqueueWriteBufferRect(commands, to->memory, CL_TRUE, to->origin,
                                            (size_t[AXES]){0}, region, to->row, to->slice,
                                            from->row, from->slice, from->pointer, 0, NULL, NULL),
                   error);
    return STATUS_OK;
}

static Status download(cl_command_queue commands, const End *to, const End *from,
                       const size_t *region, Error *error)
{
    if (from->is_image)
        TRY_OPENCL(clEnqueueReadImage(commands, from->memory, CL_TRUE, from->origin, region, 0, 0,
                                      to->pointer, 0, NULL, NULL),
                   error);
    else if (region[1] * region[2] == 1)
        TRY_OPENCL(clEnqueueReadBuffer(commands, from->memory, CL_TRUE, from->origin[0], region[0],
                                       to->pointer, 0, NULL, NULL),
                   error);
    else
        TRY_OPENCL(clEnqueueReadBufferRect(commands, from->memory, CL_TRUE, from->origin,
                                           (size_t[AXES]){0}, region, from->row, from->slice,
                                           to->row, to->slice, to->pointer, 0, NULL, NULL),
                   error);
    return STATUS_OK;
}

static Status copy(cl_command_queue commands, const End *to, const End *from, const size_t *region,
                   Error *error)
{
    if (to->is_image && from->is_image)
        TRY_OPENCL(clEnqueueCopyImage(commands, from->memory, to->memory, from->origin, to->origin,
                                      region, 0, NULL, NULL),
                   error);
    else if (to->is_image)
        TRY_OPENCL(clEnqueueCopyBufferToImage(commands, from->memory, to->memory, from->origin[0],
                                              to->origin, region, 0, NULL, NULL),
                   error);
    else if (from->is_image)
        TRY_OPENCL(clEnqueueCopyImageToBuffer(commands, from->memory, to->memory, from->origin,
                                              region, to->origin[0], 0, NULL, NULL),
                   error);
    else if (region[1] * region[2] == 1)
        TRY_OPENCL(clEnqueueCopyBuffer(commands, from->memory, to->memory, from->origin[0],
                                       to->origin[0], region[0], 0, NULL, NULL),
                   error);
    else
        TRY_OPENCL(clEnqueueCopyBufferRect(commands, from->memory, to->memory, from->origin,
                                           to->origin, region, from->row, from->slice, to->row,
                                           to->slice, 0, NULL, NULL),
                   error);
    return STATUS_OK;
}

static Status fill(Playback *playback, cl_command_queue commands, const End *to, const Box *box,
                   const size_t *region, const void *pattern, size_t size, Error *error)
{
    cl_uint colour[4] = {0};
    if (to->pointer)
        return opencl_status(playback->device->newer.svm_fill(commands, to->pointer, pattern, size,
                                                              box_bytes(box), 0, NULL, NULL),
                             "clEnqueueSVMMemFill", error);
    if (!to->is_image)
        return opencl_status(clEnqueueFillBuffer(commands, to->memory, pattern, size, to->origin[0],
                                                 box_bytes(box), 0, NULL, NULL),
                             "clEnqueueFillBuffer", error);
    memcpy(colour, pattern, size < sizeof colour ? size : sizeof colour);
    TRY_OPENCL(clEnqueueFillImage(commands, to->memory, colour, to->origin, region, 0, NULL, NULL),
               error);
    return STATUS_OK;
}

static Status move_box(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                       const Box *box, void *host, Error *error)
{
    End to, from;
    TRY(find_end(playback, &box->to, host, &to, error));
    TRY(find_end(playback, &box->from, host, &from, error));
    const Allocation *image = is_image(transfer->to) ? transfer->to : transfer->from;
    size_t region[AXES] = {box->width / (is_image(image) ? image_pixel_bytes(&image->image) : 1),
                           box->height, box->depth};
    if (transfer->direction == DIRECTION_FILL)
        return fill(playback, queue->commands, &to, box, region, host, transfer->pattern->size,
                    error);
    if (to.pointer && from.pointer)
        return opencl_status(playback->device->newer.svm_copy(
                                 queue->commands, transfer->direction != DIRECTION_COPY, to.pointer,
                                 from.pointer, box_bytes(box), 0, NULL, NULL),
                             "clEnqueueSVMMemcpy", error);
    return (to.pointer     ? download
            : from.pointer ? upload
                           : copy)(queue->commands, &to, &from, region, error);
}

static bool is_svm(const Allocation *allocation)
{
    return allocation && allocation->kind == ALLOCATION_SVM;
}

static Status move_boxes(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                         void *host, Error *error)
{
    /* Only the calls for buffers take pitches. */
    bool packed = transfer->direction == DIRECTION_FILL || is_image(transfer->to) ||
                  is_image(transfer->from) || is_svm(transfer->to) || is_svm(transfer->from);
    for (Box box = {0}; box_next(transfer, packed, &box);)
        TRY(move_box(playback, queue, transfer, &box, host, error));
    return STATUS_OK;
}

/* No call copies between coarse-grained SVM and a buffer or an image. NVIDIA's driver refuses some
 * copies of a layered 1D image, and Rusticl's gets them wrong. */
static bool can_copy(const RecordedTransfer *transfer)
{
    return is_svm(transfer->to) == is_svm(transfer->from) && !has_rows_as_layers(transfer->to) &&
           !has_rows_as_layers(transfer->from);
}

static Status copy_through_host(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                                Error *error)
{
    RecordedTransfer down = *transfer, up = *transfer;
    down.direction = DIRECTION_DOWNLOAD;
    up.direction = DIRECTION_UPLOAD;
    down.to = up.from = NULL;
    void *bytes = malloc(transfer->size);
    if (!bytes)
        return out_of_memory(error);
    Status status = move_boxes(playback, queue, &down, bytes, error);
    if (status == STATUS_OK)
        status = move_boxes(playback, queue, &up, bytes, error);
    free(bytes);
    return status;
}

Status playback_transfer(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                         void *host, Error *error)
{
    TRY(box_check(transfer, error));
    if (transfer->direction == DIRECTION_COPY && !can_copy(transfer))
        return copy_through_host(playback, queue, transfer, error);
    return move_boxes(playback, queue, transfer, host, error);
}
