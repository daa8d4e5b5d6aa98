/* The time of each step of a sequence. Launches are timed one by one, in their places in the whole,
 * each on a held slope of its own. */
#ifndef TWINBENCH_TIMING_STEP_TIMES_H
#define TWINBENCH_TIMING_STEP_TIMES_H

#include "timing/sampler.h"

/* Ready when `launches` is set and the rest is zero. The owner frees the series' samples. */
typedef struct {
    size_t launches;
    Series series;     /* of all its launches together, with one sample for each pass */
    Estimate net;      /* the same, less a floor for each */
    size_t seen, read; /* in this pass */
    double read_ns;
} StepTime;

/* Runs the sampler's work once. Launch i is of step `step_of[i]`. A step with many launches has
 * some of them read, and others in the next pass. */
Status step_times_pass(const Sampler *sampler, const size_t *step_of, StepTime *steps, size_t count,
                       size_t pass, Error *error);

/* Sets the estimates, for a sampler that has finished. */
void step_time_finish(const Sampler *sampler, StepTime *step);

#endif
