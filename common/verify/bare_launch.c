#include "verify/sanitizer.h"

#include "base/host.h"
#include "verify/limits.h"
#include "verify/prepared_side.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

static void give_up(int number)
{
    static const char MESSAGE[] =
        "twinbench: the launch did not end in time; make the case smaller "
        "with --set, or raise --timeout\n";
    (void)number;
    (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    _exit(STATUS_FAILED);
}

/* Opening a side may run it too, to count a while. */
static Status launch(PreparedSide *prepared, Error *error)
{
    TRY(prepared_open(prepared, false, error));
    Work work = prepared_work(prepared);
    TRY(work_reset(&work, work.device->queue, error));
    return work_run(&work, work.device->queue, error);
}

/* So that a tool can name the lines. */
static void add_line_information(const Side *side, Arena *arena)
{
    StepList kernels = side_kernels(side, true, arena);
    const char *flag = DIALECTS[side->target.api].line_info_flag;
    for (size_t i = 0; flag && i < kernels.count; i++) {
        Strings *flags = &kernels.items[i]->source->flags;
        if (!strings_contain(flags, flag))
            strings_add(flags, arena, flag);
    }
}

Status bare_launch(const Side *side, Math math, double timeout_ns, Arena *arena, Error *error)
{
    Side bare = *side;
    Api api = side->target.api;
    add_line_information(side, arena);
    bare.checks.guards = false;

    Platforms *platforms = arena_allocate(arena, 1, sizeof *platforms);
    size_t index;
    TRY(target_find(platforms, &(TargetNames){0}, side->target, &index, error));
    const Platform *platform = &platforms->apis[api];
    const DeviceInfo *info = &platform->devices.items[index];
    StepList steps = side_launches(side, false, arena);
    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i]->kind == STEP_KERNEL)
            TRY(step_blame(launch_check(&steps.items[i]->call.launch, &info->limits, error),
                           steps.items[i], error));
    TRY(check_limits(side->name, &bare, info, true, host_free_bytes(), (Footprint){0}, error));
    OpenDevice device;
    PreparedSide prepared = {0};
    Status status =
        device_open(&device, platform->backend, index, info, (Host){host_now_ns, NULL}, error);
    if (status == STATUS_OK)
        status = prepared_build(&prepared, &device, &bare, math, error);
    signal(SIGALRM, give_up);
    alarm((unsigned)fmin(ceil(timeout_ns / 1e9), INT_MAX));
    if (status == STATUS_OK)
        status = launch(&prepared, error);
    alarm(0);
    prepared_close(&prepared);
    device_close(&device);
    return status;
}
