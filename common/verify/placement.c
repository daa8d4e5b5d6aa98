/* An allocation has two halves, and a buffer goes from one to a random place in the other. */
#include "verify/placement.h"

#include "base/random.h"
#include "verify/limits.h"

/* A smaller step would change a buffer's alignment, which no allocator does. On an H200 that alone
 * has doubled a histogram's time. The places in a half span two of its pages. */
enum { STEP_BYTES = 4096, PLACES = 1024 };

enum { SHARE_OF_MEMORY = 64 }; /* a side's spare bytes are at most the device's over this */

bool placement_is_crowded(const Case *model, const DeviceInfo *device)
{
    Footprint needs = {.device = model->side_count * (device->memory_bytes / SHARE_OF_MEMORY)};
    for (size_t i = 0; i < model->side_count; i++)
        needs = footprint_with(&model->sides[i], needs);
    return needs.device > device->memory_bytes / 2;
}

static size_t guarded_bytes(const PreparedSide *prepared, size_t buffer)
{
    return buffer_bytes(&prepared->side->buffers[buffer]) + 2 * prepared->guard;
}

static size_t half_bytes(const PreparedSide *prepared, size_t buffer)
{
    return (guarded_bytes(prepared, buffer) / STEP_BYTES + PLACES) * STEP_BYTES;
}

/* A library's plan and a graph keep the addresses that they were made with. */
size_t placement_spare(const PreparedSide *prepared, size_t buffer)
{
    const Side *side = prepared->side;
    const DeviceInfo *device = &prepared->device->info;
    size_t whole = 2 * half_bytes(prepared, buffer);
    size_t spare = whole - guarded_bytes(prepared, buffer);
    bool fits = spare <= device->memory_bytes / SHARE_OF_MEMORY / side->buffer_count &&
                whole <= device->largest_buffer_bytes;
    return prepared->may_move && !side->as_graph && device->kind != DEVICE_CPU && fits ? spare : 0;
}

static Status move_buffers(void *context, Queue *queue, Error *error)
{
    PreparedSide *prepared = context;
    uint64_t seed = prepared->device->host.now();
    prepared->moves++;
    for (size_t i = 0; i < prepared->side->buffer_count; i++) {
        size_t offset = prepared->moves % 2 * half_bytes(prepared, i) +
                        random_bits(seed, i) % PLACES * STEP_BYTES;
        if (placement_spare(prepared, i))
            TRY(prepared->device->backend->move(queue, prepared->buffers[i], offset, error));
    }
    return STATUS_OK;
}

Enqueue *placement_mover(const PreparedSide *prepared)
{
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (placement_spare(prepared, i))
            return move_buffers;
    return NULL;
}
