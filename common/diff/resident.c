#include "diff/resident.h"

#include "base/host.h"
#include "data/hash_log.h"
#include "data/pass.h"

#include <stdlib.h>

/* The host works until it has spent as much as starting a device's kernels would cost. Each wait
 * for the device counts as so many bytes. */
enum { BYTES_FOR_WAIT = 32 << 10, BYTES_TO_START = 8 << 20 };

enum { BORROWED_PLACES = 64 };

/* Memory that has been hashed, and may well be again. */
typedef struct {
    Bytes bytes;
    Data data;
    Hasher hasher;
} Borrowed;

typedef struct {
    ReplaySide *side;
    size_t index;
    OpenDevice device;
    uint64_t spent;

    HashLog log;
    Borrowed borrowed[BORROWED_PLACES];
    size_t frees; /* the replay's, when those were borrowed */

    Data *kept;
    size_t kept_count;
    Data crossing; /* holds what is on its way to or from the other side */
} Place;

struct Resident {
    Place places[2];
    bool is_shared; /* both `crossing` are one memory */
};

static Status wait_for(Place *place, Error *error)
{
    return replay_wait(place->side->replay, place->side->queue, error);
}

/* Its kernels run on the replay's own queue, and so in order with the recorded commands. */
static Status start(Place *place, Error *error)
{
    OpenDevice *device = &place->device;
    TRY(wait_for(place, error));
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

static Status prepare_for(Place *place, Bytes bytes, Error *error)
{
    OpenDevice *device = &place->device;
    if (!place->spent)
        TRY(data_choose(device, error));
    place->spent += bytes.size + BYTES_FOR_WAIT;
    bool is_due = place->spent >= BYTES_TO_START || !device->least_pass_bytes;
    return device->passes == PASSES_UNPROVED && is_due ? start(place, error) : STATUS_OK;
}

/* False if the bytes must go through the host. */
static bool borrow(Place *place, Bytes bytes, Data *data)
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

/* The bytes where they lie, or else a copy, once the queue is idle. Release it in any case. */
static Status look_at(Place *place, Bytes bytes, Data *data, Error *error)
{
    *data = (Data){0};
    if (borrow(place, bytes, data))
        return wait_for(place, error);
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

static void give_all_back(Place *place)
{
    for (size_t i = 0; i < BORROWED_PLACES; i++)
        give_back(&place->borrowed[i]);
    place->frees = replay_frees(place->side->replay);
}

/* Leaves `*hasher` NULL if the host must hash them. */
static Status find_hasher(Place *place, Bytes bytes, Hasher **hasher, Error *error)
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
        if (!borrow(place, bytes, &own->data))
            return STATUS_OK;
        own->bytes = bytes;
        TRY(hasher_prepare(&place->log, &own->data, &own->hasher, error));
    }
    *hasher = &own->hasher;
    return STATUS_OK;
}

static Status collect(Place *place, Error *error)
{
    if (!place->log.count)
        return STATUS_OK;
    TRY(wait_for(place, error));
    return hash_log_collect(&place->log, error);
}

Status resident_hash(Resident *resident, size_t side, Bytes bytes, uint64_t *hash, Error *error)
{
    Place *place = &resident->places[side];
    Hasher *hasher = NULL;
    TRY(prepare_for(place, bytes, error));
    TRY(find_hasher(place, bytes, &hasher, error));
    if (hasher) {
        TRY(hash_log_enqueue(&place->log, hasher, hash, error));
        return place->log.count == HASH_LOG_LENGTH ? collect(place, error) : STATUS_OK;
    }
    Data data;
    Status status = look_at(place, bytes, &data, error);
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

/* A device with no room left has the host hold the copy. */
static Status make_room(const Data *beside, Data *room, Error *error)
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
    Place *place = &resident->places[side];
    while (place->kept_count <= slot) {
        place->kept = reallocate(place->kept, place->kept_count + 1, sizeof(Data));
        place->kept[place->kept_count++] = (Data){0};
    }
    Data data, *kept = &place->kept[slot];
    TRY(prepare_for(place, bytes, error));
    Status status = look_at(place, bytes, &data, error);
    if (status == STATUS_OK)
        status = make_room(&data, kept, error);
    if (status == STATUS_OK)
        status = data_copy(kept, &data, error);
    data_release(&data);
    return status;
}

Status resident_kept(Resident *resident, size_t side, size_t slot, void *bytes, Error *error)
{
    const Data *kept = &resident->places[side].kept[slot];
    TRY(wait_for(&resident->places[side], error));
    return data_copy(&(Data){kept->size, .bytes = bytes}, kept, error);
}

/* ---- From one side to the other */

/* Memory that the other API made may be used only between these. */
static Status hand_over(const Data *crossing, bool acquired, Error *error)
{
    OpenDevice *device = crossing->device;
    if (!crossing->is_imported)
        return STATUS_OK;
    TRY(device->backend->acquire(device->queue, crossing->buffer, acquired, error));
    return acquired ? STATUS_OK : device_wait(device, device->queue, error);
}

static void release_crossings(Resident *resident)
{
    for (size_t i = 0; i < 4; i++) { /* an import goes first */
        Data *crossing = &resident->places[i % 2].crossing;
        if (crossing->is_imported)
            (void)hand_over(crossing, true, &(Error){""});
        if (crossing->is_imported || i >= 2)
            data_release(crossing);
    }
    resident->is_shared = false;
}

/* They only grow. On one card, one API makes the memory and the other imports it. */
static Status make_crossings(Resident *resident, size_t size, Error *error)
{
    Place *places = resident->places;
    if (places[0].crossing.size >= size)
        return STATUS_OK;
    release_crossings(resident);
    size_t maker = !places[0].device.backend->export_memory;
    Data *made = &places[maker].crossing, *other = &places[!maker].crossing;
    TRY(make_room(&(Data){size, .device = &places[maker].device}, made, error));
    *other = (Data){size, .device = &places[!maker].device};
    other->is_imported = resident->is_shared =
        data_import(made, other->device, &other->buffer, error) == STATUS_OK;
    if (resident->is_shared)
        return STATUS_OK;
    *other = (Data){0};
    return make_room(&(Data){size, .device = &places[!maker].device}, other, error);
}

/* Puts one side's data where the other's passes can use it, until that is handed over again. */
static Status cross(Resident *resident, size_t from, const Data *data, Data *arrived, Error *error)
{
    *arrived = *data;
    if (!data_stays(data) || resident->places[!from].device.passes != PASSES_PROVED)
        return STATUS_OK;
    TRY(make_crossings(resident, data->size, error));
    Data sent = resident->places[from].crossing;
    *arrived = resident->places[!from].crossing;
    sent.size = arrived->size = data->size;
    if (!resident->is_shared)
        return data_copy(arrived, data, error);
    TRY(hand_over(&sent, true, error));
    TRY(data_copy(&sent, data, error));
    TRY(hand_over(&sent, false, error));
    return hand_over(arrived, true, error);
}

static Status screen_fields(const Data *const data[3], Type type, double rtol, Screening *screening,
                            Error *error)
{
    uint64_t size = data[0]->size;
    Arrays arrays = arrays_of((const char *[2]){0}, (uint64_t[]){size, size}, (Type[]){type, type});
    for (; arrays.field < type_field_count(arrays.types[0]) && !screening->is_suspect;
         arrays.field++) {
        Column column = arrays_column(&arrays, 0);
        double allowed = rounding_allowed(column.scalar, rtol);
        Tolerance tolerance = {allowed, .allow_flush = true};
        Pass pass = {RULE_ROUNDING, .count = arrays_length(&arrays),
                     .bounds = bounds_between(&column, &column, tolerance),
                     .steepness = steepness_for(column.scalar, allowed)};
        Tally tally;
        if (type_field(arrays.types[0], arrays.field).type.kind == TYPE_POINTER)
            continue;
        TRY(pass_apply(pass, (Operands){data[1], data[0], data[2], {column, column}}, &tally,
                       error));
        size_t lanes = arrays.lanes > column.lanes ? arrays.lanes : column.lanes;
        screening->is_suspect = pass.count >= ONE_STEEP || tally.total % ONE_STEEP ||
                                slope_is_possible(tally.total / ONE_STEEP, tally.count, lanes);
        screening->largest = fmax(screening->largest, tally.largest);
    }
    return STATUS_OK;
}

static Status screen(Resident *resident, const Data data[2], size_t slot, Type type, double rtol,
                     Screening *screening, Error *error)
{
    Data second;
    TRY(cross(resident, 1, &data[1], &second, error));
    TRY(data_equal(&data[0], &second, &screening->is_equal, error));
    if (!screening->is_equal)
        TRY(screen_fields((const Data *[]){&data[0], &second, &resident->places[0].kept[slot]},
                          type, rtol, screening, error));
    return hand_over(&second, false, error);
}

static Status prepare_both(Resident *resident, const Bytes bytes[2], Error *error)
{
    if (bytes[0].size != bytes[1].size)
        return FAIL(error, STATUS_FAILED, "two buffers that are compared differ in size");
    TRY(prepare_for(&resident->places[0], bytes[0], error));
    return prepare_for(&resident->places[1], bytes[1], error);
}

Status resident_screen(Resident *resident, const Bytes bytes[2], size_t slot, Type type,
                       double rtol, Screening *screening, Error *error)
{
    const Place *first = resident->places;
    Data data[2] = {0};
    *screening = (Screening){0};
    if (slot >= first->kept_count || first->kept[slot].size != bytes[0].size)
        return FAIL(error, STATUS_FAILED, "a buffer was not kept before its launch");
    Status status = prepare_both(resident, bytes, error);
    for (size_t side = 0; side < 2 && status == STATUS_OK; side++)
        status = look_at(&resident->places[side], bytes[side], &data[side], error);
    if (status == STATUS_OK)
        status = screen(resident, data, slot, type, rtol, screening, error);
    for (size_t side = 0; side < 2; side++)
        data_release(&data[side]);
    return status;
}

static Status overwrite(Resident *resident, const Data *first, Bytes bytes, Error *error)
{
    Place *place = &resident->places[1];
    Data own, arrived;
    TRY(wait_for(place, error));
    if (!borrow(place, bytes, &own)) {
        char *values;
        Status status = data_map(first, true, &values, error);
        if (status == STATUS_OK)
            status = replay_write_part(place->side->replay, place->side->queue, bytes.allocation,
                                       bytes.offset, bytes.size, values, error);
        return data_unmap(first, false, values, status, error);
    }
    Status status = cross(resident, 0, first, &arrived, error);
    if (status == STATUS_OK)
        status = data_copy(&own, &arrived, error);
    data_release(&own);
    return status == STATUS_OK ? hand_over(&arrived, false, error) : status;
}

Status resident_equalise(Resident *resident, const Bytes bytes[2], Error *error)
{
    Data first;
    TRY(prepare_both(resident, bytes, error));
    Status status = look_at(resident->places, bytes[0], &first, error);
    if (status == STATUS_OK)
        status = overwrite(resident, &first, bytes[1], error);
    data_release(&first);
    return status;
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
    release_crossings(resident);
    for (Place *place = resident->places; place < resident->places + 2; place++) {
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
