#include "verify/bare_launch.h"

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

static Status launch(PreparedSide *prepared, double timeout_ns, Error *error)
{
    TRY(prepared_open(prepared, false, error));
    Work work = prepared_work(prepared);
    Queue *queue = work.device->queue;
    if (work.reset)
        TRY(work.reset(work.context, queue, error));
    TRY(device_wait(work.device, queue, error));
    signal(SIGALRM, give_up);
    alarm((unsigned)fmin(ceil(timeout_ns / 1e9), INT_MAX));
    Status status = work.enqueue(work.context, queue, error);
    if (status == STATUS_OK)
        status = device_wait(work.device, queue, error);
    alarm(0);
    return status;
}

Status bare_launch(const Side *side, Math math, double timeout_ns, Arena *arena, Error *error)
{
    Side bare = *side;
    Step step = *side->steps;
    Source source = *step.source;
    Api api = side->target.api;
    if (api == API_CUDA) {
        source.flags = (Strings){0};
        strings_add(&source.flags, arena, "-lineinfo");
        for (size_t i = 0; i < step.source->flags.count; i++)
            strings_add(&source.flags, arena, step.source->flags.items[i]);
    }
    step.source = &source;
    bare.steps = &step;
    bare.checks.guards = false;

    Platforms *platforms = arena_allocate(arena, 1, sizeof *platforms);
    size_t index;
    TRY(target_find(platforms, &(TargetNames){0}, side->target, &index, error));
    const Platform *platform = &platforms->apis[api];
    const DeviceInfo *info = &platform->devices.items[index];
    TRY(launch_check(&step.call.launch, &info->limits, error));
    TRY(check_limits(side->name, &bare, info, host_free_bytes(), (Footprint){0}, error));
    OpenDevice device;
    PreparedSide prepared = {0};
    Status status =
        device_open(&device, platform->backend, index, info, (Host){host_now_ns, NULL}, error);
    if (status == STATUS_OK)
        status = prepared_build(&prepared, &device, &bare, math, error);
    if (status == STATUS_OK)
        status = launch(&prepared, timeout_ns, error);
    prepared_close(&prepared);
    device_close(&device);
    return status;
}
