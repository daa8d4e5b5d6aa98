/* Transfers of buffers. Each has a call of its own. */
#include "capture.h"

Location place_in(const void *buffer, size_t offset)
{
    Location place = find_memory(buffer).place;
    return (Location){place.allocation, place.offset + offset};
}

void transfer_before(Capture *capture, const CapturedTransfer *transfer)
{
    bool copies = transfer->direction == DIRECTION_COPY;
    uint64_t to_size = transfer_extent(transfer, transfer->rows.to);
    uint64_t from_size = transfer_extent(transfer, transfer->rows.from);
    uint8_t flags = note_use((Use){transfer->to, to_size, .writes = true}, !copies);
    capture->record.flags |= copies ? flags : 0;
    note_use((Use){transfer->from, from_size, .writes = false}, !copies);
    capture_reach(capture, transfer->to.allocation);
    capture_reach(capture, transfer->from.allocation);
}

cl_int write_transfer(Enqueue *enqueue, CapturedTransfer transfer, cl_int code)
{
    if (!enqueue_end(enqueue, code))
        return code;
    if (transfer.direction == DIRECTION_DOWNLOAD && transfer.size == transfer.from.allocation.size)
        note_read_whole(transfer.from.allocation);
    transfer.pinned |= transfer.host && is_pinned(transfer.host);
    enqueue_written(enqueue, capture_transfer(&enqueue->capture, &transfer));
    return code;
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr, WAITS)
{
    CapturedTransfer upload = {DIRECTION_UPLOAD, place_in(buffer, offset), .size = size,
                               .host = ptr};
    return TRANSFER(upload, blocks(blocking_write), clEnqueueWriteBuffer, buffer, blocking_write,
                    offset, size, ptr);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, WAITS)
{
    CapturedTransfer download = {DIRECTION_DOWNLOAD, .from = place_in(buffer, offset), .size = size,
                                 .host = ptr};
    return TRANSFER(download, blocks(blocking_read), clEnqueueReadBuffer, buffer, blocking_read,
                    offset, size, ptr);
}

CapturedTransfer buffer_copy(cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                             size_t size)
{
    return (CapturedTransfer){DIRECTION_COPY, place_in(to, to_offset), place_in(from, from_offset),
                              .size = size};
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size, WAITS)
{
    return TRANSFER(buffer_copy(src_buffer, dst_buffer, src_offset, dst_offset, size), 0,
                    clEnqueueCopyBuffer, src_buffer, dst_buffer, src_offset, dst_offset, size);
}

CapturedTransfer pattern_fill(Location to, const void *pattern, size_t pattern_size, size_t size)
{
    return (CapturedTransfer){DIRECTION_FILL, to, .size = size, .pattern = pattern,
                              .pattern_size = pattern_size};
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, WAITS)
{
    return TRANSFER(pattern_fill(place_in(buffer, offset), pattern, pattern_size, size), 0,
                    clEnqueueFillBuffer, buffer, pattern, pattern_size, offset, size);
}

Pitch pitch_of(Box box, size_t row_pitch, size_t slice_pitch)
{
    uint64_t row = row_pitch ? row_pitch : box.width;
    return (Pitch){row, slice_pitch ? slice_pitch : row * box.height};
}

uint64_t offset_of(const size_t *origin, uint64_t pixel_bytes, Pitch pitch)
{
    return origin ? origin[0] * pixel_bytes + origin[1] * pitch.row + origin[2] * pitch.slice : 0;
}

CapturedTransfer box_transfer(Direction direction, Corner to, Corner from, Box box)
{
    return (CapturedTransfer){direction,
                              to.place,
                              from.place,
                              .size = box.width * box.height * box.depth,
                              .host = to.host ? to.host : from.host,
                              .rows = {box.width, box.height, to.pitch, from.pitch}};
}

static Box box_of(const size_t *region)
{
    return region ? (Box){region[0], region[1], region[2]} : (Box){0};
}

static Corner corner_in(cl_mem buffer, const size_t *origin, Box box, Pitch given)
{
    Pitch pitch = pitch_of(box, given.row, given.slice);
    return (Corner){place_in(buffer, offset_of(origin, 1, pitch)), .pitch = pitch};
}

static Corner corner_at(const char *host, const size_t *origin, Box box, Pitch given)
{
    Pitch pitch = pitch_of(box, given.row, given.slice);
    return (Corner){.host = host ? host + offset_of(origin, 1, pitch) : NULL, .pitch = pitch};
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                WAITS)
{
    Box box = box_of(region);
    Corner to =
        corner_in(buffer, buffer_origin, box, (Pitch){buffer_row_pitch, buffer_slice_pitch});
    Corner from = corner_at(ptr, host_origin, box, (Pitch){host_row_pitch, host_slice_pitch});
    return TRANSFER(box_transfer(DIRECTION_UPLOAD, to, from, box), blocks(blocking_write),
                    clEnqueueWriteBufferRect, buffer, blocking_write, buffer_origin, host_origin,
                    region, buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch,
                    ptr);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, WAITS)
{
    Box box = box_of(region);
    Corner to = corner_at(ptr, host_origin, box, (Pitch){host_row_pitch, host_slice_pitch});
    Corner from =
        corner_in(buffer, buffer_origin, box, (Pitch){buffer_row_pitch, buffer_slice_pitch});
    return TRANSFER(box_transfer(DIRECTION_DOWNLOAD, to, from, box), blocks(blocking_read),
                    clEnqueueReadBufferRect, buffer, blocking_read, buffer_origin, host_origin,
                    region, buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch,
                    ptr);
}

CapturedTransfer rectangle_copy(cl_mem from, cl_mem to, const size_t *from_origin,
                                const size_t *to_origin, const size_t *region, Pitch from_pitch,
                                Pitch to_pitch)
{
    Box box = box_of(region);
    return box_transfer(DIRECTION_COPY, corner_in(to, to_origin, box, to_pitch),
                        corner_in(from, from_origin, box, from_pitch), box);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch, WAITS)
{
    Pitch from = {src_row_pitch, src_slice_pitch}, to = {dst_row_pitch, dst_slice_pitch};
    return TRANSFER(
        rectangle_copy(src_buffer, dst_buffer, src_origin, dst_origin, region, from, to), 0,
        clEnqueueCopyBufferRect, src_buffer, dst_buffer, src_origin, dst_origin, region,
        src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch);
}
