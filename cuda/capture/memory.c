/* Allocations: making and freeing them, and reading one whole. CUDA has addresses and no handles,
 * so they are kept in order, and an interior pointer is an offset into the one that holds it. */
#include "capture.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    CapturedAllocation allocation; /* its handle is its address */
    AllocationKind kind;
    CUcontext context;
} Known;

/* Counts and doubles lie outside this range, and the addresses that the driver chooses within it.
 */
static const uint64_t LOWEST_ADDRESS = (uint64_t)1 << 32, HIGHEST_ADDRESS = (uint64_t)1 << 57;

static Known *known;
static size_t known_count;
static Table textures;

static uint64_t end_of(const Known *one)
{
    return one->allocation.handle + one->allocation.size;
}

/* The first that ends after the address. Call it under the lock. */
static size_t position_of(uint64_t address)
{
    size_t low = 0;
    for (size_t high = known_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&known[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Known *holding(uint64_t address)
{
    size_t at = position_of(address);
    return at < known_count && known[at].allocation.handle <= address ? &known[at] : NULL;
}

/* It replaces any that it overlaps, which must have gone unseen. */
static CapturedAllocation add_memory(CUcontext context, uint64_t address, uint64_t size,
                                     AllocationKind kind, const char *symbol)
{
    if (!address || !size)
        return (CapturedAllocation){0};
    log_lock();
    Known added = {capture_allocation(address, size, kind, symbol), kind, context};
    size_t at = position_of(address), after = at;
    while (after < known_count && known[after].allocation.handle < address + size)
        after++;
    known = reallocate(known, known_count + 1, sizeof *known);
    memmove(&known[at + 1], &known[after], (known_count - after) * sizeof *known);
    known_count = at + 1 + known_count - after;
    known[at] = added;
    log_unlock();
    return added.allocation;
}

static bool look_up(uint64_t address, uint64_t within, KnownMemory *memory)
{
    log_lock();
    const Known *one = holding(within);
    if (one)
        *memory = (KnownMemory){{one->allocation, address - one->allocation.handle}, one->kind};
    log_unlock();
    return one != NULL;
}

bool find_memory(uint64_t address, bool ask, KnownMemory *memory)
{
    *memory = (KnownMemory){0};
    if (look_up(address, address, memory))
        return true;
    if (address < LOWEST_ADDRESS || address >= HIGHEST_ADDRESS)
        return false;
    CUdeviceptr base;
    size_t size;
    if (!ask || driver()->cuMemGetAddressRange(&base, &size, address) != CUDA_SUCCESS)
        return false;
    /* Around a variable, the driver's range may take in others that we know. */
    log_lock();
    size_t at = position_of(address);
    uint64_t start = at && end_of(&known[at - 1]) > base ? end_of(&known[at - 1]) : base,
             end = base + size;
    if (at < known_count && known[at].allocation.handle < end)
        end = known[at].allocation.handle;
    if (!holding(address) && start < end)
        add_memory(NULL, start, end - start, ALLOCATION_DEVICE, NULL);
    log_unlock();
    return look_up(address, address, memory);
}

bool find_pointer(uint64_t address, KnownMemory *memory)
{
    return find_memory(address, true, memory) ||
           (address > LOWEST_ADDRESS && look_up(address, address - 1, memory));
}

CapturedAllocation add_variable(CUcontext context, uint64_t address, uint64_t size,
                                const char *name)
{
    log_lock();
    const Known *one = holding(address);
    bool same = one && one->kind == ALLOCATION_SYMBOL && one->allocation.handle == address &&
                one->allocation.size == size;
    CapturedAllocation allocation =
        same ? one->allocation : add_memory(context, address, size, ALLOCATION_SYMBOL, name);
    log_unlock();
    return allocation;
}

void forget_memory(CUcontext context)
{
    log_lock();
    size_t kept = 0;
    for (size_t i = 0; i < known_count; i++)
        if (known[i].context && known[i].context != context)
            known[kept++] = known[i];
    known_count = kept;
    log_unlock();
}

static void write_allocation(Call *call, uint64_t address, uint64_t size)
{
    capture_write(
        &call->capture,
        add_memory(call->data->context, address, size, call->watched->detail, NULL).number);
}

/* Memory from a stream's pool may be in use until that stream's earlier work is done. */
static void write_new_allocation(Call *call, uint64_t address, uint64_t size)
{
    write_allocation(call, address, size);
    if (!log_may_read(size) || !size)
        return;
    bool scrubbed = capture_may_wait() && call->capture.wait(call) &&
                    capture_scrub(&call->capture, address, size);
    log_lock();
    if (!scrubbed && holding(address))
        known[position_of(address)].allocation.has_leftovers = true;
    log_unlock();
    capture_pause(call->capture.record.end_ns);
}

/* Every call that comes here starts with where the address goes, and the size. */
static void allocated(Call *call)
{
    const cuMemAlloc_v2_params *given = call->parameters;
    write_new_allocation(call, *given->dptr, given->bytesize);
}

static void allocated_rows(Call *call)
{
    const cuMemAllocPitch_v2_params *given = call->parameters;
    write_new_allocation(call, *given->dptr, *given->pPitch * given->Height);
}

/* These start with the address itself, and the memory has its contents already. */
static void registered(Call *call)
{
    const cuMemMap_params *given = call->parameters;
    write_allocation(call, given->ptr, given->size);
}

/* A launch's snapshot covers one allocation, and would miss the rest of the array. */
static void mapped(Call *call)
{
    const cuMemMap_params *given = call->parameters;
    static Table starts, ends; /* of earlier mappings */
    log_lock();
    if (table_get(&ends, given->ptr).number || table_get(&starts, given->ptr + given->size).number)
        capture_unfollowed("an array that several cuMemMap calls make");
    table_place(&starts, given->ptr)->number = true;
    table_place(&ends, given->ptr + given->size)->number = true;
    log_unlock();
    registered(call);
}

/* Beforehand, since another thread may be given the address as soon as it is free. */
static void release(Call *call)
{
    uint64_t address = ((const cuMemFree_v2_params *)call->parameters)->dptr;
    log_lock();
    size_t at = position_of(address);
    if (at < known_count && known[at].allocation.handle == address) {
        call->subject = known[at].allocation.number;
        memmove(&known[at], &known[at + 1], (--known_count - at) * sizeof *known);
    }
    log_unlock();
}

/* cudaMemcpyToSymbol asks this first. A library's parameters are laid out as a module's. */
static void found_variable(Call *call)
{
    const cuModuleGetGlobal_v2_params *given = call->parameters;
    if (given->dptr && given->bytes)
        add_variable(call->data->context, *given->dptr, *given->bytes, given->name);
}

static void made_texture(Call *call)
{
    const cuTexObjectCreate_params *given = call->parameters; /* or a surface's */
    log_lock();
    table_place(&textures, *given->pTexObject)->number = true;
    log_unlock();
    capture_feature(FEATURE_IMAGES);
    if (call->watched->detail)
        capture_feature(call->watched->detail);
}

bool is_texture(uint64_t handle)
{
    log_lock();
    bool is = table_get(&textures, handle).number;
    log_unlock();
    return is;
}

bool holds_pointers(const void *bytes, size_t size)
{
    bool holds = false;
    log_lock();
    uint64_t lowest = known_count ? known[0].allocation.handle : 0;
    uint64_t span = known_count ? end_of(&known[known_count - 1]) - lowest : 0;
    for (const uint64_t *at = bytes, *end = at + size / sizeof *at; at < end; at++) {
        const Known *target = *at - lowest < span && *at % sizeof(float) == 0 ? holding(*at) : NULL;
        holds |= target != NULL;
        if (target && (target->kind == ALLOCATION_HOST || target->kind == ALLOCATION_MANAGED)) {
            capture_unfollowed("pointers to host memory inside buffers");
            break;
        }
    }
    log_unlock();
    return holds;
}

bool is_pageable(uint64_t address)
{
    CUdevice device;
    int reaches = 0;
    uint64_t page = address - address % (uint64_t)sysconf(_SC_PAGESIZE);
    return address >= LOWEST_ADDRESS && address < HIGHEST_ADDRESS &&
           msync((void *)(uintptr_t)page, 1, MS_ASYNC) == 0 && // NOLINT(performance-no-int-to-ptr)
           driver()->cuCtxGetDevice(&device) == CUDA_SUCCESS &&
           driver()->cuDeviceGetAttribute(&reaches, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                                          device) == CUDA_SUCCESS &&
           reaches;
}

bool move_allocation(void *call, Direction direction, uint64_t address, void *host, size_t size)
{
    (void)call;
    KnownMemory memory;
    bool reads = direction == DIRECTION_DOWNLOAD;
    if (!find_memory(address, false, &memory))
        return false;
    if (memory.kind == ALLOCATION_HOST) {
        void *pinned = (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
        memcpy(reads ? host : pinned, reads ? pinned : host, size);
        return true;
    }
    if (reads)
        return driver()->cuMemcpyDtoH(host, address, size) == CUDA_SUCCESS;
    /* The copy may return before the device has the data. */
    return driver()->cuMemcpyHtoD(address, host, size) == CUDA_SUCCESS &&
           driver()->cuStreamSynchronize(NULL) == CUDA_SUCCESS;
}

const Watched MEMORY_CALLS[] = {
    {"cuMemAlloc_v2", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_DEVICE},
    {"cuMemAllocPitch_v2", EVENT_ALLOCATE, allocated_rows, .detail = ALLOCATION_DEVICE},
    {"cuMemAllocAsync", EVENT_ALLOCATE, allocated, STREAM_IN(cuMemAllocAsync_params),
     .detail = ALLOCATION_DEVICE},
    {"cuMemAllocFromPoolAsync", EVENT_ALLOCATE, allocated,
     STREAM_IN(cuMemAllocFromPoolAsync_params), .detail = ALLOCATION_DEVICE},
    {"cuMemAllocManaged", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_MANAGED},
    {"cuMemAllocHost_v2", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_HOST},
    {"cuMemHostAlloc", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_HOST},
    {"cuMemHostRegister_v2", EVENT_ALLOCATE, registered, .detail = ALLOCATION_HOST},
    {"cuMemMap", EVENT_ALLOCATE, mapped, .detail = ALLOCATION_DEVICE},
    {"cuMemFree_v2", EVENT_FREE, .enter = release},
    {"cuMemFreeAsync", EVENT_FREE, .stream_at = STREAM_IN(cuMemFreeAsync_params), .enter = release},
    {"cuMemFreeHost", EVENT_FREE, .enter = release},
    {"cuMemHostUnregister", EVENT_FREE, .enter = release},
    {"cuMemUnmap", EVENT_FREE, .enter = release},
    {"cuModuleGetGlobal_v2", EVENT_OTHER, .leave = found_variable},
    {"cuLibraryGetGlobal", EVENT_OTHER, .leave = found_variable},
    {"cuTexObjectCreate", EVENT_OTHER, .leave = made_texture},
    {"cuSurfObjectCreate", EVENT_OTHER, made_texture, .detail = FEATURE_IMAGE_OUTPUTS},
    {0}};
