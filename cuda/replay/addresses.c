/* Memory at its recorded addresses, so that pointers inside structs and buffers stay right. All the
 * addresses are reserved at the start, and memory is mapped behind them as it is allocated. */
#include "playback.h"

#include "base/numbers.h"

#include <stdlib.h>

enum {
    RESERVATION_STEP = 32 << 20, /* the driver reserves at a wanted address only in steps of this */
    /* Each chunk takes time to map. But it stays mapped while any part is used, as by a small
     * allocation at a large one's former address. */
    CHUNKS_PER_ALLOCATION = 16,
    /* Freed memory stays mapped, so that using it again is free, up to this share of the device's.
     */
    IDLE_SHARE = 8
};

static CUmemAllocationProp properties_of(const Playback *playback)
{
    return (CUmemAllocationProp){
        CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = playback->device->ordinal}};
}

static bool is_mapped_memory(const Playback *playback, const Allocation *allocation)
{
    return allocation->kind != ALLOCATION_SYMBOL && !is_image(allocation) && allocation->address &&
           allocation->size && allocation->size <= playback->device_bytes &&
           allocation->address < UINT64_MAX / 2;
}

static int by_recorded_address(const void *a, const void *b)
{
    const Reservation *first = a, *second = b;
    return (first->recorded > second->recorded) - (first->recorded < second->recorded);
}

/* Allocations that touch share a reservation, so they still touch if that lies elsewhere. */
static void plan_reservations(Playback *playback)
{
    const Recording *recording = playback->recording;
    const uint64_t step =
        playback->granule_bytes > RESERVATION_STEP ? playback->granule_bytes : RESERVATION_STEP;
    Reservation *all = reallocate(NULL, recording->allocation_count + 1, sizeof *all), *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < recording->allocation_count; i++) {
        const Allocation *allocation = recording->allocations[i];
        uint64_t start = allocation->address / step * step;
        uint64_t end = (allocation->address + allocation->size + step - 1) / step * step;
        if (is_mapped_memory(playback, allocation))
            all[count++] = (Reservation){.recorded = start, .size = end - start};
    }
    qsort(all, count, sizeof *all, by_recorded_address);
    for (const Reservation *next = all; next < all + count; next++)
        if (!last || next->recorded > last->recorded + last->size) {
            last =
                ARENA_PUSH(&playback->arena, playback->reservations, playback->reservation_count);
            *last = *next;
        } else if (next->recorded + next->size > last->recorded + last->size) {
            last->size = next->recorded + next->size - last->recorded;
        }
    free(all);
}

Status playback_reserve(Playback *playback, Error *error)
{
    CUmemAllocationProp properties = properties_of(playback);
    if (cuMemGetAllocationGranularity(&playback->granule_bytes, &properties,
                                      CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "a replay needs CUDA's calls for virtual memory, which this GPU lacks");
    plan_reservations(playback);
    Reservation *first = playback->reservations, *end = first + playback->reservation_count;
    /* One that is refused its address gets another only at the end, so that it takes no later
     * one's. */
    for (Reservation *at = first; at < end; at++)
        if (cuMemAddressReserve(&at->live, at->size, 0, at->recorded, 0) != CUDA_SUCCESS) {
            at->live = 0;
        } else if (at->live != at->recorded) {
            cuMemAddressFree(at->live, at->size);
            at->live = 0;
        }
    for (Reservation *at = first; at < end; at++) {
        if (!at->live)
            TRY_DRIVER(cuMemAddressReserve(&at->live, at->size, 0, 0, 0), error);
        at->granules =
            arena_allocate(&playback->arena, at->size / playback->granule_bytes, sizeof(Granule));
    }
    return STATUS_OK;
}

/* The granules of an allocation are those from `first` up to `end`. */
typedef struct {
    Reservation *reservation;
    size_t first, end;
} Granules;

static Granules granules_of(const Playback *playback, const Allocation *allocation)
{
    size_t low = 0, high = playback->reservation_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(playback->reservations[middle].recorded <= allocation->address ? &low : &high) = middle;
    }
    Reservation *reservation = &playback->reservations[low];
    uint64_t offset = allocation->address - reservation->recorded;
    return (Granules){reservation, offset / playback->granule_bytes,
                      (offset + allocation->size - 1) / playback->granule_bytes + 1};
}

/* A kernel reaches pinned memory over the bus, and takes its time for that. Pinned memory that only
 * transfers use may as well be the device's, which is quicker to make. */
void playback_plan_host_memory(Playback *playback)
{
    const Recording *recording = playback->recording;
    bool has_any = false;
    for (size_t i = 0; i < recording->allocation_count; i++)
        has_any |= recording->allocations[i]->kind == ALLOCATION_HOST;
    for (size_t i = 0; has_any && i < recording->launch_count; i++) {
        const RecordedCall *call = recording_visit(recording, recording->launches[i])->launch.call;
        for (size_t j = 0; j < call_name_count(call); j++) {
            const Allocation *own = call_names(call, j);
            if (!own || own->kind != ALLOCATION_HOST || !is_mapped_memory(playback, own))
                continue;
            Granules range = granules_of(playback, own);
            range.reservation->granules[range.first].is_for_host = true;
            range.reservation->granules[range.end - 1].is_for_host = true;
        }
    }
}

static bool is_for_host(const Allocation *allocation, Granules range)
{
    return allocation->kind == ALLOCATION_HOST &&
           (range.reservation->granules[range.first].is_for_host ||
            range.reservation->granules[range.end - 1].is_for_host);
}

/* The mapping holds the memory, so its handle can go at once. */
static CUresult map_chunk(const Playback *playback, CUdeviceptr address, size_t size, bool on_host)
{
    enum { LOCATION_HOST_NUMA = 3, HOST_NUMA_ID = 134 }; /* from CUDA 12.2 on */
    CUmemAllocationProp properties = properties_of(playback);
    CUmemAccessDesc access[2] = {{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
    int node = 0;
    if (on_host) {
        cuDeviceGetAttribute(&node, (CUdevice_attribute)HOST_NUMA_ID, playback->device->ordinal);
        properties.location.type = (CUmemLocationType)LOCATION_HOST_NUMA;
        properties.location.id = node < 0 ? 0 : node;
        access[1] = (CUmemAccessDesc){properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    }
    CUmemGenericAllocationHandle handle;
    CUresult code = cuMemCreate(&handle, size, &properties, 0);
    if (code != CUDA_SUCCESS)
        return code;
    code = cuMemMap(address, size, 0, handle, 0);
    cuMemRelease(handle);
    if (code == CUDA_SUCCESS &&
        (code = cuMemSetAccess(address, size, access, on_host ? 2 : 1)) != CUDA_SUCCESS)
        cuMemUnmap(address, size);
    return code;
}

static CUresult map_gaps(Playback *playback, Granules range, bool on_host)
{
    const size_t bytes = playback->granule_bytes;
    const size_t share = (range.end - range.first) / CHUNKS_PER_ALLOCATION;
    Granule *granules = range.reservation->granules;
    for (size_t at = range.first; at < range.end; at++) {
        uint32_t count = 0;
        while (at + count < range.end && !granules[at + count].is_mapped &&
               (count <= share || count * bytes < RESERVATION_STEP))
            count++;
        if (!count)
            continue;
        CUresult code =
            map_chunk(playback, range.reservation->live + at * bytes, count * bytes, on_host);
        if (code != CUDA_SUCCESS)
            return code;
        granules[at].chunk_granules = count;
        for (size_t i = at; i < at + count; i++)
            granules[i].is_mapped = true;
    }
    return CUDA_SUCCESS;
}

static void count_users(Playback *playback, Granules range, bool begins)
{
    for (size_t i = range.first; i < range.end; i++) {
        Granule *granule = &range.reservation->granules[i];
        bool was_idle = granule->is_mapped && !granule->users;
        granule->users = begins ? granule->users + 1 : granule->users - 1;
        if (was_idle && playback->idle_bytes)
            playback->idle_bytes -= playback->granule_bytes;
        if (granule->is_mapped && !granule->users)
            playback->idle_bytes += playback->granule_bytes;
    }
}

static void unmap_chunks(Playback *playback, const Reservation *reservation, bool only_idle)
{
    const size_t bytes = playback->granule_bytes;
    for (size_t at = 0; reservation->granules && at < reservation->size / bytes; at++) {
        Granule *chunk = &reservation->granules[at];
        size_t count = chunk->chunk_granules;
        bool is_used = false;
        for (size_t i = 0; i < count && only_idle; i++)
            is_used |= chunk[i].users > 0;
        if (!count || is_used)
            continue;
        cuMemUnmap(reservation->live + at * bytes, count * bytes);
        for (size_t i = 0; i < count; i++)
            chunk[i] = (Granule){.is_for_host = chunk[i].is_for_host};
    }
}

/* Unlike cudaFree, unmapping does not wait for work that still uses the memory. */
void playback_free_idle(Playback *playback)
{
    cudaDeviceSynchronize();
    for (size_t i = 0; i < playback->reservation_count; i++)
        unmap_chunks(playback, &playback->reservations[i], true);
    playback->idle_bytes = 0; /* what is left shares its chunk with a live allocation */
}

static Status refuse_size(const Playback *playback, const Allocation *allocation, Error *error)
{
    size_t free_bytes = 0;
    cudaMemGetInfo(&free_bytes, &(size_t){0});
    return FAIL(
        error, STATUS_UNAVAILABLE,
        "the device has too little free memory: the program needs %s more, and %s of its %s "
        "are free",
        format_bytes(allocation->size).text, format_bytes(free_bytes).text,
        format_bytes(playback->device_bytes).text);
}

Status playback_map(Playback *playback, const Allocation *allocation, CUdeviceptr *address,
                    Error *error)
{
    if (allocation->size > playback->device_bytes)
        return refuse_size(playback, allocation, error);
    if (!is_mapped_memory(playback, allocation))
        return FAIL(error, STATUS_UNAVAILABLE, "the recording lacks the address of allocation %zu",
                    allocation->index + 1);
    Granules range = granules_of(playback, allocation);
    count_users(playback, range, true);
    CUresult code = map_gaps(playback, range, is_for_host(allocation, range));
    if (code != CUDA_SUCCESS && is_for_host(allocation, range)) /* as under an older driver */
        code = map_gaps(playback, range, false);
    *address = range.reservation->live + (allocation->address - range.reservation->recorded);
    if (code == CUDA_SUCCESS)
        return STATUS_OK;
    count_users(playback, range, false);
    playback_free_idle(playback);
    return code == CUDA_ERROR_OUT_OF_MEMORY ? refuse_size(playback, allocation, error)
                                            : cuda_driver_status(code, "cuMemMap", error);
}

void playback_unmap(Playback *playback, const Allocation *allocation)
{
    Granules range = granules_of(playback, allocation);
    count_users(playback, range, false);
    /* The next allocation at that address may be the device's. */
    if (is_for_host(allocation, range) ||
        playback->idle_bytes > playback->device_bytes / IDLE_SHARE)
        playback_free_idle(playback);
}

void playback_close_addresses(Playback *playback)
{
    for (size_t i = 0; i < playback->reservation_count; i++) {
        const Reservation *reservation = &playback->reservations[i];
        unmap_chunks(playback, reservation, false);
        if (reservation->live)
            cuMemAddressFree(reservation->live, reservation->size);
    }
}
