/* Finds out, before a callback is timed, whether its work is on the queue that it is given, and
 * whether it waits. Each question is first put to one of the harness's kernels, as a control. */
#include "library/callback.h"

#include <math.h>
#include <poll.h>
#include <time.h>

enum {
    HELD_ROUNDS = 5,   /* enough for a median */
    MOST_UNHELD = 4,   /* each lengthens a GPU's hold */
    CONTROL_WAITS = 3, /* enough for a median */
    VOTES_AGAINST = 3, /* a noisy test fails a callback if this many tries do, */
    VOTES_FOR = 2      /* before this many pass it */
};

/* Any command costs about a launch floor. A slope this many times less shows that there was none,
 * and on a GPU one this many times more needs no second look. */
static const double FLOORS = 4;

/* Waiting for an idle queue takes a microsecond or two, and longer after a long wait. */
static const double GPU_SLACK_NS = 20e3, CPU_SLACK_NS = 200e3, SLACK_SHARE = 0.01;
static const double CONTROL_NS = 100e3;

typedef struct {
    size_t tries, against;
} Vote;

/* Counts a try, and says whether another is needed. */
static bool vote_goes_on(Vote *vote, bool is_against)
{
    vote->against += is_against;
    return vote->against < VOTES_AGAINST && ++vote->tries - vote->against < VOTES_FOR;
}

static const char *advice_for(const Callback *callback)
{
    static const char *const ADVICE[] = {
        [API_CUDA] = "launch on the stream that it is given, and hand that to any library, as with "
                     "cublasSetStream",
        [API_OPENCL] = "enqueue on the queue that it is given, and hand that to any library"};
    ONE_ROW_PER_API(ADVICE);
    return ADVICE[callback->borrowing->backend.api];
}

/* A Work, and whether it was ever seen to add to its queue's references. */
typedef struct {
    Work work;
    const Borrowing *borrowing;
    Slope slope;
    bool counted;
    double slopes_ns[HELD_ROUNDS];
} Counted;

static Status enqueue_counting(void *context, Queue *queue, Error *error)
{
    Counted *counted = context;
    size_t before = counted->borrowing->references(queue);
    TRY(counted->work.enqueue(counted->work.context, queue, error));
    counted->counted |= counted->borrowing->references(queue) > before;
    return STATUS_OK;
}

/* On a fresh queue, since a buffer keeps its last command, and so a reference to that one's queue,
 * until its next. */
static Status take_slope(Counted *counted, size_t round, bool *unheld, Error *error)
{
    OpenDevice *device = counted->work.device;
    Work counting = {device, enqueue_counting, .context = counted};
    Sample sample = {.quality = SAMPLE_UNHELD};
    for (size_t i = 0; i < MOST_UNHELD && sample.quality == SAMPLE_UNHELD; i++) {
        sample = (Sample){0};
        TRY(work_reset(&counted->work, device->queue, error));
        Status status = device->backend->open_queue(device->handle, &sample.queue, error);
        if (status == STATUS_OK)
            status = sample_device(&counting, &counted->slope, &sample, error);
        if (sample.queue)
            device->backend->close_queue(sample.queue);
        TRY(status);
    }
    counted->slopes_ns[round] = sample.ns;
    *unheld = sample.quality == SAMPLE_UNHELD;
    return STATUS_OK;
}

static Status require_work(const Callback *callback, bool found, Error *error)
{
    if (found)
        return STATUS_OK;
    return FAIL(error, STATUS_CHECK,
                "the callback puts nothing on its queue, so it does no work or uses another; %s",
                advice_for(callback));
}

/* A CPU's slopes are noisy, so there the queue's references have the last word if they move. */
static Status probe_held(Callback *callback, double wall_ns, bool *unsure, Error *error)
{
    Work work = callback_work(callback);
    bool on_cpu = work.device->info.kind == DEVICE_CPU;
    Counted own = {work, callback->borrowing, .slope = slope_for(&work, wall_ns)};
    Counted floor = {work_floor(work.device), callback->borrowing,
                     .slope = slope_for_floor(&own.work, own.slope)};
    own.slope.hold_ns += 2 * own.slope.launches * callback->enqueue_ns;
    for (size_t round = 0; round < HELD_ROUNDS; round++) {
        TRY(take_slope(&floor, round, unsure, error));
        if (!*unsure)
            TRY(take_slope(&own, round, &callback->waits, error));
        if (*unsure || callback->waits)
            return STATUS_OK;
        if (on_cpu && floor.counted)
            return require_work(callback, own.counted, error);
        *unsure = work.device->marks != TIMER_TRUE;
        if (*unsure || (!on_cpu && own.slopes_ns[round] > FLOORS * floor.slopes_ns[round]))
            return STATUS_OK;
    }
    double own_ns = median_of(own.slopes_ns, HELD_ROUNDS);
    return require_work(callback, FLOORS * own_ns >= median_of(floor.slopes_ns, HELD_ROUNDS),
                        error);
}

/* Launches the work, and times the waits for every other queue. The caller's is waited for `early`,
 * while ours still runs, so that what is there shows even if it is the shorter. */
static Status time_others(const Callback *callback, const Work *work, unsigned launches, bool early,
                          double *ns, Error *error)
{
    const OpenDevice *device = work->device;
    TRY(work_reset(work, device->queue, error));
    for (unsigned i = 0; i < launches; i++)
        TRY(work->enqueue(work->context, device->queue, error));
    uint64_t start = device->host.now();
    if (early)
        TRY(callback->borrowing->wait_for_caller(device->handle, &callback->caller, error));
    *ns = (double)(device->host.now() - start);
    TRY(device_wait(device, device->queue, error));
    start = device->host.now();
    TRY(callback_settle(callback, error));
    *ns += (double)(device->host.now() - start);
    return STATUS_OK;
}

static Status enqueue_control(void *context, Queue *queue, Error *error)
{
    OpenDevice *device = context;
    Job *delay;
    TRY(device_delay(device, CONTROL_NS, &delay, error));
    TRY(device->backend->enqueue(delay, queue, error));
    return device->backend->flush(queue, error);
}

static Status time_idle(const Callback *callback, bool early, double *ns, Error *error)
{
    Work control = {&callback->device->open, enqueue_control, .context = &callback->device->open};
    double waits_ns[CONTROL_WAITS];
    for (size_t i = 0; i < CONTROL_WAITS; i++)
        TRY(time_others(callback, &control, 1, early, &waits_ns[i], error));
    *ns = median_of(waits_ns, CONTROL_WAITS);
    return STATUS_OK;
}

static Status probe_others(Callback *callback, double wall_ns, Error *error)
{
    Work work = callback_work(callback);
    double idle_ns, ns;
    TRY(time_idle(callback, true, &idle_ns, error));
    bool early = idle_ns < CONTROL_NS / 2; /* or an idle queue waits behind a busy one */
    if (!early)
        TRY(time_idle(callback, false, &idle_ns, error));
    double most_ns = 2 * idle_ns + SLACK_SHARE * wall_ns +
                     (work.device->info.kind == DEVICE_CPU ? CPU_SLACK_NS : GPU_SLACK_NS);
    Vote vote = {0};
    do
        TRY(time_others(callback, &work, slope_for(&work, wall_ns).launches, early, &ns, error));
    while (vote_goes_on(&vote, ns > most_ns));
    if (vote.against < VOTES_AGAINST)
        return STATUS_OK;
    return FAIL(error, STATUS_CHECK,
                "after each call another queue is busy, and no clock would include that work; %s",
                advice_for(callback));
}

static double other_threads_ns(void)
{
    struct timespec all, own;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    return (double)(all.tv_sec - own.tv_sec) * 1e9 + (double)(all.tv_nsec - own.tv_nsec);
}

/* A CPU device is some threads of this process. If they work while the given queue is held, or
 * after it has finished, then they run the commands of another queue. */
static Status cpu_runs_elsewhere(const Work *work, double wall_ns, bool *found, Error *error)
{
    enum { MOST_CALLS = 64, SETTLING_MS = 2, WATCHING_MS = 20 }; /* some ticks of the scheduler */
    static const double MOST_IDLE_NS = 1e6;
    const OpenDevice *device = work->device;
    double calls = work->reset ? 1 : fmin(WATCHING_MS * 1e6 / wall_ns, MOST_CALLS);
    TRY(work_reset(work, device->queue, error));
    poll(NULL, 0, SETTLING_MS);
    bool holds = !work->blocks_host && device_can_be_held(device);
    Status status = device->backend->hold(device->queue, holds, error);
    double start_ns = other_threads_ns();
    for (unsigned i = 0; i < calls && status == STATUS_OK; i++)
        status = work->enqueue(work->context, device->queue, error);
    if (work->blocks_host) {
        TRY(status);
        TRY(device_wait(device, device->queue, error));
        poll(NULL, 0, SETTLING_MS);
        start_ns = other_threads_ns();
    }
    poll(NULL, 0, WATCHING_MS);
    *found = other_threads_ns() - start_ns > MOST_IDLE_NS;
    Error ignored; /* the queue is let go whatever happened, or closing it would hang */
    TRY(status_worst(status,
                     device->backend->hold(device->queue, false, status ? &ignored : error)));
    return device_wait(device, device->queue, error);
}

/* Work that the given queue waits for, but that does not wait for that queue, runs during a hold.
 * After a long hold the slope then lacks what the host has to wait for when nothing is held. */
static Status gpu_runs_elsewhere(const Work *work, double wall_ns, bool *found, Error *error)
{
    const OpenDevice *device = work->device;
    Work floor = work_floor(work->device);
    Slope slope = slope_for(work, wall_ns);
    Sample held = {.queue = device->queue}, latency = held;
    slope.hold_ns += 2 * slope.launches * wall_ns;
    slope.repeats = 0;
    TRY(sample_device(work, &slope, &held, error));
    TRY(work_reset(work, device->queue, error));
    TRY(sample_wall(&floor, &latency, &(double){0}, error));
    for (unsigned i = 0; i < slope.launches; i++)
        TRY(work->enqueue(work->context, device->queue, error));
    uint64_t start = device->host.now();
    TRY(device_wait(device, device->queue, error));
    *found = held.quality == SAMPLE_GOOD &&
             (double)(device->host.now() - start) >
                 2 * (slope.launches * held.ns + latency.ns) + GPU_SLACK_NS;
    return STATUS_OK;
}

/* Other threads and noise can look the same, so this costs the verdict and not the times. */
static Status probe_unordered(Callback *callback, double wall_ns, Notes *notes, Arena *arena,
                              Error *error)
{
    Work work = callback_work(callback);
    bool on_cpu = work.device->info.kind == DEVICE_CPU, found;
    if (!on_cpu && (work.blocks_host || work.device->marks != TIMER_TRUE))
        return STATUS_OK;
    Vote vote = {0};
    do
        TRY((on_cpu ? cpu_runs_elsewhere : gpu_runs_elsewhere)(&work, wall_ns, &found, error));
    while (vote_goes_on(&vote, found));
    if (vote.against == VOTES_AGAINST)
        notes_add(notes, arena, NOTE_WARNING, NOTE_WORK_ELSEWHERE,
                  "Warning: %s, so the callback seems to use another queue. Its times may leave "
                  "that work out, and it gets no verdict; %s.",
                  on_cpu ? "other threads of this process keep working while its queue is stopped"
                         : "some of the work runs while its queue is held",
                  advice_for(callback));
    return STATUS_OK;
}

Status probe_callback(Callback *callback, Notes *notes, Arena *arena, Error *error)
{
    Work work = callback_work(callback);
    Sample wall = {.queue = work.device->queue};
    TRY(sample_wall(&work, &wall, &callback->enqueue_ns, error));
    TRY(callback_settle(callback, error));
    wall.ns = fmax(wall.ns, 1);
    TRY(probe_others(callback, wall.ns, error));
    bool unsure = work.device->marks == TIMER_ABSENT;
    if (!unsure)
        TRY(probe_held(callback, wall.ns, &unsure, error));
    if (unsure)
        notes_add(notes, arena, NOTE_WARNING, "queue-use-unknown",
                  "Warning: this runtime cannot show whether the callback uses the queue that it "
                  "is given.");
    return probe_unordered(callback, wall.ns, notes, arena, error);
}
