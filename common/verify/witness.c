#include "verify/verify.h"

#include "base/watch.h"

#include <inttypes.h>

/* As kernels/harness writes it. */
typedef struct {
    uint32_t groups[2], items[2];
    uint32_t groups_on_axis[AXES], group[AXES];
} Counts;

static uint64_t wide(const uint32_t *words)
{
    return (uint64_t)words[1] << 32 | words[0];
}

static Shape shape_of(const uint32_t *axes)
{
    return (Shape){{axes[0], axes[1], axes[2]}};
}

static Status count_on_device(OpenDevice *device, Launch launch, Counts *counts, Error *error)
{
    Argument out = argument_buffer(0);
    Job *job;
    launch.shared_bytes = 0;
    TRY(device_write(device, device->scratch, 0, counts, sizeof *counts, error));
    TRY(device_kernel(device, (KernelCall){"witness", launch, &out, .argument_count = 1},
                      &device->scratch, &job, error));
    watch_phase(PHASE_RUNNING);
    Status status = device_run(device, job, error);
    watch_phase(PHASE_VERIFYING);
    device->backend->release(job);
    TRY(status);
    return device_read(device, device->scratch, 0, counts, sizeof *counts, error);
}

Status witness_launch(OpenDevice *device, const Launch *passed, const Launch *meant, Label *seen,
                      Error *error)
{
    Counts counts = {0};
    TRY(count_on_device(device, *passed, &counts, error));
    uint64_t groups = wide(counts.groups), items = wide(counts.items);
    Launch ran = launch_cuda(shape_of(counts.groups_on_axis), shape_of(counts.group));
    bool as_meant = shape_equal(launch_items(&ran), launch_items(meant)) &&
                    items == shape_total(launch_items(meant)) &&
                    groups == shape_total(ran.extent) &&
                    (meant->group_auto || shape_equal(ran.group, meant->group));
    if (!as_meant)
        return FAIL(error, STATUS_CHECK,
                    "the device ran %" PRIu64 " items in %" PRIu64 " groups of %s, which is not %s",
                    items, groups, shape_format(ran.group).text, launch_format(meant).text);
    /* Left to choose, the runtime may group the witness and the kernel differently. */
    *seen = label_printf("%" PRIu64 " item%s", items, items == 1 ? "" : "s");
    if (!meant->group_auto)
        *seen = label_printf("%" PRIu64 " group%s, %s", groups, groups == 1 ? "" : "s", seen->text);
    return STATUS_OK;
}
