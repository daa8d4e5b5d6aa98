/* Writes what was measured into a result's side, with what the reader must be told about it. */
#ifndef TWINBENCH_RUN_TIMING_FACTS_H
#define TWINBENCH_RUN_TIMING_FACTS_H

#include "result/result.h"
#include "timing/sampler.h"

/* Only one kernel has a `net`: of several, it would leave out only one launch. */
void side_set_timing(SideResult *side, const Sampler *sampler, bool one_kernel, Arena *arena);

/* `share` is that of the processors which other work took while the side was measured. */
void side_note_disturbance(SideResult *side, const Sampler *sampler, double share, Arena *arena);

/* Adds the `profile` clock, or a note that says why there is none. */
Status side_profile(SideResult *side, const Work *work, Arena *arena, Error *error);

#endif
