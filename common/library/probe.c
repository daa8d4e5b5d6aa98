#include "library/probe.h"

#include "timing/statistics.h"

#include <math.h>

enum {
    HELD_ROUNDS = 5,   /* enough for a median */
    MOST_UNHELD = 4,   /* each lengthens a GPU's hold */
    CONTROL_WAITS = 3, /* enough for a median */
    LONG_WAITS = 3,    /* refuse a callback, if they come before */
    SHORT_WAITS = 2    /* this many short ones */
};

/* Any command costs about a launch floor. A slope this many times less shows that there was none,
 * and on a GPU one this many times more needs no second look. */
static const double FLOORS = 4;

/* Waiting for an idle queue takes a microsecond or two, and longer after a long wait. */
static const double GPU_SLACK_NS = 20e3, CPU_SLACK_NS = 200e3, SLACK_SHARE = 0.01;
static const double CONTROL_NS = 100e3;

static const char *advice_for(const Callback *callback)
{
    return callback->borrowing->backend.api == API_CUDA
               ? "launch on the stream that it is given, and hand that to any library, as with "
                 "cublasSetStream"
               : "enqueue on the queue that it is given, and hand that to any library";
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
static Status try_slope(Counted *counted, Sample *sample, Error *error)
{
    OpenDevice *device = counted->work.device;
    Work counting = {device, enqueue_counting, .context = counted};
    *sample = (Sample){0};
    TRY(work_reset(&counted->work, device->queue, error));
    Status status = device->backend->open_queue(device->handle, &sample->queue, error);
    if (status == STATUS_OK)
        status = sample_device(&counting, &counted->slope, sample, error);
    if (sample->queue)
        device->backend->close_queue(sample->queue);
    return status;
}

static Status take_slope(Counted *counted, size_t round, bool *unheld, Error *error)
{
    Sample sample = {.quality = SAMPLE_UNHELD};
    for (size_t i = 0; i < MOST_UNHELD && sample.quality == SAMPLE_UNHELD; i++)
        TRY(try_slope(counted, &sample, error));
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
    size_t long_waits = 0;
    for (size_t waits = 0; long_waits < LONG_WAITS && waits - long_waits < SHORT_WAITS; waits++) {
        TRY(time_others(callback, &work, slope_for(&work, wall_ns).launches, early, &ns, error));
        long_waits += ns > most_ns;
    }
    if (long_waits < LONG_WAITS)
        return STATUS_OK;
    return FAIL(error, STATUS_CHECK,
                "after each call another queue is busy, and no clock would include that work; %s",
                advice_for(callback));
}

Status probe_callback(Callback *callback, bool *unsure, Error *error)
{
    Work work = callback_work(callback);
    Sample wall = {.queue = work.device->queue};
    TRY(sample_wall(&work, &wall, &callback->enqueue_ns, error));
    TRY(callback_settle(callback, error));
    wall.ns = fmax(wall.ns, 1);
    TRY(probe_others(callback, wall.ns, error));
    *unsure = work.device->marks == TIMER_ABSENT;
    return *unsure ? STATUS_OK : probe_held(callback, wall.ns, unsure, error);
}
