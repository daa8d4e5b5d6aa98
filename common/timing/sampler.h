/* One Work being measured: its samples so far, and then what they come to. */
#ifndef TWINBENCH_TIMING_SAMPLER_H
#define TWINBENCH_TIMING_SAMPLER_H

#include "timing/sample.h"
#include "timing/stopping.h"

/* A clock's samples. One that reads the device's stamps is given up if they keep being refused. */
typedef struct {
    Series series;
    bool given_up;
    size_t refused[QUALITY_COUNT];
    Slope slope;
} Track;

/* Ready when the first two are set and the rest is zero. The owner calls sampler_clear. */
typedef struct {
    Work work;
    Work reference; /* timed alongside, if it is set */

    Status status;
    Error error;
    Track clocks[CLOCK_COUNT], reference_track; /* `net` is `device` less a floor for each launch */
    Series floor;
    Slope floor_slope;
    Series rates;     /* of the device's clock, in Hz; its interval is the lowest and the highest */
    bool steady;      /* the device had settled when sampling began */
    bool has_company; /* other Works take turns with it */
    unsigned queues;
    uint64_t last_rate_ns;
    double spent_ns;
    Stop stop;         /* set if it has left a measurement that goes on */
    Progress progress; /* with its ratio to the first Work of the measurement */
} Sampler;

/* Warms the device and the work, and chooses k. */
Status sampler_start(Sampler *sampler, Error *error);

/* Takes one sample of each clock, on a fresh queue; after a launch to warm up, if other work has
 * just run or the buffers have moved. A `brief` turn takes only `device` and its floor. */
Status sampler_turn(Sampler *sampler, bool after_switch, bool brief, Error *error);

/* Ends the sampling, withdraws what the host's clock contradicts, and sets the estimates. */
Status sampler_finish(Sampler *sampler, Error *error);

/* Frees the samples, and leaves it ready to start again. */
void sampler_clear(Sampler *sampler);

/* A clock's median and interval from the samples so far, with no allowance for the context. */
Estimate sampler_time(const Sampler *sampler, Clock clock);

/* Half of the smallest step that the clock can take. No interval is narrower. */
double sampler_resolution_ns(const Sampler *sampler, Clock clock);

/* Whether a reading of `device` times one launch alone. */
bool sampler_has_one_launch(const Sampler *sampler);

#endif
