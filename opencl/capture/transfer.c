/* Transfers. Each has a call of its own, and mapping is one too. */
#include "capture.h"

#include <stdlib.h>

typedef struct Mapping {
    struct Mapping *next;
    cl_mem buffer;
    CapturedTransfer upload; /* which unmapping makes, if it was mapped to be written */
    bool written;
} Mapping;

static Mapping *mappings;
static Table unread; /* allocations that the device may have written since their last download */

bool is_pinned(const void *host)
{
    HOLD_LOCK();
    const Mapping *at = mappings;
    while (at &&
           !(at->upload.pinned && (uintptr_t)host - (uintptr_t)at->upload.host < at->upload.size))
        at = at->next;
    return at != NULL;
}

uint8_t note_device_write(Location place, uint64_t size)
{
    bool mapped = false;
    HOLD_LOCK();
    capture_mark(&unread, place.allocation.number, true);
    for (const Mapping *at = mappings; at && place.allocation.number; at = at->next)
        mapped |= at->upload.to.allocation.number == place.allocation.number &&
                  at->upload.to.offset < place.offset + size &&
                  place.offset < at->upload.to.offset + at->upload.size;
    return mapped ? EVENT_MAPPED : 0;
}

static Location place_in(cl_mem buffer, size_t offset)
{
    Location place = find_memory(buffer).place;
    return (Location){place.allocation, place.offset + offset};
}

static cl_int write_transfer(Enqueue enqueue, CapturedTransfer transfer)
{
    if (enqueue.code != CL_SUCCESS || !recording())
        return enqueue.code;
    if (transfer.direction == DIRECTION_COPY)
        enqueue.capture.record.flags |= note_device_write(transfer.to, transfer.size);
    if (transfer.direction == DIRECTION_DOWNLOAD && transfer.size == transfer.from.allocation.size)
        capture_mark(&unread, transfer.from.allocation.number, false);
    transfer.pinned |= transfer.host && is_pinned(transfer.host);
    capture_transfer(&enqueue.capture, &transfer);
    return CL_SUCCESS;
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr, WAITS)
{
    return write_transfer(
        ENQUEUE(blocks(blocking_write), clEnqueueWriteBuffer, buffer, blocking_write, offset, size,
                ptr),
        (CapturedTransfer){DIRECTION_UPLOAD, place_in(buffer, offset), .size = size, .host = ptr});
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, WAITS)
{
    Location from = place_in(buffer, offset);
    return write_transfer(
        ENQUEUE(blocks(blocking_read), clEnqueueReadBuffer, buffer, blocking_read, offset, size,
                ptr),
        (CapturedTransfer){DIRECTION_DOWNLOAD, .from = from, .size = size, .host = ptr});
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size, WAITS)
{
    Location to = place_in(dst_buffer, dst_offset), from = place_in(src_buffer, src_offset);
    return write_transfer(
        ENQUEUE(0, clEnqueueCopyBuffer, src_buffer, dst_buffer, src_offset, dst_offset, size),
        (CapturedTransfer){DIRECTION_COPY, to, from, .size = size});
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, WAITS)
{
    return write_transfer(
        ENQUEUE(0, clEnqueueFillBuffer, buffer, pattern, pattern_size, offset, size),
        (CapturedTransfer){DIRECTION_FILL, place_in(buffer, offset), .size = size});
}

typedef struct {
    uint64_t width, height, row_pitch, slice_pitch;
} HostRows;

/* A pitch of 0 means that the rows or slices are packed. */
static HostRows rows_of(const size_t *region, size_t row_pitch, size_t slice_pitch)
{
    size_t row = row_pitch ? row_pitch : region[0];
    return (HostRows){region[0], region[1], row, slice_pitch ? slice_pitch : row * region[1]};
}

static size_t corner_of(const size_t *origin, HostRows rows)
{
    return origin[0] + origin[1] * rows.row_pitch + origin[2] * rows.slice_pitch;
}

static Location corner_in(cl_mem buffer, const size_t *origin, const size_t *region,
                          size_t row_pitch, size_t slice_pitch)
{
    return place_in(buffer, corner_of(origin, rows_of(region, row_pitch, slice_pitch)));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                WAITS)
{
    Enqueue done = ENQUEUE(blocks(blocking_write) | EVENT_STRIDED, clEnqueueWriteBufferRect, buffer,
                           blocking_write, buffer_origin, host_origin, region, buffer_row_pitch,
                           buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr);
    if (done.code != CL_SUCCESS)
        return done.code;
    Location to = corner_in(buffer, buffer_origin, region, buffer_row_pitch, buffer_slice_pitch);
    return write_transfer(done, (CapturedTransfer){DIRECTION_UPLOAD, .to = to,
                                                   .size = region[0] * region[1] * region[2],
                                                   .host = ptr});
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, WAITS)
{
    Enqueue done = ENQUEUE(blocks(blocking_read) | EVENT_STRIDED, clEnqueueReadBufferRect, buffer,
                           blocking_read, buffer_origin, host_origin, region, buffer_row_pitch,
                           buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr);
    if (done.code != CL_SUCCESS)
        return done.code;
    Location from = corner_in(buffer, buffer_origin, region, buffer_row_pitch, buffer_slice_pitch);
    HostRows rows = rows_of(region, host_row_pitch, host_slice_pitch);
    return write_transfer(
        done, (CapturedTransfer){DIRECTION_DOWNLOAD, .from = from,
                                 .size = region[0] * region[1] * region[2],
                                 .host = (char *)ptr + corner_of(host_origin, rows), .rows = {rows.width, rows.height, .to = {rows.row_pitch, rows.slice_pitch}}});
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch, WAITS)
{
    Enqueue done =
        ENQUEUE(EVENT_STRIDED, clEnqueueCopyBufferRect, src_buffer, dst_buffer, src_origin,
                dst_origin, region, src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch);
    if (done.code != CL_SUCCESS)
        return done.code;
    Location to = corner_in(dst_buffer, dst_origin, region, dst_row_pitch, dst_slice_pitch);
    Location from = corner_in(src_buffer, src_origin, region, src_row_pitch, src_slice_pitch);
    return write_transfer(done, (CapturedTransfer){DIRECTION_COPY, to, from,
                                                   .size = region[0] * region[1] * region[2]});
}

static void add_mapping(cl_mem buffer, size_t offset, size_t size, void *host, bool written)
{
    Mapping *mapping = reallocate(NULL, 1, sizeof *mapping);
    CapturedTransfer upload = {DIRECTION_UPLOAD, .to = place_in(buffer, offset), .size = size,
                               .host = host, .pinned = find_memory(buffer).pinned};
    HOLD_LOCK();
    *mapping = (Mapping){mappings, buffer, upload, written};
    mappings = mapping;
}

/* Removes it from the list. An image's mapping is not there, and gives zeros. */
static Mapping take_mapping(cl_mem buffer, const void *host)
{
    HOLD_LOCK();
    Mapping **at = &mappings;
    while (*at && ((*at)->buffer != buffer || (*at)->upload.host != host))
        at = &(*at)->next;
    Mapping *found = *at, mapping = found ? *found : (Mapping){0};
    *at = mapping.next;
    free(found);
    return mapping;
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size, WAITS,
                         cl_int *errcode_ret)
{
    Enqueue enqueue = enqueue_begin(EVENT_TRANSFER, blocks(blocking_map) | EVENT_MAPPED,
                                    command_queue, THEIR_WAITS);
    void *host = driver()->clEnqueueMapBuffer(command_queue, buffer, blocking_map, map_flags,
                                              offset, size, OUR_WAITS, errcode_ret);
    if (!host || !recording())
        return host;
    enqueue_end(&enqueue, CL_SUCCESS);
    add_mapping(buffer, offset, size, host, map_flags != CL_MAP_READ);
    /* A map for writing shows the host what the device wrote too, unless it invalidates that. */
    Location from = place_in(buffer, offset);
    bool has_results = capture_is_marked(&unread, from.allocation.number);
    if (map_flags & CL_MAP_READ || (has_results && !(map_flags & CL_MAP_WRITE_INVALIDATE_REGION)))
        write_transfer(enqueue, (CapturedTransfer){DIRECTION_DOWNLOAD, .from = from, .size = size,
                                                   .host = host});
    else
        write_other(enqueue);
    return host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               WAITS)
{
    Mapping mapping = take_mapping(memobj, mapped_ptr);
    if (!mapping.written)
        return driver()->clEnqueueUnmapMemObject(command_queue, memobj, mapped_ptr, THEIR_WAITS);
    mapping.upload.content = capture_transfer_data(&mapping.upload);
    mapping.upload.host = NULL;
    return write_transfer(ENQUEUE(EVENT_MAPPED, clEnqueueUnmapMemObject, memobj, mapped_ptr),
                          mapping.upload);
}
