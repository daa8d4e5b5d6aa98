/* The measuring loop, for any number of Works in turn. */
#ifndef TWINBENCH_TIMING_MEASURE_H
#define TWINBENCH_TIMING_MEASURE_H

#include "timing/sampler.h"

/* Ready when the first four are set and the rest is zero. */
typedef struct {
    Sampler *samplers; /* one with no work sits out */
    size_t count;
    const StopRule *rule;
    void (*on_turn)(size_t sampler); /* before each one's turn; or NULL */

    Stop stop;
    Clock clock;   /* of the ratios: `device`, or `wall` if any Work lacks it */
    size_t ratios; /* whose intervals were widened so that they hold together */
} Measurement;

/* If a Work fails, its sampler says why, and the others are measured again without it. */
void measure(Measurement *measurement);

#endif
