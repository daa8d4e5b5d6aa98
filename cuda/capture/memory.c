/* Allocations: making and freeing them, and reading one whole. CUDA has addresses and no handles,
 * so they are kept in order, and an interior pointer is an offset into the one that holds it. */
#include "capture.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    CapturedAllocation allocation; /* its handle is its address */
    CUcontext context;
} Known;

/* The addresses that the driver chooses lie within this range, and counts and doubles outside. */
static const uint64_t LOWEST_ADDRESS = (uint64_t)1 << 32, HIGHEST_ADDRESS = (uint64_t)1 << 57;

static Known *known;
static size_t known_count;
static Table textures;

static uint64_t end_of(const Known *one)
{
    return one->allocation.address + one->allocation.size;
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
    return at < known_count && known[at].allocation.address <= address ? &known[at] : NULL;
}

/* It replaces any that it overlaps, which must have gone unseen. */
static CapturedAllocation add_memory(CUcontext context, uint64_t address, uint64_t size,
                                     AllocationKind kind, const char *symbol)
{
    if (!address || !size)
        return (CapturedAllocation){0};
    HOLD_LOCK();
    Known added = {capture_allocation((AllocationRecord){size, kind, .address = address}, symbol), context};
    size_t at = position_of(address), after = at;
    while (after < known_count && known[after].allocation.address < address + size)
        after++;
    known = reallocate(known, known_count + 1, sizeof *known);
    memmove(&known[at + 1], &known[after], (known_count - after) * sizeof *known);
    known_count = at + 1 + known_count - after;
    known[at] = added;
    return added.allocation;
}

/* The place of `address` in the allocation that holds `within`. */
static Location look_up(uint64_t address, uint64_t within)
{
    HOLD_LOCK();
    const Known *one = holding(within);
    return one ? (Location){one->allocation, address - one->allocation.address} : (Location){0};
}

Location find_memory(uint64_t address, bool ask)
{
    Location place = look_up(address, address);
    CUdeviceptr base;
    size_t size;
    if (place.allocation.number || !ask || address < LOWEST_ADDRESS || address >= HIGHEST_ADDRESS ||
        driver()->cuMemGetAddressRange(&base, &size, address) != CUDA_SUCCESS)
        return place;
    /* Around a variable, the driver's range may take in others that we know. */
    HOLD_LOCK();
    size_t at = position_of(address);
    uint64_t start = at && end_of(&known[at - 1]) > base ? end_of(&known[at - 1]) : base,
             end = base + size;
    if (at < known_count && known[at].allocation.address < end)
        end = known[at].allocation.address;
    if (!holding(address) && start < end)
        add_memory(NULL, start, end - start, ALLOCATION_DEVICE, NULL);
    return look_up(address, address);
}

Location find_pointer(uint64_t address)
{
    Location place = find_memory(address, true);
    return place.allocation.number || address <= LOWEST_ADDRESS ? place
                                                                : look_up(address, address - 1);
}

CapturedAllocation add_variable(CUcontext context, uint64_t address, uint64_t size,
                                const char *name)
{
    HOLD_LOCK();
    CapturedAllocation old = look_up(address, address).allocation;
    bool same = old.kind == ALLOCATION_SYMBOL && old.address == address && old.size == size;
    return same ? old : add_memory(context, address, size, ALLOCATION_SYMBOL, name);
}

void forget_memory(CUcontext context)
{
    HOLD_LOCK();
    size_t kept = 0;
    for (size_t i = 0; i < known_count; i++)
        if (known[i].context && known[i].context != context)
            known[kept++] = known[i];
    known_count = kept;
}

static CapturedAllocation write_allocation(Call *call, uint64_t address, uint64_t size)
{
    CapturedAllocation added =
        add_memory(call->data->context, address, size, call->watched->detail, NULL);
    capture_write(&call->capture, added.number);
    return added;
}

/* Every call that comes here starts with where the address goes, and the size. */
static void allocated(Call *call)
{
    const cuMemAlloc_v2_params *given = call->parameters;
    write_allocation(call, *given->dptr, given->bytesize);
}

static void allocated_rows(Call *call)
{
    const cuMemAllocPitch_v2_params *given = call->parameters;
    write_allocation(call, *given->dptr, *given->pPitch * given->Height);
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
    if (capture_is_marked(&ends, given->ptr) ||
        capture_is_marked(&starts, given->ptr + given->size))
        capture_unfollowed("an array that several cuMemMap calls make");
    capture_mark(&starts, given->ptr, true);
    capture_mark(&ends, given->ptr + given->size, true);
    registered(call);
}

/* Beforehand, since another thread may be given the address as soon as it is free. */
static void release(Call *call)
{
    uint64_t address = ((const cuMemFree_v2_params *)call->parameters)->dptr;
    HOLD_LOCK();
    size_t at = position_of(address);
    if (at < known_count && known[at].allocation.address == address) {
        call->subject = known[at].allocation.number;
        memmove(&known[at], &known[at + 1], (--known_count - at) * sizeof *known);
    }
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
    capture_mark(&textures, *given->pTexObject, true);
    capture_feature(FEATURE_IMAGES);
    if (call->watched->detail)
        capture_feature(call->watched->detail);
}

bool is_texture(uint64_t handle)
{
    return capture_is_marked(&textures, handle);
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

const Watched MEMORY_CALLS[] = {
    {"cuMemAlloc_v2", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_DEVICE},
    {"cuMemAllocPitch_v2", EVENT_ALLOCATE, allocated_rows, .detail = ALLOCATION_DEVICE},
    {"cuMemAllocAsync", EVENT_ALLOCATE, allocated, STREAM_IN(cuMemAllocAsync_params),
     .detail = ALLOCATION_DEVICE},
    {"cuMemAllocFromPoolAsync", EVENT_ALLOCATE, allocated,
     STREAM_IN(cuMemAllocFromPoolAsync_params), .detail = ALLOCATION_DEVICE},
    {"cuMemAllocManaged", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_MANAGED},
    {"cuMem@(AllocHost_v2|HostAlloc)", EVENT_ALLOCATE, allocated, .detail = ALLOCATION_HOST},
    {"cuMemHostRegister_v2", EVENT_ALLOCATE, registered, .detail = ALLOCATION_HOST},
    {"cuMemMap", EVENT_ALLOCATE, mapped, .detail = ALLOCATION_DEVICE},
    {"cuMem@(Free_v2|FreeHost|HostUnregister|Unmap)", EVENT_FREE, .enter = release},
    {"cuMemFreeAsync", EVENT_FREE, .stream_at = STREAM_IN(cuMemFreeAsync_params), .enter = release},
    {"cu@(ModuleGetGlobal_v2|LibraryGetGlobal)", EVENT_OTHER, .leave = found_variable},
    {"cuTexObjectCreate", EVENT_OTHER, .leave = made_texture},
    {"cuSurfObjectCreate", EVENT_OTHER, made_texture, .detail = FEATURE_IMAGE_OUTPUTS},
    {0}};
