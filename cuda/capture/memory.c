/* Allocating and freeing. Pinned and managed memory is shared with the host. */
#include "capture.h"

#include <sys/mman.h>
#include <unistd.h>

/* The addresses that the driver chooses lie within this range, and counts and doubles outside. */
static const uint64_t LOWEST_ADDRESS = (uint64_t)1 << 32, HIGHEST_ADDRESS = (uint64_t)1 << 57;

static Table mapped_handles; /* of cuMemCreate */

static void stop_sharing(Region region)
{
    if (!region.host)
        return;
    capture_unshare(region.allocation);
    capture_host_gone(region.host, region.allocation.size);
}

/* Returns the event's number; or 0, if another thread was given the address and came here first. */
static uint32_t free_region(const Capture *capture, Region region)
{
    if (!region.allocation.number || !remove_region(region))
        return 0;
    stop_sharing(region);
    forget_views(region.allocation);
    return capture_write(capture, region.allocation.number);
}

/* For memory that goes with no call of its own. */
static void free_implicitly(Region region)
{
    Capture freeing = capture_begin(EVENT_FREE, 0);
    capture_after_context(&freeing, (uintptr_t)region.context);
    free_region(&freeing, region);
}

/* What was there has gone unseen, or another thread is just returning from freeing it. */
static void make_room(uint64_t start, uint64_t size)
{
    for (Region old; (old = region_within(start, size)).allocation.number;)
        free_implicitly(old);
}

static CapturedAllocation add_memory(Region region, AllocationRecord record, const char *symbol)
{
    if (!record.address || !record.size)
        return (CapturedAllocation){0};
    uint64_t host = (uintptr_t)region.host;
    bool has_alias = host && host != record.address;
    HOLD_MEMORY_LOCK();
    make_room(record.address, record.size);
    if (has_alias)
        make_room(host, record.size);
    record.flags |= host ? ALLOCATION_SHARED : 0;
    region.allocation = capture_allocation(record, symbol);
    region.start = record.address;
    if (!region.allocation.number)
        return region.allocation;
    add_region(region);
    region.start = host;
    if (has_alias)
        add_region(region);
    if (host)
        capture_share((Location){region.allocation, 0}, record.size, region.host, false);
    return region.allocation;
}

/* NVIDIA's libraries can allocate by calls that CUPTI does not show. */
Region find_memory(uint64_t address)
{
    Region region = find_region(address);
    CUdeviceptr base;
    size_t size;
    if (region.allocation.number || address < LOWEST_ADDRESS || address >= HIGHEST_ADDRESS ||
        driver()->cuMemGetAddressRange(&base, &size, address) != CUDA_SUCCESS)
        return region;
    void *host = NULL;
    if (driver()->cuPointerGetAttribute((void *)&host, CU_POINTER_ATTRIBUTE_HOST_POINTER, base) ==
            CUDA_SUCCESS &&
        host)
        capture_unfollowed("host memory that was not seen being pinned");
    uint64_t start = base, end = base + size;
    HOLD_MEMORY_LOCK();
    narrow_to_gap(address, &start, &end); /* around a variable, the driver's region holds others */
    if (start <= address && address < end)
        add_memory((Region){0},
                   (AllocationRecord){end - start, ALLOCATION_DEVICE, .address = start}, NULL);
    return find_region(address);
}

bool is_pageable(uint64_t address)
{
    CUdevice device;
    int reaches = 0;
    uint64_t page = address - address % (uint64_t)sysconf(_SC_PAGESIZE);
    return address >= LOWEST_ADDRESS && address < HIGHEST_ADDRESS &&
           driver()->cuCtxGetDevice(&device) == CUDA_SUCCESS &&
           driver()->cuDeviceGetAttribute(&reaches, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                                          device) == CUDA_SUCCESS &&
           reaches &&
           msync((void *)(uintptr_t)page, 1, MS_ASYNC) == 0; // NOLINT(performance-no-int-to-ptr)
}

CapturedAllocation add_variable(CUcontext context, uint64_t address, uint64_t size,
                                const char *name, CapturedCode code)
{
    HOLD_MEMORY_LOCK();
    CapturedAllocation old = find_region(address).allocation;
    if (old.kind == ALLOCATION_SYMBOL && old.address == address && old.size == size)
        return old;
    return add_memory(
        (Region){.context = context},
        (AllocationRecord){size, ALLOCATION_SYMBOL, .address = address, .code = code.number}, name);
}

void forget_variable(CapturedAllocation variable)
{
    Region region = find_region(variable.address);
    if (region.allocation.number == variable.number)
        free_implicitly(region);
}

void forget_memory(CUcontext context)
{
    for (Region region; (region = region_in_context(context)).allocation.number;)
        free_implicitly(region);
}

static void write_allocation(Call *call, Region region, AllocationRecord record)
{
    uint32_t number = add_memory(region, record, NULL).number;
    call->written = capture_write(&call->capture, number);
}

static void write_device(Call *call, uint64_t address, uint64_t size)
{
    write_allocation(call, (Region){.context = call->data->context},
                     (AllocationRecord){size, ALLOCATION_DEVICE, .address = address});
}

/* Pools and mappings belong to no context. */
void write_pooled(Call *call, uint64_t address, uint64_t size)
{
    write_allocation(call, (Region){0},
                     (AllocationRecord){size, ALLOCATION_DEVICE, .address = address});
}

static void write_shared(Call *call, void *host, uint64_t size)
{
    AllocationKind kind = call->watched->detail;
    CUdeviceptr address;
    if (!host || kind == ALLOCATION_MANAGED ||
        driver()->cuMemHostGetDevicePointer(&address, host, 0) != CUDA_SUCCESS)
        address = (uintptr_t)host;
    write_allocation(call, (Region){.host = host, .context = call->data->context},
                     (AllocationRecord){size, kind, .address = address});
}

/* The next four are for calls that start with where the address goes, and the size. */
static void allocated(Call *call)
{
    const cuMemAlloc_v2_params *given = call->parameters;
    write_device(call, *given->dptr, given->bytesize);
}

static void allocated_rows(Call *call)
{
    const cuMemAllocPitch_v2_params *given = call->parameters;
    write_device(call, *given->dptr, *given->pPitch * given->Height);
}

static void allocated_in_pool(Call *call)
{
    const cuMemAllocAsync_params *given = call->parameters;
    write_pooled(call, *given->dptr, given->bytesize);
}

static void allocated_shared(Call *call)
{
    const cuMemAllocHost_v2_params *given = call->parameters;
    write_shared(call, *given->pp, given->bytesize);
}

static void registered(Call *call)
{
    const cuMemHostRegister_v2_params *given = call->parameters;
    write_shared(call, given->p, given->bytesize);
}

/* Memory that is mapped again has its earlier contents, and may have two addresses at once. */
static void mapped(Call *call)
{
    const cuMemMap_params *given = call->parameters;
    if (capture_mark(&mapped_handles, given->handle, true))
        capture_unfollowed("cuMemMap of memory that was mapped before");
    write_allocation(call, (Region){0},
                     (AllocationRecord){given->size, ALLOCATION_DEVICE, .address = given->ptr,
                                        .flags = ALLOCATION_PIECE});
}

void forget_mapping(CUmemGenericAllocationHandle handle)
{
    capture_mark(&mapped_handles, handle, false);
}

/* One call may take several pieces away. The last event has the call's time. */
static void unmapped(Call *call)
{
    const cuMemUnmap_params *given = call->parameters;
    Capture piece = call->capture;
    piece.record.end_ns = piece.record.start_ns;
    capture_after_context(&piece, 0);
    for (Region region; (region = region_within(given->ptr, given->size)).allocation.number;)
        free_region(&piece, region);
    capture_write(&call->capture, 0);
}

static void finish_free(Call *call, Region region)
{
    call->written = free_region(&call->capture, region);
    if (!call->written)
        call->written = capture_write(&call->capture, 0);
}

void write_free(Call *call, uint64_t address)
{
    finish_free(call, find_region(address));
}

enum { STAYS_WITH_HOST = 1 }; /* the detail of a call that only unpins memory */

/* The region is found beforehand, since another thread may be given the address once it is free. */
static void freeing(Call *call)
{
    uint64_t address = ((const cuMemFree_v2_params *)call->parameters)->dptr;
    Region region = find_region(address);
    if (region.start != address)
        return;
    call->freed = region;
    if (call->watched->stream_at == NO_STREAM)
        capture_after_context(&call->capture, (uintptr_t)region.context);
    if (call->watched->detail != STAYS_WITH_HOST)
        stop_sharing(region);
}

/* Freeing a context's memory waits for all of its work, and programs rely on that. */
static void freed(Call *call)
{
    if (call->freed.context && call->watched->stream_at == NO_STREAM && call->capture.waits.count) {
        Capture wait = call->capture;
        wait.record.kind = EVENT_WAIT;
        wait.record.end_ns = wait.record.start_ns;
        capture_write(&wait, 0);
    }
    finish_free(call, call->freed);
}

static void not_freed(Call *call)
{
    Region region = call->freed;
    if (region.host)
        capture_share((Location){region.allocation, 0}, region.allocation.size, region.host, false);
}

const Watched MEMORY_CALLS[] = {
    {"cuMemAlloc_v2", EVENT_ALLOCATE, .leave = allocated},
    {"cuMemAllocPitch_v2", EVENT_ALLOCATE, .leave = allocated_rows},
    {"cuMemAllocAsync", EVENT_ALLOCATE, allocated_in_pool,
     .stream_at = STREAM_IN(cuMemAllocAsync_params)},
    {"cuMemAllocFromPoolAsync", EVENT_ALLOCATE, allocated_in_pool,
     .stream_at = STREAM_IN(cuMemAllocFromPoolAsync_params)},
    {"cuMemAllocManaged", EVENT_ALLOCATE, allocated_shared, .detail = ALLOCATION_MANAGED},
    {"cuMem@(AllocHost_v2|HostAlloc)", EVENT_ALLOCATE, allocated_shared, .detail = ALLOCATION_HOST},
    {"cuMemHostRegister_v2", EVENT_ALLOCATE, registered, .detail = ALLOCATION_HOST},
    {"cuMemMap", EVENT_ALLOCATE, .leave = mapped},
    {"cuMemUnmap", EVENT_FREE, .leave = unmapped},
    {"cuMem@(Free_v2|FreeHost)", EVENT_FREE, freed, .enter = freeing, .fail = not_freed},
    {"cuMemHostUnregister", EVENT_FREE, freed, .detail = STAYS_WITH_HOST, .enter = freeing},
    {"cuMemFreeAsync", EVENT_FREE, freed, STREAM_IN(cuMemFreeAsync_params), .enter = freeing,
     .fail = not_freed},
    {0}};
