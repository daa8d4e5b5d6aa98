#include "replay/worker.h"

#include "backend/platform.h"
#include "capture/format.h"
#include "replay/private.h"
#include "run/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* With no limit given, a wait may take this long, and so many times the longest recorded launch. */
static const double LEAST_TIMEOUT_NS = 5e9, MOST_SLOWDOWN = 20;

/* What the worker leaves for its supervisor. Recorded code may have written over any of it. */
typedef struct {
    ReplayPosition positions[MOST_REPLAY_SIDES];
    ReplaySide sides[MOST_REPLAY_SIDES];
    bool has_returned;
    Status status;
    Error error;
    _Alignas(max_align_t) char context[];
} Shared;

typedef struct {
    ReplayTask *task;
    Shared *shared;
    double timeout_ns;
    ProgressLine progress;
    bool is_careful; /* it makes one pass, and waits after each command */
} Supervision;

/* How one worker ended. */
typedef struct {
    Status status;
    bool has_died, timed_out;
    size_t side;
    Phase phase;
} Attempt;

static bool has_recorded_name(const DeviceInfo *device, const Recording *recording)
{
    return strncmp(device->name.text, recording->device, sizeof(LogHeader){0}.device - 1) == 0;
}

static Status find_device(Platforms *platforms, ReplaySide *side, Error *error)
{
    const Recording *recording = side->recording;
    TargetName target = side->named ? *side->named : (TargetName){.api = recording->api};
    if (target.api != recording->api)
        return FAIL(error, STATUS_UNAVAILABLE, "a recording of %s cannot be replayed on %s",
                    API_TITLES[recording->api], target_label(target).text);
    const Platform *platform = platform_get(platforms, target.api);
    const DeviceList *devices = &platform->devices;
    for (size_t i = 0; !side->named && !target.has_index && i < devices->count; i++)
        if (has_recorded_name(&devices->items[i], recording))
            target = (TargetName){target.api, true, i};
    size_t index;
    TRY(target_find(platforms, &(TargetNames){&target, .count = 1}, target, &index, error));
    side->target = (TargetName){target.api, true, index};
    side->info = devices->items[index];
    side->is_recorded_device = has_recorded_name(&side->info, recording);
    side->backend = platform->backend;
    return STATUS_OK;
}

static Status open_sides(const Supervision *supervision, Error *error)
{
    static Platforms platforms;
    ReplayTask *task = supervision->task;
    for (size_t i = 0; i < task->side_count; i++) {
        TRY(find_device(&platforms, &task->sides[i], error));
        supervision->shared->sides[i] = task->sides[i];
    }
    for (size_t i = 0; i < task->side_count; i++) {
        ReplaySide *side = &task->sides[i];
        watch_enter(i, PHASE_STARTING);
        TRY(side->backend->open(side->target.index, &side->device, error));
        TRY(side->backend->open_queue(side->device, &side->queue, error));
        TRY(replay_open(side->recording, side->backend, side->device, &side->replay, error));
        side->replay->position = &supervision->shared->positions[i];
    }
    return STATUS_OK;
}

static Status pass_carefully(const ReplayTask *task, Error *error)
{
    for (const ReplaySide *side = task->sides; side < task->sides + task->side_count; side++)
        TRY(replay_pass(side->replay, side->queue, side->replay->position->unwritten, NULL, error));
    return STATUS_OK;
}

/* Nothing is closed, since a driver that a kernel has damaged may crash in closing it. */
static Status work(void *context, Error *error)
{
    const Supervision *supervision = context;
    ReplayTask *task = supervision->task;
    Shared *shared = supervision->shared;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0)
        dup2(nowhere, STDOUT_FILENO);
    *error->message = '\0';
    Status status = open_sides(supervision, error);
    if (status == STATUS_OK)
        status = supervision->is_careful ? pass_carefully(task, error)
                                         : task->work(task->sides, task->context, error);
    if (task->context_size)
        memcpy(shared->context, task->context, task->context_size);
    shared->status = status;
    shared->error = *error;
    shared->has_returned = true;
    _Exit(STATUS_OK);
}

static void tick(void *context, const Watch *watch)
{
    Supervision *supervision = context;
    size_t side = watch->side < supervision->task->side_count ? watch->side : 0;
    const ReplayPosition *position = &supervision->shared->positions[side];
    const Recording *recording = supervision->task->sides[side].recording;
    size_t launch = position->done ? position->newest : 0;
    progress_show(&supervision->progress, "%s %s, pass %zu: launch %zu of %zu",
                  progress_bar(launch, recording->launch_count).text,
                  supervision->is_careful ? "finding the failure" : "replaying",
                  position->passes ? position->passes : 1, launch, recording->launch_count);
}

static Attempt attempt(Supervision *supervision, Result *result, Error *error)
{
    Shared *shared = supervision->shared;
    size_t count = supervision->task->side_count;
    shared->has_returned = false;
    for (size_t i = 0; i < count; i++)
        shared->positions[i] = (ReplayPosition){i, supervision->is_careful,
                                                .unwritten = shared->positions[i].unwritten};
    Result unwanted = {0};
    Task task = {work, tick, supervision, .timeout_ns = supervision->timeout_ns};
    Ending ending = supervise(&task, result ? result : &unwanted);
    result_release(&unwanted);
    progress_clear(&supervision->progress);
    Attempt made = {ending.status, .timed_out = ending.timed_out,
                    .side = ending.side < count ? ending.side : 0, ending.phase};
    if (ending.status == STATUS_INTERRUPTED) {
        error_set(error, "interrupted");
    } else if (ending.status == STATUS_OK && shared->has_returned) {
        made.status = shared->status;
        error_set(error, "%.*s", ERROR_CAPACITY - 1, shared->error.message);
    } else {
        made.status = STATUS_FAILED;
        made.has_died = true;
        error_set(error, "%s", ending.status ? ending.cause.message : "ended its process");
    }
    if (made.timed_out && made.phase == PHASE_RUNNING)
        error_set(error, "did not end within %.3g s", supervision->timeout_ns / unit_in_ns(UNIT_S));
    return made;
}

/* The one command that can have caused a failure; or NULL. */
static const Event *only_suspect(const Supervision *supervision, const Attempt *made)
{
    const ReplayPosition *positions = supervision->shared->positions, *own = &positions[made->side];
    const Recording *recording = supervision->task->sides[made->side].recording;
    if (made->has_died && positions[!made->side].queued_launches)
        return NULL;
    const Event *current =
        own->current - 1 < recording->event_count ? &recording->events[own->current - 1] : NULL;
    const Event *newest =
        own->newest - 1 < recording->launch_count ? recording->launches[own->newest - 1] : NULL;
    if (!made->has_died && !own->has_failed)
        return NULL;
    if (!own->queued_launches || (!made->has_died && made->status != STATUS_FAILED))
        return current && is_command(current) ? current : NULL;
    return own->queued_launches == 1 && (made->has_died || !current || current == newest) ? newest
                                                                                          : NULL;
}

static bool launches_were_queued(const Shared *shared)
{
    return shared->positions[0].queued_launches || shared->positions[1].queued_launches;
}

/* A worker that returned has named the command in its message already. */
static void blame(Supervision *supervision, Attempt made, ReplayFailure *failure, Error *error)
{
    const Event *command = only_suspect(supervision, &made);
    const ReplayPosition *position = &supervision->shared->positions[made.side];
    uint32_t newest = position->queued_launches ? position->newest : 0;
    if (failure && !command && made.status == STATUS_FAILED &&
        (made.has_died || position->has_failed) && launches_were_queued(supervision->shared)) {
        Error again;
        supervision->is_careful = true;
        Attempt careful = attempt(supervision, NULL, &again);
        command = careful.status == STATUS_FAILED ? only_suspect(supervision, &careful) : NULL;
        if (command) {
            made = careful;
            *error = again;
        }
    }
    if (made.has_died && command)
        error_prefix(error, "%s ", command_name(command).text);
    else if (made.has_died && newest)
        error_prefix(error, "launch %u or one before it ", newest);
    else if (made.has_died)
        error_prefix(error, "the replay ");
    if (failure)
        *failure = (ReplayFailure){command, made.side, made.timed_out};
}

/* A launch with no time, as before a crash, may have taken as long as the program. */
static double recorded_timeout_ns(const Recording *recording)
{
    uint64_t longest_ns = 0;
    for (size_t i = 0; i < recording->launch_count; i++) {
        const Event *launch = recording_visit(recording, recording->launches[i]);
        uint64_t ns = launch->device_end_ns ? launch->device_end_ns - launch->device_start_ns
                                            : recording->whole_ns;
        longest_ns = ns > longest_ns ? ns : longest_ns;
    }
    return LEAST_TIMEOUT_NS + MOST_SLOWDOWN * (double)longest_ns;
}

static void copy_back(const Shared *shared, ReplayTask *task)
{
    if (shared->has_returned && task->context_size)
        memcpy(task->context, shared->context, task->context_size);
    for (size_t i = 0; i < task->side_count; i++) {
        task->sides[i].target = shared->sides[i].target;
        task->sides[i].info = shared->sides[i].info;
        task->sides[i].is_recorded_device = shared->sides[i].is_recorded_device;
    }
}

Status replay_supervise(ReplayTask *task, Result *result, ReplayFailure *failure, Error *error)
{
    Supervision supervision = {task, .timeout_ns = task->timeout_ns, .progress = progress_begin()};
    if (failure)
        *failure = (ReplayFailure){0};
    for (size_t i = 0; i < task->side_count; i++) {
        const Recording *recording = task->sides[i].recording;
        if (recording->unreplayable)
            return FAIL(error, STATUS_UNDECIDED, "%s", recording->unreplayable);
        if (task->timeout_ns <= 0)
            supervision.timeout_ns = fmax(supervision.timeout_ns, recorded_timeout_ns(recording));
    }
    size_t size = sizeof(Shared) + task->context_size;
    supervision.shared =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (supervision.shared == MAP_FAILED)
        return FAIL(error, STATUS_FAILED, "cannot start a process: %s", strerror(errno));
    Attempt made = attempt(&supervision, result, error);
    copy_back(supervision.shared, task);
    if (made.status != STATUS_OK && made.status != STATUS_INTERRUPTED)
        blame(&supervision, made, failure, error);
    munmap(supervision.shared, size);
    if (supervisor_interrupted())
        return FAIL(error, STATUS_INTERRUPTED, "interrupted");
    return made.status;
}
