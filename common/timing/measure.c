#include "timing/measure.h"

#include "timing/paired.h"
#include "timing/verdict.h"

#include <math.h>

/* `events` and the reference take part in the first rounds, which are enough for an interval that
 * leaves out the extremes, and then in one block out of four. */
enum { FULL_ROUNDS = 10, THINNING = 4 };

typedef enum { START, TURN, TURN_AFTER_SWITCH, FINISH } Action;

/* The next sampler from `from` on that takes part, or the count. */
static size_t next_live(const Measurement *measurement, size_t from)
{
    const Sampler *samplers = measurement->samplers;
    while (from < measurement->count && (!samplers[from].work.enqueue || samplers[from].status))
        from++;
    return from;
}

#define FOR_EACH_LIVE(i, measurement)                                                              \
    for (size_t i = next_live(measurement, 0); (i) < (measurement)->count;                         \
         (i) = next_live(measurement, (i) + 1))

static Status act(const Measurement *measurement, size_t index, Action action, bool brief)
{
    Sampler *sampler = &measurement->samplers[index];
    Error *error = &sampler->error;
    if (measurement->on_turn)
        measurement->on_turn(index);
    uint64_t start = sampler->work.device->host.now();
    sampler->status = action == START    ? sampler_start(sampler, error)
                      : action == FINISH ? sampler_finish(sampler, error)
                                         : sampler_turn(sampler, action != TURN, brief, error);
    sampler->spent_ns += (double)(sampler->work.device->host.now() - start);
    return sampler->status;
}

/* Sets each sampler's time, and its ratio to the first. A ratio is always of one clock. */
static void estimate(Measurement *measurement, size_t samples)
{
    Clock clock = CLOCK_DEVICE;
    FOR_EACH_LIVE (i, measurement)
        clock = measurement->samplers[i].clocks[CLOCK_DEVICE].given_up ? CLOCK_WALL : clock;
    measurement->clock = clock;
    const Sampler *first = &measurement->samplers[next_live(measurement, 0)];
    FOR_EACH_LIVE (i, measurement) {
        const Sampler *pair[] = {first, &measurement->samplers[i]};
        Progress *progress = &measurement->samplers[i].progress;
        double resolution = 0;
        bool on_cpu = false;
        for (size_t j = 0; j < COUNT_OF(pair); j++) {
            Series series = pair[j]->clocks[clock].series;
            double resolution_ns = sampler_resolution_ns(pair[j], clock);
            series_estimate(&series, resolution_ns);
            progress->times_ns[j] = series.ns;
            resolution = hypot(resolution, resolution_ns / fmax(series.ns.median, 1));
            on_cpu |= pair[j]->work.device->info.kind == DEVICE_CPU;
        }
        Estimate ratio = paired_ratio(first->clocks[clock].series.samples_ns,
                                      pair[1]->clocks[clock].series.samples_ns, samples);
        progress->ratio = estimate_widen(ratio, ratio.median * fmin(resolution, 1));
        progress->blocks = samples / SAMPLES_IN_BLOCK;
        progress->margin = margin_for(fmax(progress->times_ns[0].median, 1), on_cpu);
    }
}

/* Sampling goes on while any ratio needs it; or for one Work alone, while its time does. */
static Stop decide(const Measurement *measurement, size_t samples, bool alone)
{
    double spent_ns = 0;
    Stop stop = STOP_PRECISE;
    FOR_EACH_LIVE (i, measurement)
        spent_ns += measurement->samplers[i].spent_ns;
    FOR_EACH_LIVE (i, measurement) {
        Progress progress = measurement->samplers[i].progress;
        progress.sides = alone ? 1 : 2;
        progress.samples = samples;
        progress.spent_ns = spent_ns;
        if (stop == STOP_PRECISE && (alone || i > next_live(measurement, 0)))
            stop = stop_decide(measurement->rule, &progress);
    }
    return stop;
}

/* One sample of each Work: A B C, and the next time C B A. */
static Status run_round(const Measurement *measurement, size_t round, bool alone, size_t *last)
{
    bool brief = !measurement->rule->samples && round >= FULL_ROUNDS &&
                 (round / SAMPLES_IN_BLOCK) % THINNING;
    for (size_t turn = 0; turn < measurement->count; turn++) {
        size_t i = round % 2 ? measurement->count - 1 - turn : turn;
        if (next_live(measurement, i) != i)
            continue;
        TRY(act(measurement, i, alone || i == *last ? TURN : TURN_AFTER_SWITCH, brief));
        *last = i;
    }
    return STATUS_OK;
}

static Status run_rounds(Measurement *measurement)
{
    size_t live = 0, samples = 0, last = SIZE_MAX;
    FOR_EACH_LIVE (i, measurement) {
        sampler_clear(&measurement->samplers[i]);
        TRY(act(measurement, i, START, false));
        live++;
    }
    for (size_t next_look = FEWEST_SAMPLES; live && measurement->stop == STOP_NOT_YET;) {
        TRY(run_round(measurement, samples++, live == 1, &last));
        if (live > 1 && samples % SAMPLES_IN_BLOCK && samples != measurement->rule->samples)
            continue;
        /* Looking sorts the samples, so it is done ever more rarely, but always before stopping. */
        if (samples >= next_look) {
            next_look = samples + samples / 8;
            estimate(measurement, samples);
        } else if (decide(measurement, samples, live == 1) == STOP_PRECISE) {
            estimate(measurement, samples);
        }
        measurement->stop = decide(measurement, samples, live == 1);
    }
    FOR_EACH_LIVE (i, measurement)
        TRY(act(measurement, i, FINISH, false));
    estimate(measurement, samples);
    return STATUS_OK;
}

void measure(Measurement *measurement)
{
    /* Each failure puts one Work out, so this ends. */
    while (run_rounds(measurement) != STATUS_OK)
        measurement->stop = STOP_NOT_YET;
}
