#include "measure/measure.h"

#include "measure/paired.h"
#include "measure/verdict.h"

#include <math.h>

/* `events` and the reference take part in the first rounds, which are enough for an interval that
 * leaves out the extremes, and then in one block out of four. */
enum { FULL_ROUNDS = 10, THINNING = 4 };

typedef struct {
    Lane lanes[MOST_SIDES];
    size_t count;
    Measurement *measurement;
} Race;

static Timing *timing_of(const Race *race, const Lane *lane)
{
    return &race->measurement->sides[lane->side];
}

/* A ratio is always of one clock. */
static Clock common_clock(const Race *race)
{
    for (size_t i = 0; i < race->count; i++)
        if (lane_headline(&race->lanes[i]) == CLOCK_WALL)
            return CLOCK_WALL;
    return CLOCK_DEVICE;
}

static void estimate(const Race *race, Progress *progress)
{
    Clock clock = common_clock(race);
    double resolution = 0;
    bool on_cpu = false;
    for (size_t i = 0; i < race->count; i++) {
        const Lane *lane = &race->lanes[i];
        progress->times_ns[i] = lane_estimate(lane, clock);
        resolution = hypot(resolution,
                           lane_resolution_ns(lane, clock) / fmax(progress->times_ns[i].median, 1));
        on_cpu |= lane->subject.station->info.kind == DEVICE_CPU;
    }
    if (race->count == 1)
        return;
    Estimate ratio =
        paired_ratio(lane_series(&race->lanes[0], clock)->samples_ns,
                     lane_series(&race->lanes[1], clock)->samples_ns, progress->samples);
    progress->ratio = estimate_widen(ratio, ratio.median * fmin(resolution, 1));
    progress->blocks = progress->samples / SAMPLES_IN_BLOCK;
    progress->margin = margin_for(fmax(progress->times_ns[0].median, 1), on_cpu);
}

/* One sample of each side: A B, and the next time B A. */
static Status run_round(Race *race, const StopRule *rule, size_t round)
{
    bool brief = !rule->samples && round >= FULL_ROUNDS && (round / SAMPLES_IN_BLOCK) % THINNING;
    for (size_t i = 0; i < race->count; i++) {
        Lane *lane = &race->lanes[round % 2 ? race->count - 1 - i : i];
        Timing *timing = timing_of(race, lane);
        bool after_switch = race->count > 1 && (i > 0 || round == 0);
        TRY(timing->status = lane_turn(lane, after_switch, brief, &timing->error));
    }
    return STATUS_OK;
}

static Status sample_until_stop(Race *race, const StopRule *rule, Progress *progress)
{
    for (size_t next_look = FEWEST_SAMPLES; race->measurement->stop == STOP_NOT_YET;) {
        TRY(run_round(race, rule, progress->samples++));
        progress->spent_ns = 0;
        for (size_t i = 0; i < race->count; i++)
            progress->spent_ns += race->lanes[i].spent_ns;
        bool mid_block = race->count > 1 && progress->samples % SAMPLES_IN_BLOCK;
        if (mid_block && progress->samples != rule->samples)
            continue;
        /* Looking sorts the samples, so it is done ever more rarely. */
        if (progress->samples >= next_look) {
            estimate(race, progress);
            next_look = progress->samples + progress->samples / 8;
        }
        race->measurement->stop = stop_decide(rule, progress);
        if (race->measurement->stop == STOP_PRECISE) { /* unless that look is out of date */
            estimate(race, progress);
            race->measurement->stop = stop_decide(rule, progress);
        }
    }
    return STATUS_OK;
}

static Status run_race(const Entrant *entrants, const StopRule *rule, Arena *arena,
                       Measurement *measurement)
{
    Race race = {.measurement = measurement};
    for (size_t side = 0; side < MOST_SIDES; side++) {
        Timing *timing = &measurement->sides[side];
        if (entrants[side].subject.job && timing->status == STATUS_OK)
            TRY(timing->status = lane_start(&race.lanes[race.count++], &entrants[side], side, arena,
                                            &timing->error));
    }
    if (race.count == 0)
        return STATUS_OK;
    Progress progress = {.sides = race.count};
    TRY(sample_until_stop(&race, rule, &progress));
    for (size_t i = 0; i < race.count; i++) {
        Timing *timing = timing_of(&race, &race.lanes[i]);
        TRY(timing->status = lane_finish(&race.lanes[i], &timing->error));
    }
    for (size_t i = 0; i < race.count; i++)
        lane_report(&race.lanes[i], timing_of(&race, &race.lanes[i]));
    estimate(&race, &progress);
    measurement->has_ratio = race.count > 1;
    measurement->clock = common_clock(&race);
    measurement->ratio = progress.ratio;
    measurement->blocks = progress.blocks;
    return STATUS_OK;
}

void measure(const Entrant entrants[MOST_SIDES], const StopRule *rule, Arena *arena,
             Measurement *measurement)
{
    *measurement = (Measurement){0};
    /* Each failure puts one side out, so this ends. */
    while (run_race(entrants, rule, arena, measurement) != STATUS_OK)
        measurement->stop = STOP_NOT_YET;
}
