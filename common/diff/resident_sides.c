#include "diff/resident_sides.h"

#include "base/host.h"

#include <stdlib.h>

/* The host works until it has spent as much as starting a device's kernels would cost. Each wait
 * for the device counts as so many bytes. */
enum { BYTES_FOR_WAIT = 32 << 10, BYTES_TO_START = 8 << 20 };

Status resident_wait(ResidentSide *place, Error *error)
{
    return replay_wait(place->side->replay, place->side->queue, error);
}

/* Its kernels run on the replay's own queue, and so in order with the recorded commands. */
static Status start(ResidentSide *place, Error *error)
{
    OpenDevice *device = &place->device;
    TRY(resident_wait(place, error));
    watch_enter(place->index, PHASE_STARTING);
    Status status = device_start(device, error);
    if (device->queue != place->side->queue)
        device->backend->close_queue(device->queue);
    device->queue = place->side->queue;
    device->passes = status == STATUS_OK ? PASSES_UNPROVED : PASSES_FAILED;
    device->least_pass_bytes = 0;
    pass_prove(device, 0);
    if (device->passes == PASSES_PROVED && hash_log_open(&place->log, device, error) != STATUS_OK)
        device->passes = PASSES_FAILED;
    return STATUS_OK;
}

Status resident_prepare(ResidentSide *place, Bytes bytes, Error *error)
{
    OpenDevice *device = &place->device;
    if (!place->spent)
        TRY(data_choose(device, error));
    place->spent += bytes.size + BYTES_FOR_WAIT;
    bool is_due = place->spent >= BYTES_TO_START || !device->least_pass_bytes;
    return device->passes == PASSES_UNPROVED && is_due ? start(place, error) : STATUS_OK;
}

bool resident_borrow(ResidentSide *place, Bytes bytes, Data *data)
{
    const ReplaySide *side = place->side;
    *data = (Data){bytes.size, .device = &place->device};
    if (bytes.size && data_is_usable(data) &&
        replay_borrow(side->replay, side->queue, bytes.allocation, bytes.offset, bytes.size,
                      &data->buffer, &(Error){""}) == STATUS_OK)
        return true;
    *data = (Data){0};
    return false;
}

Status resident_look(ResidentSide *place, Bytes bytes, Data *data, Error *error)
{
    *data = (Data){0};
    if (resident_borrow(place, bytes, data))
        return resident_wait(place, error);
    TRY(data_create(NULL, bytes.size, data, error));
    return replay_read_part(place->side->replay, place->side->queue, bytes.allocation, bytes.offset,
                            bytes.size, data->bytes, error);
}

static void give_back(Borrowed *borrowed)
{
    hasher_release(&borrowed->hasher);
    data_release(&borrowed->data);
    *borrowed = (Borrowed){0};
}

static void give_all_back(ResidentSide *place)
{
    for (size_t i = 0; i < BORROWED_PLACES; i++)
        give_back(&place->borrowed[i]);
    place->frees = replay_frees(place->side->replay);
}

/* Leaves `*hasher` NULL if the host must hash them. */
static Status find_hasher(ResidentSide *place, Bytes bytes, Hasher **hasher, Error *error)
{
    if (place->device.passes != PASSES_PROVED)
        return STATUS_OK;
    if (place->frees != replay_frees(place->side->replay))
        give_all_back(place);
    Borrowed *own =
        &place
             ->borrowed[(bytes.allocation->index + random_bits(bytes.offset, 0)) % BORROWED_PLACES];
    if (!own->hasher.job || memcmp(&own->bytes, &bytes, sizeof bytes) != 0) {
        give_back(own);
        if (!resident_borrow(place, bytes, &own->data))
            return STATUS_OK;
        own->bytes = bytes;
        TRY(hasher_prepare(&place->log, &own->data, &own->hasher, error));
    }
    *hasher = &own->hasher;
    return STATUS_OK;
}

static Status collect(ResidentSide *place, Error *error)
{
    if (!place->log.count)
        return STATUS_OK;
    TRY(resident_wait(place, error));
    return hash_log_collect(&place->log, error);
}

Status resident_hash(Resident *resident, size_t side, Bytes bytes, uint64_t *hash, Error *error)
{
    ResidentSide *place = &resident->places[side];
    Hasher *hasher = NULL;
    TRY(resident_prepare(place, bytes, error));
    TRY(find_hasher(place, bytes, &hasher, error));
    if (hasher) {
        TRY(hash_log_enqueue(&place->log, hasher, hash, error));
        return place->log.count == HASH_LOG_LENGTH ? collect(place, error) : STATUS_OK;
    }
    Data data;
    Status status = resident_look(place, bytes, &data, error);
    if (status == STATUS_OK)
        status = data_hash(&data, hash, error);
    data_release(&data);
    return status;
}

Status resident_collect(Resident *resident, Error *error)
{
    TRY(collect(&resident->places[0], error));
    return collect(&resident->places[1], error);
}

Status room_make(const Data *beside, Data *room, Error *error)
{
    if (room->size == beside->size && (room->device != NULL) == data_stays(beside))
        return STATUS_OK;
    data_release(room);
    if (data_create_beside(beside, beside->size, room, error) == STATUS_OK)
        return STATUS_OK;
    data_release(room);
    return data_create(NULL, beside->size, room, error);
}

Status resident_keep(Resident *resident, size_t side, size_t slot, Bytes bytes, Error *error)
{
    ResidentSide *place = &resident->places[side];
    while (place->kept_count <= slot) {
        place->kept = reallocate(place->kept, place->kept_count + 1, sizeof(Data));
        place->kept[place->kept_count++] = (Data){0};
    }
    Data data, *kept = &place->kept[slot];
    TRY(resident_prepare(place, bytes, error));
    Status status = resident_look(place, bytes, &data, error);
    if (status == STATUS_OK)
        status = room_make(&data, kept, error);
    if (status == STATUS_OK)
        status = data_copy(kept, &data, error);
    data_release(&data);
    return status;
}

Status resident_kept(Resident *resident, size_t side, size_t slot, void *bytes, Error *error)
{
    const Data *kept = &resident->places[side].kept[slot];
    TRY(resident_wait(&resident->places[side], error));
    return data_copy(&(Data){kept->size, .bytes = bytes}, kept, error);
}

Resident *resident_open(ReplaySide *sides)
{
    Resident *resident = memset(reallocate(NULL, 1, sizeof *resident), 0, sizeof *resident);
    for (size_t i = 0; i < 2; i++) {
        ReplaySide *side = resident->places[i].side = &sides[i];
        resident->places[i].index = i;
        resident->places[i].device = (OpenDevice){side->backend,
                                                  side->device,
                                                  side->info,
                                                  {host_now_ns, watch_beat},
                                                  .queue = side->queue};
    }
    return resident;
}

void resident_close(Resident *resident)
{
    crossings_release(resident);
    for (ResidentSide *place = resident->places; place < resident->places + 2; place++) {
        if (!place->spent)
            continue;
        give_all_back(place);
        hash_log_close(&place->log);
        for (size_t i = 0; i < place->kept_count; i++)
            data_release(&place->kept[i]);
        free(place->kept);
        place->device.queue = NULL;
        device_stop(&place->device);
    }
    free(resident);
}
