/* Mapping to read is a download, and unmapping after a map for writing is an upload. */
#include "capture.h"

#include <stdlib.h>

typedef struct Mapping {
    struct Mapping *next;
    const void *handle;
    CapturedTransfer upload; /* which unmapping makes */
    uint32_t download;       /* the map's event, if it is a download */
    bool is_for_writing;
    bool host_keeps_it; /* the host's memory stays after the unmapping */
    bool is_shared;     /* a command has reached it while it was mapped */
} Mapping;

/* Under the lock. The tables are sets of allocations. */
static Mapping *mappings;
static Table written; /* by the host, or reached by any kernel or copy */
static Table unread;  /* the device may have written them since they were last read whole */

bool is_pinned(const void *host)
{
    HOLD_LOCK();
    const Mapping *at = mappings;
    while (at &&
           !(at->upload.pinned && (uintptr_t)host - (uintptr_t)at->upload.host < at->upload.size))
        at = at->next;
    return at != NULL;
}

static uint64_t device_extent(const Mapping *mapping)
{
    return transfer_extent(&mapping->upload, mapping->upload.rows.to);
}

static uint64_t host_extent(const Mapping *mapping)
{
    return transfer_extent(&mapping->upload, mapping->upload.rows.from);
}

static bool overlaps(const Mapping *mapping, Use use)
{
    Location place = mapping->upload.to;
    return place.allocation.number == use.place.allocation.number &&
           place.offset < use.place.offset + use.size &&
           use.place.offset < place.offset + device_extent(mapping);
}

/* An allocation has one window, so the host's memory is followed through one mapping at a time. */
static void share(Mapping *mapping)
{
    const CapturedTransfer *upload = &mapping->upload;
    bool is_first = true, is_same = false;
    for (const Mapping *at = mappings; at; at = at->next)
        if (at->is_shared && at->upload.to.allocation.number == upload->to.allocation.number) {
            is_first = false;
            is_same |= at->upload.host == upload->host && at->upload.size == upload->size;
        }
    if ((!is_first && !is_same) || device_extent(mapping) != upload->size ||
        host_extent(mapping) != upload->size) {
        capture_unfollowed("a command on memory that is still mapped in several parts");
        return;
    }
    mapping->is_shared = true;
    capture_share(upload->to, upload->size, upload->host, !mapping->is_for_writing);
}

static bool is_mapped(Use use)
{
    HOLD_LOCK();
    const Mapping *at = mappings;
    while (at && !overlaps(at, use))
        at = at->next;
    return at != NULL;
}

uint8_t note_use(Use use, bool by_host)
{
    CapturedAllocation allocation = use.place.allocation;
    if (!allocation.number)
        return 0;
    if (use.writes || !by_host)
        capture_mark(&written, allocation.number, true);
    if (use.writes && !by_host)
        capture_mark(&unread, allocation.number, true);
    if (!is_mapped(use))
        return 0;
    HOLD_MEMORY_LOCK();
    HOLD_LOCK();
    /* Where both sides only read, nothing needs to be shared. */
    for (Mapping *at = mappings; at && !(allocation.flags & ALLOCATION_SHARED); at = at->next)
        if (!at->is_shared && overlaps(at, use) && (use.writes || at->is_for_writing))
            share(at);
    return use.writes ? EVENT_MAPPED : 0;
}

void note_read_whole(CapturedAllocation allocation)
{
    capture_mark(&unread, allocation.number, false);
}

/* A map for writing shows the host what the device wrote too, unless it invalidates that. A kernel
 * may have reached SVM through a pointer that we did not see. */
static bool shows_results(CapturedAllocation allocation, cl_map_flags flags)
{
    if (flags & CL_MAP_READ || !flags)
        return allocation.kind == ALLOCATION_SVM || !allocation.number ||
               capture_is_marked(&written, allocation.number);
    return !(flags & CL_MAP_WRITE_INVALIDATE_REGION) &&
           capture_is_marked(&unread, allocation.number);
}

cl_int write_map(Enqueue *enqueue, cl_int code, const void *handle, cl_map_flags flags,
                 CapturedTransfer download)
{
    if (code != CL_SUCCESS || !recording())
        return write_mark(enqueue, code);
    KnownMemory memory = find_memory(handle);
    Mapping *mapping = reallocate(NULL, 1, sizeof *mapping);
    *mapping = (Mapping){.handle = handle,
                         .upload = {DIRECTION_UPLOAD, download.from, .size = download.size,
                                    .host = download.host, .pinned = memory.pinned,
                                    .rows = {download.rows.width, download.rows.height,
                                             download.rows.from, download.rows.to}},
                         .is_for_writing = flags != CL_MAP_READ,
                         .host_keeps_it = !handle || memory.host};
    download.pinned = memory.pinned;
    if (shows_results(download.from.allocation, flags)) {
        write_transfer(enqueue, download, code);
        mapping->download = enqueue->number;
    } else {
        write_mark(enqueue, code);
    }
    HOLD_LOCK();
    mapping->next = mappings;
    mappings = mapping;
    return code;
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size, WAITS,
                         cl_int *errcode_ret)
{
    Location from = place_in(buffer, offset);
    Enqueue enqueue = enqueue_begin(EVENT_TRANSFER, blocks(blocking_map) | EVENT_MAPPED,
                                    command_queue, THEIR_WAITS);
    capture_reach(&enqueue.capture, from.allocation);
    cl_int own_code = CL_SUCCESS, *code = errcode_ret ? errcode_ret : &own_code;
    void *host = driver()->clEnqueueMapBuffer(command_queue, buffer, blocking_map, map_flags,
                                              offset, size, OUR_WAITS, code);
    note_refusal(__func__, *code);
    if (host)
        write_map(&enqueue, CL_SUCCESS, buffer, map_flags,
                  (CapturedTransfer){DIRECTION_DOWNLOAD, .from = from, .size = size, .host = host});
    return host;
}

/* Removes it from the list, and stops reading its memory unless another mapping has that too. */
static Mapping end_mapping(Mapping **at)
{
    Mapping mapping = **at;
    free(*at);
    *at = mapping.next;
    bool has_twin = false, is_still_shared = false;
    for (const Mapping *other = mappings; other; other = other->next)
        if (other->upload.host == mapping.upload.host) {
            has_twin = true;
            is_still_shared |= other->is_shared;
        }
    if (mapping.is_shared && !is_still_shared)
        capture_unshare(mapping.upload.to.allocation);
    if (!mapping.host_keeps_it && !has_twin)
        capture_host_gone(mapping.upload.host, host_extent(&mapping));
    return mapping;
}

void forget_mappings(CapturedAllocation allocation)
{
    if (!is_mapped((Use){{allocation, 0}, .size = allocation.size}))
        return;
    HOLD_MEMORY_LOCK();
    HOLD_LOCK();
    for (Mapping **at = &mappings; *at;)
        if ((*at)->upload.to.allocation.number == allocation.number)
            end_mapping(at);
        else
            at = &(*at)->next;
}

/* Zeros if there is none. */
static Mapping take_mapping(const void *handle, const void *host)
{
    HOLD_MEMORY_LOCK();
    HOLD_LOCK();
    Mapping **at = &mappings;
    while (*at && ((*at)->handle != handle || (*at)->upload.host != host))
        at = &(*at)->next;
    return *at ? end_mapping(at) : (Mapping){0};
}

/* The host has written nothing to a mapping whose download it never waited for. */
static cl_int unmap(cl_command_queue queue, cl_mem memory, void *host, bool is_svm, WAITS)
{
    Mapping mapping = recording() ? take_mapping(memory, host) : (Mapping){0};
    bool uploads = mapping.is_for_writing && capture_has_ended(mapping.download);
    if (uploads) {
        mapping.upload.content = capture_transfer_data(&mapping.upload);
        mapping.upload.host = NULL;
        capture_mark(&written, mapping.upload.to.allocation.number, true);
    }
    Enqueue enqueue =
        enqueue_begin(uploads ? EVENT_TRANSFER : EVENT_MARK, EVENT_MAPPED, queue, THEIR_WAITS);
    cl_int code = is_svm ? driver()->clEnqueueSVMUnmap(queue, host, OUR_WAITS)
                         : driver()->clEnqueueUnmapMemObject(queue, memory, host, OUR_WAITS);
    return uploads ? write_transfer(&enqueue, mapping.upload, code) : write_mark(&enqueue, code);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               WAITS)
{
    return unmap(command_queue, memobj, mapped_ptr, false, THEIR_WAITS);
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void *svm_ptr, WAITS)
{
    return unmap(command_queue, NULL, svm_ptr, true, THEIR_WAITS);
}
