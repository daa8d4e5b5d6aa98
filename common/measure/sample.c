/* The held slope. While a delay kernel keeps the device busy, the host enqueues
 *
 *     anchor  mark  anchor  mark  anchor + k launches  mark
 *
 * The hold takes out the host's launch rate. The two spans differ only by the k launches, which
 * takes out the marks' own cost. The first anchor makes every mark follow the same kernel. It is
 * not timed, so it counts towards the hold.
 *
 * The anchor is the job itself. Where each launch needs its input restored or the cache emptied,
 * that is done before the hold, the anchor is an empty kernel, and k is 1. */
#include "measure/sample.h"

#include <math.h>

enum { MOST_LAUNCHES = 64 }; /* a fuller queue blocks the host */

/* The k launches should take about this long. A CPU's scheduler needs longer to average out. */
static const double GPU_RUN_NS = 200e3, CPU_RUN_NS = 1e6;
static const double LONG_JOB_NS = 5e6; /* beyond this, three anchors are not worth their time */
/* k also divides a coarse timer's tick down to the default precision. */
static const double FINEST_NS = 20, FINEST_SHARE = 0.005, LATENCY_GUESS_NS = 20e3;
static const double LAUNCH_GUESS_NS = 6e3, HOLD_SLACK = 1.25, HOLD_SLACK_NS = 20e3;

/* The two clocks are not one crystal, and each has its own tick. */
static const double CLOCK_SKEW = 1.01, CLOCK_SLACK_NS = 2e3;

double subject_tick_ns(const Subject *subject)
{
    const Station *station = subject->station;
    return fmax((double)station->tick_ns,
                (double)station->backend->describe(subject->job)->mark_step_ns);
}

Slope slope_for(const Subject *subject, double wall_ns)
{
    const Station *station = subject->station;
    double run_ns = station->info.kind == DEVICE_CPU ? CPU_RUN_NS : GPU_RUN_NS;
    double finest_ns = fmax(FINEST_NS, FINEST_SHARE * (wall_ns - LATENCY_GUESS_NS));
    double for_tick = subject_tick_ns(subject) / finest_ns;
    double launches = fmin(fmax(fmax(round(run_ns / wall_ns), ceil(for_tick)), 2), MOST_LAUNCHES);
    bool alone = subject->reset_count > 0 || wall_ns > LONG_JOB_NS;
    Slope slope = {alone ? 1 : (unsigned)launches, alone, 0, 0};
    slope.hold_ns = (slope.launches + 3 + MARK_COUNT) * LAUNCH_GUESS_NS + HOLD_SLACK_NS;
    return slope;
}

Status subject_reset(const Subject *subject, Error *error)
{
    for (size_t i = 0; i < subject->reset_count; i++)
        TRY(subject->station->backend->enqueue(subject->resets[i], error));
    return subject->reset_count ? station_wait(subject->station, error) : STATUS_OK;
}

/* For a clock that includes the host. Its first launch after a long wait can take several times
 * as long as the next, so an empty kernel goes first. */
static Status ready_host(const Subject *subject, Error *error)
{
    TRY(subject_reset(subject, error));
    return station_run(subject->station, subject->station->nothing, NULL, error);
}

Status sample_host(const Subject *subject, double *enqueue_ns, double *wall_ns, Error *error)
{
    Station *station = subject->station;
    TRY(ready_host(subject, error));
    uint64_t start = station->now();
    TRY(station->backend->enqueue(subject->job, error));
    uint64_t enqueued = station->now();
    TRY(station_wait(station, error));
    *wall_ns = (double)(station->now() - start);
    *enqueue_ns = (double)(enqueued - start);
    return STATUS_OK;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Reads the spans between neighbouring marks, and judges them against the host's clock. */
static Status read_spans(Station *station, unsigned count, double host_ns, double *spans_ns,
                         Quality *quality, Error *error)
{
    double total_ns = 0;
    *quality = SAMPLE_GOOD;
    for (unsigned i = 0; i < count; i++) {
        Reading reading;
        TRY(station->backend->span(station->device, i, i + 1, &reading, error));
        if (!reading_to_ns(reading, &spans_ns[i]))
            *quality = SAMPLE_BACKWARDS;
        total_ns += spans_ns[i];
    }
    if (*quality == SAMPLE_GOOD && total_ns > host_ns * CLOCK_SKEW + CLOCK_SLACK_NS)
        *quality = SAMPLE_CONTRADICTED;
    for (unsigned i = 0; i < count && *quality == SAMPLE_GOOD; i++)
        if (spans_ns[i] < LONG_JOB_NS) /* float milliseconds round a longer one */
            station->tick_ns = common_divisor(station->tick_ns, (uint64_t)llround(spans_ns[i]));
    return STATUS_OK;
}

Status sample_events(const Subject *subject, Sample *sample, Error *error)
{
    Station *station = subject->station;
    const Backend *backend = station->backend;
    TRY(ready_host(subject, error));
    uint64_t start = station->now();
    TRY(backend->mark(station->device, 0, error));
    TRY(backend->enqueue(subject->job, error));
    TRY(backend->mark(station->device, 1, error));
    TRY(station_wait(station, error));
    double host_ns = (double)(station->now() - start);
    return read_spans(station, 1, host_ns, &sample->ns, &sample->quality, error);
}

static Status hold_queue(Station *station, const Slope *slope, Error *error)
{
    if (station->info.kind == DEVICE_CPU)
        return station->backend->gate(station->device, true, error);
    Job *delay;
    TRY(station_delay(station, slope->hold_ns - slope->anchor_ns, &delay, error));
    TRY(station->backend->enqueue(delay, error));
    return station->backend->flush(station->device, error);
}

static Status fill_queue(const Subject *subject, const Slope *slope, bool *held, Error *error)
{
    const Station *station = subject->station;
    const Backend *backend = station->backend;
    Job *anchor = slope->alone ? station->nothing : subject->job;
    for (unsigned mark = 0; mark < MARK_COUNT; mark++) {
        TRY(backend->enqueue(anchor, error));
        for (unsigned i = 0; mark == MARK_COUNT - 1 && i < slope->launches; i++)
            TRY(backend->enqueue(subject->job, error));
        TRY(backend->mark(station->device, mark, error));
    }
    if (station->info.kind != DEVICE_CPU) /* behind a closed gate, a flush may never return */
        TRY(backend->flush(station->device, error));
    return backend->pending(station->device, 0, held, error);
}

Status sample_device(const Subject *subject, Slope *slope, Sample *sample, Error *error)
{
    Station *station = subject->station;
    TRY(subject_reset(subject, error));
    bool held = false;
    uint64_t start = station->now();
    Status status = hold_queue(station, slope, error);
    if (status == STATUS_OK)
        status = fill_queue(subject, slope, &held, error);
    double filling_ns = (double)(station->now() - start);
    if (station->info.kind == DEVICE_CPU) { /* opened whatever happened, or releasing would hang */
        Error ignored;
        status = status_worst(
            status, station->backend->gate(station->device, false, status ? &ignored : error));
    }
    TRY(status);
    TRY(station_wait(station, error));

    double spans_ns[2];
    double host_ns = (double)(station->now() - start);
    TRY(read_spans(station, 2, host_ns, spans_ns, &sample->quality, error));
    sample->ns = (spans_ns[1] - spans_ns[0]) / slope->launches;
    if (!held)
        sample->quality = SAMPLE_UNHELD;
    slope->hold_ns = held ? fmin(filling_ns * HOLD_SLACK + HOLD_SLACK_NS, 2 * slope->hold_ns)
                          : 2.5 * slope->hold_ns;
    slope->anchor_ns = sample->quality == SAMPLE_GOOD && !slope->alone ? fmax(sample->ns, 0) : 0;
    return STATUS_OK;
}
