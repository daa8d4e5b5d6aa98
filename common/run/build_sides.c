/* Takes each side from its limits to compiled programs. The sides compile at the same time. */
#include "run/phases.h"

#include "base/host.h"
#include "verify/limits.h"

#include <pthread.h>

typedef struct {
    CaseRun *run;
    size_t index;
    OpenDevice *device; /* NULL for a side that is not live */
    pthread_t thread;
    bool on_thread;
    Status status;
    Error error;
} SideBuild;

static Status check_written_launches(CaseRun *run, size_t index, const LaunchLimits *limits,
                                     Error *error)
{
    const Side *side = &run->model->sides[index];
    Arena arena = {0};
    StepList steps = side_launches(side, false, &arena);
    Status status = STATUS_OK;
    for (size_t i = 0; i < steps.count && status == STATUS_OK; i++) {
        const Step *step = steps.items[i];
        if (step->kind != STEP_KERNEL)
            continue;
        status = check_launch(side, step, &step->call.launch, limits, error);
        if (status != STATUS_OK || !side_is_sequence(side))
            side_set_launch(&run->entry->sides[index], &step->call.launch, run->arena);
    }
    arena_release(&arena);
    return status;
}

static Status check_side(CaseRun *run, size_t index, Error *error)
{
    const Side *sides = run->model->sides, *side = &sides[index];
    const TargetDevice *found = device_set_entry(run->devices, side->target);
    if (found->status != STATUS_OK)
        return FAIL(error, found->status, "%s", found->error.message);
    TRY(check_written_launches(run, index, &found->info.limits, error));
    /* Sides share the host always, and a device's memory only if it is one card. */
    Footprint taken = {0};
    for (size_t i = 0; i < index; i++) {
        const DeviceInfo *other = &device_set_entry(run->devices, sides[i].target)->info;
        Footprint with = is_live(run, i) ? footprint_with(&sides[i], taken) : taken;
        bool same_card =
            other->kind == found->info.kind && same_string(other->uuid.text, found->info.uuid.text);
        taken = (Footprint){same_card ? with.device : taken.device, with.host, with.copies};
    }
    return check_limits(run->model->name, side, &found->info,
                        device_is_crowded(run->model, &found->info), host_free_bytes(), taken,
                        error);
}

static Status open_device(CaseRun *run, size_t index, Error *error)
{
    watch_enter(index, PHASE_PREPARING);
    return device_set_open(run->devices, run->model->sides[index].target, run->result,
                           &run->prepared[index].device, error);
}

static void *build(void *context)
{
    SideBuild *job = context;
    CaseRun *run = job->run;
    job->status = prepared_build(&run->prepared[job->index], job->device,
                                 &run->model->sides[job->index], run->options->math, &job->error);
    return NULL;
}

/* A compiler that runs in this process stays on this thread, so that a crash has a known side. */
static void build_together(CaseRun *run, SideBuild *jobs, size_t count)
{
    for (SideBuild *job = jobs; job < jobs + count; job++)
        job->on_thread = job->device && job->device->backend->compiles_apart &&
                         pthread_create(&job->thread, NULL, build, job) == 0;
    for (SideBuild *job = jobs; job < jobs + count; job++) {
        watch_enter(job->index, PHASE_PREPARING);
        if (job->device && !job->on_thread)
            build(job);
    }
    for (SideBuild *job = jobs; job < jobs + count; job++) {
        watch_enter(job->index, PHASE_PREPARING);
        if (job->on_thread)
            pthread_join(job->thread, NULL);
        if (job->status != STATUS_OK)
            side_fail(&run->entry->sides[job->index], job->status, job->error.message, run->arena);
    }
}

void build_sides(CaseRun *run)
{
    enum { MOST_AT_ONCE = 8 }; /* each nvcc takes some hundreds of megabytes */
    size_t count = run->model->side_count;
    SideBuild *jobs = arena_allocate(run->arena, count, sizeof *jobs);
    for (size_t i = 0; i < count; i++)
        attempt(run, i, check_side);
    for (size_t i = 0; i < count; i++) {
        attempt(run, i, open_device);
        jobs[i] = (SideBuild){run, i, .device = run->prepared[i].device};
    }
    uint64_t start = host_now_ns();
    for (size_t i = 0; i < count; i += MOST_AT_ONCE)
        build_together(run, jobs + i, count - i < MOST_AT_ONCE ? count - i : MOST_AT_ONCE);
    for (size_t i = 0; i < count; i++) /* again, now that the runtimes hold memory of their own */
        attempt(run, i, check_side);
    result_spend(run->result, "prepare", start);
}
