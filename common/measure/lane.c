#include "measure/lane.h"

#include "base/watch.h"
#include "measure/device_state.h"

#include <math.h>

enum { ATTEMPTS = 6, WARM_UP_LAUNCHES = 3 };
static const double WARM_UP_NS = 10e6;       /* a job this long is warm after one launch */
static const double RATE_INTERVAL_NS = 20e6; /* between readings of the clock rate */

/* A launch and its wait cost the host far less than this, so the rest must be the device's. */
static const double GPU_LATENCY_NS = 200e3, CPU_LATENCY_NS = 5e6;

void series_add(Series *series, Arena *arena, double ns)
{
    *ARENA_PUSH(arena, series->samples_ns, series->count) = ns;
}

Series series_summed_up(Series series, double resolution_ns)
{
    series.present = series.count > 0;
    series.ns = estimate_widen(estimate_median(series.samples_ns, series.count), resolution_ns);
    series.ns.low = fmax(series.ns.low, fmin(series.ns.median, 0)); /* no time is negative */
    return series;
}

static Status read_rate(Lane *lane, Error *error)
{
    double hz;
    TRY(device_clock_rate(lane->subject.station, &hz, error));
    if (hz > 0)
        series_add(&lane->rates, lane->arena, hz);
    lane->last_rate_ns = lane->subject.station->now();
    return STATUS_OK;
}

/* Runs the subject until it is warm, and shapes its slope by the quickest launch. */
static Status warm_up(const Subject *subject, Track *track, Error *error)
{
    double quickest_ns = INFINITY, spent_ns = 0;
    for (size_t i = 0; i < WARM_UP_LAUNCHES && spent_ns < WARM_UP_NS; i++) {
        double enqueue_ns, wall_ns;
        TRY(sample_host(subject, &enqueue_ns, &wall_ns, error));
        quickest_ns = fmin(quickest_ns, wall_ns);
        spent_ns += wall_ns;
    }
    track->slope = slope_for(subject, fmax(quickest_ns, 1));
    return STATUS_OK;
}

/* A few spans of unlike lengths show the timer's tick, which k must allow for. */
static Status learn_tick(Station *station, Error *error)
{
    Subject nothing = {.station = station, .job = station->nothing};
    for (unsigned launches = 1; launches <= 3; launches++) {
        Slope slope = {launches, false, slope_for(&nothing, INFINITY).hold_ns, 0};
        Sample unused;
        TRY(sample_device(&nothing, &slope, &unused, error));
    }
    return STATUS_OK;
}

Status lane_start(Lane *lane, const Entrant *entrant, size_t side, Arena *arena, Error *error)
{
    Station *station = entrant->subject.station;
    *lane = (Lane){.arena = arena, .side = side, .subject = entrant->subject};
    lane->reference_subject = entrant->subject;
    lane->reference_subject.job = entrant->reference;
    if (entrant->reference == station->nothing)
        lane->reference_subject.reset_count = 0;
    lane->device.given_up = station->backend->describe(lane->subject.job)->blocks_host;
    lane->reference.given_up = !entrant->reference;

    watch_enter(side, PHASE_MEASURING);
    uint64_t start = station->now();
    bool first_on_device = !station->warm;
    TRY(device_warm(station, &lane->steady, error));
    if (first_on_device)
        TRY(learn_tick(station, error));
    if (entrant->reference)
        TRY(warm_up(&lane->reference_subject, &lane->reference, error));
    TRY(warm_up(&lane->subject, &lane->device, error));
    TRY(read_rate(lane, error));
    lane->spent_ns += (double)(station->now() - start);
    return STATUS_OK;
}

static Status take(Lane *lane, const Subject *subject, Track *track, Error *error)
{
    for (size_t attempt = 0; attempt < ATTEMPTS && !track->given_up; attempt++) {
        Sample sample;
        TRY(track == &lane->events ? sample_events(subject, &sample, error)
                                   : sample_device(subject, &track->slope, &sample, error));
        if (sample.quality == SAMPLE_GOOD) {
            series_add(&track->series, lane->arena, sample.ns);
            return STATUS_OK;
        }
        track->refused[sample.quality]++;
    }
    track->given_up = true;
    return STATUS_OK;
}

Status lane_turn(Lane *lane, bool after_switch, bool brief, Error *error)
{
    Station *station = lane->subject.station;
    watch_enter(lane->side, PHASE_MEASURING);
    uint64_t start = station->now();
    double enqueue_ns, wall_ns;
    if (after_switch) /* one launch pays for the switch of contexts, and refills the cache */
        TRY(lane->device.slope.alone && lane->subject.reset_count
                ? station_run(station, station->nothing, NULL, error)
                : sample_host(&lane->subject, &enqueue_ns, &wall_ns, error));
    TRY(take(lane, &lane->subject, &lane->device, error));
    TRY(sample_host(&lane->subject, &enqueue_ns, &wall_ns, error));
    series_add(&lane->enqueue, lane->arena, enqueue_ns);
    series_add(&lane->wall, lane->arena, wall_ns);
    if (!brief) {
        TRY(take(lane, &lane->subject, &lane->events, error));
        TRY(take(lane, &lane->reference_subject, &lane->reference, error));
    }
    if ((double)(station->now() - lane->last_rate_ns) > RATE_INTERVAL_NS)
        TRY(read_rate(lane, error));
    lane->spent_ns += (double)(station->now() - start);
    return STATUS_OK;
}

static double least(const Series *series)
{
    double value = INFINITY;
    for (size_t i = 0; i < series->count; i++)
        value = fmin(value, series->samples_ns[i]);
    return value;
}

/* No single sample shows a timer that reads low, since a host can always be slow once. */
static void check_against_host(Lane *lane, Track *track)
{
    bool on_cpu = lane->subject.station->info.kind == DEVICE_CPU;
    double device_ns = median_of(track->series.samples_ns, track->series.count);
    double enqueue_ns = median_of(lane->enqueue.samples_ns, lane->enqueue.count);
    double most_ns = 2 * (device_ns + enqueue_ns) + (on_cpu ? CPU_LATENCY_NS : GPU_LATENCY_NS);
    bool too_few = lane->wall.count < FEWEST_FOR_RANKS && on_cpu;
    if (!track->given_up && least(&lane->wall) > most_ns && !too_few) {
        track->given_up = true;
        track->refused[SAMPLE_CONTRADICTED] += track->series.count;
    }
}

Status lane_finish(Lane *lane, Error *error)
{
    Station *station = lane->subject.station;
    watch_enter(lane->side, PHASE_MEASURING);
    uint64_t start = station->now();
    TRY(read_rate(lane, error));
    check_against_host(lane, &lane->device);
    check_against_host(lane, &lane->events);
    lane->device.given_up |=
        median_of(lane->device.series.samples_ns, lane->device.series.count) <= 0;
    lane->spent_ns += (double)(station->now() - start);
    return STATUS_OK;
}

Clock lane_headline(const Lane *lane)
{
    return lane->device.given_up ? CLOCK_WALL : CLOCK_DEVICE;
}

const Series *lane_series(const Lane *lane, Clock clock)
{
    return clock == CLOCK_DEVICE ? &lane->device.series : &lane->wall;
}

double lane_resolution_ns(const Lane *lane, Clock clock)
{
    if (clock != CLOCK_DEVICE)
        return 0.5;
    return subject_tick_ns(&lane->subject) / lane->device.slope.launches / 2;
}

Estimate lane_estimate(const Lane *lane, Clock clock)
{
    return series_summed_up(*lane_series(lane, clock), lane_resolution_ns(lane, clock)).ns;
}
