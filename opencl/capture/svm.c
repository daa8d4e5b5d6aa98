/* Shared virtual memory. It has addresses and no handles, as CUDA's memory has. A coarse-grained
 * block is mapped as a buffer is, and the host reaches a fine-grained one with no call. */
#include "capture.h"

#include <stdlib.h>

static Ranges blocks_by_address; /* each item is a CapturedAllocation */

KnownMemory find_svm(const void *address)
{
    HOLD_LOCK();
    const CapturedAllocation *block = ranges_find(&blocks_by_address, (uintptr_t)address);
    if (!block)
        return (KnownMemory){0};
    uint64_t offset = (uintptr_t)address - block->address;
    return (KnownMemory){{*block, offset}, block->size - offset, .references = 1};
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    void *address = driver()->clSVMAlloc(context, flags, size, alignment);
    capture_end(&capture);
    if (!address || !recording())
        return address;
    bool is_fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER;
    CapturedAllocation *block = reallocate(NULL, 1, sizeof *block);
    *block = capture_allocation(
        (AllocationRecord){size, ALLOCATION_SVM, (uintptr_t)address,
                           .flags = allocation_flags(flags) | (is_fine ? ALLOCATION_SHARED : 0)},
        NULL);
    capture_write(&capture, block->number);
    if (is_fine)
        capture_share((Location){*block, 0}, size, address, false);
    HOLD_LOCK();
    ranges_add(&blocks_by_address, (Range){block->address, block->address + size, block});
    return address;
}

/* Before the API's call, since another thread may be given the address as soon as it is free. */
static CapturedAllocation forget_block(const void *address)
{
    log_lock();
    CapturedAllocation *block = ranges_find(&blocks_by_address, (uintptr_t)address);
    CapturedAllocation ended = {0};
    if (block && block->address == (uintptr_t)address) {
        ended = *block;
        ranges_remove(&blocks_by_address, ended.address, block);
        free(block);
    }
    log_unlock();
    if (ended.number) {
        forget_mappings(ended);
        capture_unshare(ended);
        capture_host_gone(address, ended.size);
    }
    return ended;
}

void clSVMFree(cl_context context, void *svm_pointer)
{
    CapturedAllocation ended = forget_block(svm_pointer);
    Capture capture = begin_free(&ended);
    driver()->clSVMFree(context, svm_pointer);
    if (ended.number)
        capture_write(&capture, ended.number);
}

/* A function of the program's own does the freeing itself. */
cl_int
clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers, void *svm_pointers[],
                 void(CL_CALLBACK *pfn_free_func)(cl_command_queue, cl_uint, void *[], void *),
                 void *user_data, WAITS)
{
    for (cl_uint i = 0; svm_pointers && !pfn_free_func && i < num_svm_pointers; i++) {
        CapturedAllocation ended = forget_block(svm_pointers[i]);
        Capture capture = begin_free(&ended);
        if (ended.number)
            capture_write(&capture, ended.number);
    }
    return ORDERED(EVENT_MARK, 0, clEnqueueSVMFree, num_svm_pointers, svm_pointers, pfn_free_func,
                   user_data);
}

CapturedTransfer svm_copy(void *to, const void *from, size_t size)
{
    CapturedTransfer copy = {DIRECTION_COPY, find_svm(to).place, find_svm(from).place,
                             .size = size};
    bool to_device = copy.to.allocation.number, from_device = copy.from.allocation.number;
    if (to_device != from_device) {
        copy.direction = to_device ? DIRECTION_UPLOAD : DIRECTION_DOWNLOAD;
        copy.host = to_device ? from : to;
    }
    return copy;
}

/* A copy within the host's own memory acts as a host function does. */
cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, WAITS)
{
    CapturedTransfer copy = svm_copy(dst_ptr, src_ptr, size);
    if (copy.to.allocation.number || copy.from.allocation.number)
        return TRANSFER(copy, blocks(blocking_copy), clEnqueueSVMMemcpy, blocking_copy, dst_ptr,
                        src_ptr, size);
    Enqueue enqueue = enqueue_begin(EVENT_MARK, blocks(blocking_copy), command_queue, THEIR_WAITS);
    enqueue.capture.is_host_function = !blocking_copy;
    return write_mark(&enqueue, driver()->clEnqueueSVMMemcpy(command_queue, blocking_copy, dst_ptr,
                                                             src_ptr, size, THEIR_WAITS));
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void *svm_ptr, const void *pattern,
                           size_t pattern_size, size_t size, WAITS)
{
    return TRANSFER(pattern_fill(find_svm(svm_ptr).place, pattern, pattern_size, size), 0,
                    clEnqueueSVMMemFill, svm_ptr, pattern, pattern_size, size);
}

/* Mapping a fine-grained block moves nothing. */
cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void *svm_ptr, size_t size, WAITS)
{
    Location from = find_svm(svm_ptr).place;
    if (from.allocation.flags & ALLOCATION_SHARED)
        return ORDERED(EVENT_MARK, blocks(blocking_map), clEnqueueSVMMap, blocking_map, flags,
                       svm_ptr, size);
    Enqueue enqueue = enqueue_begin(EVENT_TRANSFER, blocks(blocking_map) | EVENT_MAPPED,
                                    command_queue, THEIR_WAITS);
    cl_int code =
        driver()->clEnqueueSVMMap(command_queue, blocking_map, flags, svm_ptr, size, OUR_WAITS);
    return write_map(
        &enqueue, code, NULL, flags,
        (CapturedTransfer){DIRECTION_DOWNLOAD, .from = from, .size = size, .host = svm_ptr});
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
                              const void **svm_pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, WAITS)
{
    return ORDERED(EVENT_MARK, 0, clEnqueueSVMMigrateMem, num_svm_pointers, svm_pointers, sizes,
                   flags);
}
