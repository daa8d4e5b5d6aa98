/* Times each step of the sides that are sequences, once they have been timed whole. */
#ifndef TWINBENCH_RUN_TIME_STEPS_H
#define TWINBENCH_RUN_TIME_STEPS_H

#include "run/phases.h"
#include "timing/sampler.h"

/* A side that fails here has that in its sampler. */
void time_steps(CaseRun *run, Sampler *samplers);

#endif
