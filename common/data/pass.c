#include "data/pass.h"

#include "base/parallel.h"

/* So many indices take a core about as long as it takes to start a thread. */
enum { HOST_GRAIN = 1 << 16 };

typedef struct {
    Pass pass;
    Column a, b;
    char *out;
    Tally tallies[MOST_THREADS];
} HostPass;

/* The common cases get loops with no choices left in them, or the C library's own. */
RULE Tally run_range(Rule compiled, const HostPass *host, LoopRange range)
{
    Column a = host->a, b = host->b;
    Pass pass = host->pass;
    size_t start = 8 * range.first, bytes = 8 * (range.end - range.first);
    if (compiled <= RULE_HASH && start + bytes <= pass.size) {
        if (compiled == RULE_SET)
            memset(host->out + start, (uint8_t)pass.bits[0], bytes);
        if (compiled == RULE_SET ||
            (compiled == RULE_UNEQUAL && memcmp(a.bytes + start, b.bytes + start, bytes) == 0))
            return (Tally){.visited = range.end - range.first};
        pass.size = 0; /* no word here is short */
        return pass_run(compiled, pass, a, b, host->out, range.first, range.end, 1);
    }
    if (compiled >= RULE_NONFINITE && pass.rule >= RULE_NONFINITE && a.is_packed && b.is_packed &&
        a.scalar == SCALAR_FLOAT && b.scalar == SCALAR_FLOAT) {
        pass.bounds.scalar = SCALAR_FLOAT;
        return pass_run(compiled, pass, (Column){a.bytes, SCALAR_FLOAT, .is_packed = true},
                        (Column){b.bytes, SCALAR_FLOAT, .is_packed = true}, host->out, range.first,
                        range.end, 1);
    }
    return pass_run(compiled, pass, a, b, host->out, range.first, range.end, 1);
}

static Status run_on_thread(void *context, LoopRange range, Error *error)
{
    (void)error;
    HostPass *host = context;
    Tally *tally = &host->tallies[range.thread];
#define RUN_IF(compiled)                                                                           \
    if (host->pass.rule == (compiled) || (compiled) == RULE_ANY) {                                 \
        *tally = tally_merge(*tally, run_range(compiled, host, range));                            \
        return STATUS_OK;                                                                          \
    }
    EACH_COMPILED_RULE(RUN_IF)
}

Status pass_on_host(Pass pass, Operands operands, Tally *tally, Error *error)
{
    enum { A, B, OUT, OPERANDS };
    const Data *data[] = {operands.a, operands.b == operands.a ? NULL : operands.b, operands.out};
    bool overwrites = pass.rule == RULE_SET || pass.rule == RULE_FLAG;
    char *bytes[OPERANDS] = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; i < OPERANDS && status == STATUS_OK; i++)
        status = data[i] ? data_map(data[i], i != OUT || !overwrites, &bytes[i], error) : STATUS_OK;
    HostPass host = {pass, operands.columns[A], operands.columns[B], .out = bytes[OUT]};
    host.a.bytes = bytes[A];
    host.b.bytes = data[B] ? bytes[B] : bytes[A];
    if (status == STATUS_OK)
        status = parallel_for(pass.count, pass.rule == RULE_FLAG ? HOST_GRAIN / 64 : HOST_GRAIN,
                              run_on_thread, &host, error);
    for (size_t i = 0; i < OPERANDS; i++)
        status = data[i] ? data_unmap(data[i], i == OUT, bytes[i], status, error) : status;
    *tally = (Tally){0};
    for (size_t i = 0; i < MOST_THREADS; i++)
        *tally = tally_merge(*tally, host.tallies[i]);
    return status;
}

static ColumnLayout layout_of(const Column *column)
{
    size_t places = column->stride;
    for (size_t lane = 0; column->offsets && lane < column->lanes; lane++)
        places |= column->offsets[lane];
    return (ColumnLayout){column->lanes,
                          column->stride,
                          column->scalar,
                          column->is_packed,
                          places % scalar_size(column->scalar) != 0,
                          column->offsets != NULL};
}

/* The lanes' offsets of both columns, in one buffer. There is none if neither has any. */
static Status upload_offsets(OpenDevice *device, const Column columns[2], Buffer **offsets,
                             Error *error)
{
    size_t sizes[2];
    for (size_t i = 0; i < 2; i++)
        sizes[i] = columns[i].offsets ? columns[i].lanes * sizeof(size_t) : 0;
    if (sizes[0] + sizes[1])
        TRY(device->backend->create(device->handle, MEMORY_DEVICE,
                                    (Extent){.bytes = sizes[0] + sizes[1]}, offsets, error));
    for (size_t i = 0; i < 2; i++)
        if (sizes[i])
            TRY(device_write(device, *offsets, i * sizes[0], columns[i].offsets, sizes[i], error));
    return STATUS_OK;
}

static const char *kernel_for(Rule rule)
{
#define NAME_IF(compiled)                                                                          \
    if (rule == (compiled) || (compiled) == RULE_ANY)                                              \
        return "run_" #compiled;
    EACH_COMPILED_RULE(NAME_IF)
}

static Status launch_pass(OpenDevice *device, Launch launch, const Pass *pass,
                          const Operands *operands, Buffer *offsets, Error *error)
{
    Buffer *unused = device->scratch;
    Buffer *buffers[] = {operands->a ? operands->a->buffer : unused,
                         operands->b ? operands->b->buffer : unused,
                         operands->out ? operands->out->buffer : unused, offsets ? offsets : unused,
                         device->tallies};
    Argument arguments[COUNT_OF(buffers) + 1] = {[COUNT_OF(buffers)] =
                                                     argument_value(pass, sizeof *pass)};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        arguments[i] = argument_buffer(i);
    KernelCall call = {kernel_for(pass->rule), launch, arguments,
                       .argument_count = COUNT_OF(arguments)};
    Job *job;
    TRY(device_kernel_of(device, device->pass_program, call, buffers, &job, error));
    Status status = device_run(device, job, error);
    device->backend->release(job);
    return status;
}

Status pass_on_device(OpenDevice *device, size_t most_groups, Pass pass, Operands operands,
                      Tally *tally, Error *error)
{
    Launch launch = streaming_launch(device, pass.count);
    size_t groups = launch.extent.axis[0] < most_groups ? launch.extent.axis[0] : most_groups;
    launch.extent.axis[0] = groups;
    for (size_t i = 0; i < 2; i++)
        pass.layouts[i] = layout_of(&operands.columns[i]);
    Buffer *offsets = NULL;
    Status status = upload_offsets(device, operands.columns, &offsets, error);
    if (status == STATUS_OK)
        status = launch_pass(device, launch, &pass, &operands, offsets, error);
    if (offsets)
        device->backend->destroy(offsets);
    TRY(status);
    Tally tallies[MOST_PASS_GROUPS];
    TRY(device_read(device, device->tallies, 0, tallies, groups * sizeof *tallies, error));
    *tally = (Tally){0};
    for (size_t i = 0; i < groups; i++)
        *tally = tally_merge(*tally, tallies[i]);
    if (tally->visited != pass.count)
        return FAIL(error, STATUS_FAILED,
                    "the device left out some of a buffer that it was to fill or check; set "
                    "TWINBENCH_DATA=host");
    return STATUS_OK;
}

Status pass_apply(Pass pass, Operands operands, Tally *tally, Error *error)
{
    const Data *all[] = {operands.a, operands.b, operands.out};
    const Data *chief = operands.a ? operands.a : operands.out;
    bool on_device = pass.count > 0 && data_stays(chief);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        on_device &=
            !all[i] || (all[i]->device == chief->device && all[i]->memory != MEMORY_PINNED &&
                        all[i]->memory != MEMORY_PAGEABLE);
    return on_device ? pass_on_device(chief->device, MOST_PASS_GROUPS, pass, operands, tally, error)
                     : pass_on_host(pass, operands, tally, error);
}

static Status pass_over_words(Pass pass, Operands operands, uint64_t *total, Error *error)
{
    Tally tally;
    pass.count = (pass.size + 7) / 8;
    TRY(pass_apply(pass, operands, &tally, error));
    *total = tally.total;
    return STATUS_OK;
}

static uint64_t word_of(int byte)
{
    return (uint8_t)byte * 0x0101010101010101U;
}

Status data_set(const Data *data, int byte, Error *error)
{
    return pass_over_words((Pass){RULE_SET, .size = data->size, .bits = {word_of(byte)}},
                           (Operands){.out = data}, &(uint64_t){0}, error);
}

Status data_rewrite(const Data *data, int byte, Error *error)
{
    return pass_over_words((Pass){RULE_REWRITE, .size = data->size,
                                  .bits = {word_of(byte), byte < 0 ? UINT64_MAX : 0}},
                           (Operands){.out = data}, &(uint64_t){0}, error);
}

Status data_hash(const Data *data, uint64_t *hash, Error *error)
{
    return pass_over_words((Pass){RULE_HASH, .size = data->size}, (Operands){.a = data}, hash,
                           error);
}

Status data_equal(const Data *a, const Data *b, bool *equal, Error *error)
{
    uint64_t unequal = a->size != b->size;
    if (!unequal)
        TRY(pass_over_words((Pass){RULE_UNEQUAL, .size = a->size}, (Operands){a, .b = b}, &unequal,
                            error));
    *equal = !unequal;
    return STATUS_OK;
}
