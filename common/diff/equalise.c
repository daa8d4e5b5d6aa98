/* Giving a launch that follows the values of the one that leads, so that rounding cannot
 * accumulate. */
#include "diff/walk.h"

#include "base/host.h"
#include "diff/pairing.h"

#include <stdlib.h>

static bool is_address(const Arrays *arrays)
{
    return type_field(arrays->types[0], arrays->field).type.kind == TYPE_POINTER;
}

static bool has_changed(const Column *now, const char *earlier, size_t index)
{
    return !earlier || memcmp(column_address(now, index), earlier + column_offset(now, index),
                              scalar_size(now->scalar)) != 0;
}

void arrays_give(Arrays arrays, size_t to, char *values)
{
    for (arrays.field = 0; arrays.field < type_field_count(arrays.types[0]); arrays.field++) {
        Column from = arrays_column(&arrays, !to), own = arrays_column(&arrays, to);
        size_t length = is_address(&arrays) ? 0 : arrays_length(&arrays);
        for (size_t i = 0; i < length; i++) {
            char *place = values + column_offset(&own, i);
            if (!has_changed(&from, arrays.earlier[!to], i) &&
                !has_changed(&own, arrays.earlier[to], i))
                continue;
            if (from.scalar == own.scalar)
                memcpy(place, column_address(&from, i), scalar_size(own.scalar));
            else
                scalar_write(own.scalar, place, 0, scalar_round(own.scalar, column_read(&from, i)));
        }
    }
}

static double field_distance(const Arrays *arrays)
{
    Column first = arrays_column(arrays, 0), second = arrays_column(arrays, 1);
    size_t length = is_address(arrays) ? 0 : arrays_length(arrays);
    double distance = 0, size = 0;
    for (size_t i = 0; i < length; i++) {
        if (first.scalar == second.scalar && !has_changed(&first, arrays->values[1], i))
            continue;
        long double a = column_read(&first, i), b = column_read(&second, i);
        if (a == b || (isnan(a) && isnan(b)) ||
            (!has_changed(&first, arrays->earlier[0], i) &&
             !has_changed(&second, arrays->earlier[1], i)))
            continue;
        if (!scalar_is_real(first.scalar) || !isfinite(a - b))
            return INFINITY;
        distance = fmax(distance, (double)fabsl(a - b));
        size = fmax(size, (double)fmaxl(fabsl(a), fabsl(b)));
    }
    return distance > 0 ? distance / size : 0;
}

double arrays_distance(Arrays arrays)
{
    double widest = 0;
    for (arrays.field = 0; arrays.field < type_field_count(arrays.types[0]); arrays.field++)
        widest = fmax(widest, field_distance(&arrays));
    return widest;
}

static Snapshot *snapshot_of(const Event *launch, const Allocation *allocation)
{
    Snapshot *own = launch->launch.snapshots;
    while (own->allocation != allocation)
        own++;
    return own;
}

/* Other parts of the allocation may have been given values already, so it is read anew. */
static Status give(Walk *walk, size_t to, const Region *region, const Arrays *arrays, Error *error)
{
    const ReplaySide *side = &walk->reader.sides[to];
    char *bytes;
    TRY(host_allocate(region->allocation->size, (void **)&bytes, error));
    const Content *latest = reader_recall(&walk->reader, to, region->allocation);
    Status status = STATUS_OK;
    if (latest)
        memcpy(bytes, latest->stored, latest->size);
    else
        status = replay_read(side->replay, side->queue, region->allocation, bytes, error);
    if (status == STATUS_OK) {
        arrays_give(*arrays, to, bytes + region->offset);
        status = reader_write(&walk->reader, to, region->allocation, bytes, error);
    }
    free(bytes);
    return status;
}

Status equalise_output(Walk *walk, const LaunchPair *pair, size_t follower,
                       const BufferPair *buffer, Error *error)
{
    Region regions[2];
    Arrays arrays;
    if (buffer_compare(walk->search->diff, buffer, pair, AFTER, regions, &arrays) !=
        VALUES_AVAILABLE)
        return STATUS_OK;
    return give(walk, follower, &regions[follower], &arrays, error);
}

/* Whether a gap in what the hosts sent can come from the drift of what they had received. */
static bool host_explains(DiffSearch *search, const LaunchPair *pair, double distance, double drift)
{
    if (!(distance <= HOST_MAY_WIDEN * drift) || isinf(distance))
        return false;
    if (distance > HOST_WIDENS * drift || distance >= FAR_APART)
        search_note_sign(search, SIGN_UNEQUAL_INPUTS, pair);
    return true;
}

static Status equalise_input(Walk *walk, const LaunchPair *pair, size_t follower,
                             const BufferPair *buffer, bool *rest_differs, Error *error)
{
    DiffSearch *search = walk->search;
    Region regions[2];
    Difference own = {.buffer = buffer};
    Availability values = buffer_compare(search->diff, buffer, pair, BEFORE, regions, &own.arrays);
    double drift = 0;
    for (size_t side = 0; side < 2 && regions[0].allocation && regions[1].allocation; side++) {
        size_t index = regions[side].allocation->index;
        walk->sides[side].types[index] =
            regions[type_is_known(regions[side].type) ? side : !side].type;
        drift = fmax(drift, walk->sides[side].sent_drift[index]);
    }
    if (values == VALUES_EQUAL || is_never_read(pair, buffer))
        return STATUS_OK;
    bool is_close = values == VALUES_AVAILABLE &&
                    !difference_measure(&own, regions, (Allowance){.rtol = search->diff->rtol});
    if (!is_close || own.gap.doubtful) {
        bool is_explained = values == VALUES_AVAILABLE && drift > 0 &&
                            host_explains(search, pair, arrays_distance(own.arrays), drift);
        *rest_differs |= !is_close && !is_explained;
        if (!is_close && !is_explained)
            return STATUS_OK;
        if (!is_explained)
            search_note_sign(search, SIGN_UNEQUAL_INPUTS, pair);
    }
    if (own.gap.largest == 0)
        return STATUS_OK;
    search->inputs_were_equalised = true;
    const Allocation *allocation = regions[follower].allocation;
    TRY(give(walk, follower, &regions[follower], &own.arrays, error));
    return reader_read(&walk->reader, follower, allocation,
                       &snapshot_of(pair->launches[follower], allocation)->before, error);
}

/* The call is the worker's own copy. */
static void give_argument(Walk *walk, const Event *launch, const ValuePair *value, size_t to)
{
    Arena *arena = &walk->reader.arena;
    RecordedCall *call = arena_copy(arena, launch->launch.call, sizeof *call);
    char *bytes = arena_copy(arena, value->bytes[to], value->sizes[to]);
    arrays_give(arrays_of(value->bytes, value->sizes, value->types), to, bytes);
    call->arguments =
        arena_copy(arena, call->arguments, call->argument_count * sizeof *call->arguments);
    call->arguments[value->operands[to]->index].bytes = bytes;
    ((Event *)launch)->launch.call = call;
    walk->search->inputs_were_equalised = true;
}

Status equalise_inputs(Walk *walk, const LaunchPair *pair, size_t follower, bool *rest_differs,
                       Error *error)
{
    DiffSearch *search = walk->search;
    Arena arena = {0};
    ValuePairs values = pair_values(pair, &arena);
    for (const ValuePair *own = values.items; own < values.items + values.count; own++) {
        if (!own->operands[0] || !own->operands[1] || own->gap == 0)
            continue;
        if (scalar_is_real(own->scalar) &&
            (own->gap <= constant_allowed(own->scalar, search->diff->rtol) ||
             host_explains(search, pair, own->gap, search->received_drift)))
            give_argument(walk, pair->launches[follower], own, follower);
        else
            *rest_differs |= own->scalar != SCALAR_UNKNOWN;
    }
    arena_release(&arena);
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        TRY(equalise_input(walk, pair, follower, &pair->kernels->buffers[i], rest_differs, error));
    return STATUS_OK;
}
