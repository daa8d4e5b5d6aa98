#include "reproduce/values.h"

#include "replay/replay.h"

#include <math.h>

const Allocation *argument_allocation(const RecordedArgument *argument)
{
    return argument->kind == PASSED_VIEW ? argument->view->allocation : argument->allocation;
}

void buffer_types_learn(BufferTypes *types, const Event *launch)
{
    const RecordedCall *call = launch->launch.call;
    types->latest = launch;
    for (size_t i = 0; i < call->argument_count; i++) {
        const Allocation *allocation = argument_allocation(&call->arguments[i]);
        if (allocation)
            types->last_user[allocation->index] = launch;
    }
}

/* `diff` passes over addresses, but two replays of one recording have the same ones. */
static Type with_addresses_as_numbers(Type type, Arena *arena)
{
    if (type.kind == TYPE_POINTER)
        return type_of(SCALAR_ULONG, 1);
    if (!type.field_count)
        return type;
    Field *fields = arena_copy(arena, type.fields, type.field_count * sizeof *fields);
    for (Field *field = fields; field < fields + type.field_count; field++)
        if (field->type.kind == TYPE_POINTER)
            field->type = type_of(SCALAR_ULONG, field->type.lanes);
    type.fields = fields;
    return type;
}

/* A stretch of an allocation that has one name and type. */
typedef struct {
    Region region;
    const char *name;   /* NULL for bytes that no argument leads to */
    bool is_normalised; /* an image's channels, which a runtime may round either way */
} Stretch;

static Stretch stretch_of_argument(const Operand *operand, const Event *launch)
{
    static const Scalar CHANNELS[2][2] = {{SCALAR_UCHAR, SCALAR_USHORT},
                                          {SCALAR_CHAR, SCALAR_SHORT}};
    Stretch stretch = {operand_region(operand, launch), .name = operand->name};
    const ImageView *view = launch->launch.call->arguments[operand->index].view;
    ChannelKind kind = view ? view->image.channel_kind : CHANNEL_FLOAT;
    stretch.is_normalised =
        (kind == CHANNEL_UNORM || kind == CHANNEL_SNORM) && view->image.channel_bytes <= 2;
    if (stretch.is_normalised)
        stretch.region.type =
            type_of(CHANNELS[kind == CHANNEL_SNORM][view->image.channel_bytes > 1],
                    channels_count(view->image.channels));
    return stretch;
}

static Stretch stretch_at(const BufferTypes *types, const Event *launch,
                          const Allocation *allocation, uint64_t at)
{
    const Kernel *kernel = launch ? kernel_of(types->kernels, launch) : NULL;
    Stretch found = {.region = {allocation, at, .size = allocation->size - at}};
    uint64_t next = allocation->size;
    for (size_t i = 0; kernel && i < kernel->argument_count; i++) {
        if (argument_allocation(&launch->launch.call->arguments[i]) != allocation)
            continue;
        Stretch own = stretch_of_argument(&kernel->operands[i], launch);
        if (own.region.offset > at)
            next = least(next, own.region.offset);
        bool is_better = !found.name || !type_is_known(found.region.type) ||
                         (type_is_known(own.region.type) && !kernel->operands[i].is_const);
        if (own.region.offset == at && own.region.size >= type_size(own.region.type) && is_better)
            found = own;
    }
    if (!found.name)
        found.region.size = next - at;
    return found;
}

static void allow_one_step(Difference *difference)
{
    Tolerance step = {.atol = 1, .applies_to_integers = true};
    Differences found = arrays_compare(&difference->arrays, step);
    difference->gap.tolerance = step;
    difference->gap.beyond = found.count;
    difference->gap.doubtful = 0;
    difference->gap.first = found.first;
    if (!found.count)
        difference->gap.largest =
            ldexp(1, -8 * (int)scalar_size(arrays_scalar(&difference->arrays)));
}

/* A known type that differs says more than bytes that do, and those more than rounding. */
static double rank(const Difference *difference)
{
    return difference->gap.beyond     ? 4 - difference_is_untyped(difference)
           : difference->gap.doubtful ? 2.5
                                      : difference->gap.largest;
}

static Label name_of(const Stretch *stretch)
{
    const Allocation *allocation = stretch->region.allocation;
    const char *name = stretch->name ? stretch->name : allocation->symbol;
    return name ? label_printf("%s", name) : label_printf("buffer%zu", allocation->index + 1);
}

static Arrays arrays_in(Region *region, const char *const values[2], Arena *arena)
{
    region->type = with_addresses_as_numbers(region->type, arena);
    return arrays_of((const char *[]){values[0] + region->offset, values[1] + region->offset},
                     (uint64_t[]){region->size, region->size},
                     (Type[]){region->type, region->type});
}

void buffer_nudge(const BufferTypes *types, const Allocation *allocation, unsigned trial,
                  char *bytes, NudgedRun *run)
{
    for (uint64_t at = 0; at < allocation->size;) {
        Region region = stretch_at(types, types->latest, allocation, at).region;
        uint64_t size = region.size - region.size % type_size(region.type);
        double largest = values_nudge(region.type, bytes + at, size, trial, allocation->index + at);
        run->input_size = fmax(run->input_size, largest);
        run->is_partial |= !type_is_known(region.type);
        at += size;
    }
}

typedef struct {
    const BufferTypes *types;
    uint64_t offset;
} StretchNudger;

static bool nudge_stretch(void *context, unsigned trial, NudgedRun *run)
{
    const StretchNudger *own = context;
    if (!own->types->nudger || !own->types->nudger(own->types->nudger_context, trial, run))
        return false;
    run->before += own->offset;
    run->after += own->offset;
    return true;
}

BufferGap buffer_gap(const BufferTypes *types, const Allocation *allocation,
                     const char *const values[2], const char *earlier, Arena *arena)
{
    BufferGap worst = {0};
    const Event *launch = earlier ? types->latest : types->last_user[allocation->index];
    double largest = 0;
    for (uint64_t at = 0, size; at < allocation->size; at += size) {
        Stretch stretch = stretch_at(types, launch, allocation, at);
        Region region = stretch.region;
        Difference own = {.arrays = arrays_in(&region, values, arena),
                          .skipped = stretch.name ? 0 : at};
        size = own.arrays.count * type_size(own.arrays.types[0]);
        if (memcmp(values[0] + at, values[1] + at, size) == 0)
            continue;
        own.arrays.earlier[0] = own.arrays.earlier[1] = earlier ? earlier + at : NULL;
        own.arrays.nudger = nudge_stretch;
        own.arrays.nudger_context = &(StretchNudger){types, at};
        Allowance allowance = {.rtol = types->rtol};
        (void)difference_measure(&own, (Region[]){region, region}, allowance);
        if ((own.gap.beyond || own.gap.doubtful) && stretch.is_normalised)
            allow_one_step(&own);
        own.arrays.nudger = NULL;
        largest = fmax(largest, own.gap.largest);
        if (rank(&own) > rank(&worst.difference))
            worst = (BufferGap){own, .buffer = name_of(&stretch)};
    }
    Gap *gap = &worst.difference.gap;
    gap->largest = largest;
    worst.is_doubtful = !gap->beyond && gap->doubtful;
    gap->beyond = worst.is_doubtful ? gap->doubtful : gap->beyond;
    return worst;
}

/* One value's few repeats show less of its spread than a whole buffer's do. */
static const double VALUE_SPREAD_FACTOR = 16;

static void excuse_field(const Arrays *runs, const char *expected, char *steady)
{
    Column first = arrays_column(runs, 0), second = arrays_column(runs, 1);
    Column wanted = column_of(runs->types[0], runs->field, expected);
    Column got = column_of(runs->types[0], runs->field, steady);
    size_t size = scalar_size(first.scalar);
    for (size_t i = 0; i < arrays_length(runs); i++) {
        if (memcmp(column_address(&first, i), column_address(&second, i), size) == 0)
            continue;
        long double noise = fabsl(column_read(&first, i) - column_read(&second, i));
        long double gap = fabsl(column_read(&wanted, i) - column_read(&got, i));
        if (!(gap > VALUE_SPREAD_FACTOR * noise))
            memcpy(steady + column_offset(&first, i), column_address(&wanted, i), size);
    }
}

void buffer_excuse_noise(const BufferTypes *types, const Allocation *allocation,
                         const char *const runs[2], const char *expected, char *steady,
                         Arena *arena)
{
    for (uint64_t at = 0; at < allocation->size;) {
        Region region = stretch_at(types, types->latest, allocation, at).region;
        Arrays arrays = arrays_in(&region, runs, arena);
        for (; arrays.field < type_field_count(arrays.types[0]); arrays.field++)
            excuse_field(&arrays, expected + at, steady + at);
        at += arrays.count * type_size(arrays.types[0]);
    }
}

bool is_left_unwritten(const Difference *difference, size_t side)
{
    static const uint32_t WORDS[] = {REPLAY_POISON, REPLAY_POISON};
    Column column = arrays_column(&difference->arrays, side);
    size_t size = scalar_size(column.scalar);
    return size >= sizeof *WORDS && size <= sizeof WORDS &&
           memcmp(column_address(&column, difference->gap.first), WORDS, size) == 0;
}

void download_scatter(const Event *download, const char *rows, char *allocation)
{
    const RecordedTransfer *transfer = download->transfer;
    TransferRows shape = download->flags & EVENT_STRIDED
                             ? transfer->rows
                             : (TransferRows){transfer->size, .height = 1};
    for (uint64_t row = 0; row * shape.width < transfer->size; row++)
        memcpy(allocation + transfer->from_offset + row / shape.height * shape.from.slice +
                   row % shape.height * shape.from.row,
               rows + row * shape.width, shape.width);
}

static const uint32_t POISON = REPLAY_POISON, ZERO = 0;

/* The offset of the next word of poison from `at` on; or the size. */
static size_t next_poison(const char *bytes, size_t size, size_t at)
{
    const char *found = memmem(bytes + at, size - at, &POISON, sizeof POISON);
    return found ? (size_t)(found - bytes) : size;
}

bool lacks_a_write(const char *received, const char *recorded, size_t size)
{
    for (size_t at = 0; (at = next_poison(received, size, at)) < size; at += sizeof POISON)
        if (memcmp(recorded + at, &POISON, sizeof POISON) != 0 &&
            memcmp(recorded + at, &ZERO, sizeof ZERO) != 0)
            return true;
    return false;
}

void forgive_zeros(char *received, const char *recorded, size_t size)
{
    for (size_t at = 0; (at = next_poison(received, size, at)) < size; at += sizeof POISON)
        if (memcmp(recorded + at, &ZERO, sizeof ZERO) == 0)
            memset(received + at, 0, sizeof ZERO);
}
