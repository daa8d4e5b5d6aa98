/* Writes what was set up, and what was measured, into a result's side. */
#ifndef TWINBENCH_RUN_SIDE_FACTS_H
#define TWINBENCH_RUN_SIDE_FACTS_H

#include "result/result.h"
#include "timing/sampler.h"
#include "verify/prepared_side.h"

/* Returns the target's index in the result. A device with no name is one that was not found. */
size_t result_add_target(Result *result, TargetName name, const DeviceInfo *info);

/* Ends the side: only an ok side has clocks. */
void side_fail(SideResult *side, Status status, const char *message, Arena *arena);

/* In a sequence, puts the step's name before the text, with "at first" if its launches vary. */
const char *of_first_launch(const Step *step, const char *text, Arena *arena);

void side_set_launch(SideResult *side, const Launch *launch, Arena *arena);
void side_set_job(SideResult *side, const PreparedSide *prepared, Math math, Arena *arena);
void side_set_once(SideResult *side, Clock clock, double ns, Arena *arena);

/* Only one kernel has a `net`: of several, it would leave out only one launch. */
void side_set_timing(SideResult *side, const Sampler *sampler, bool one_kernel, Arena *arena);

/* `share` is that of the processors which other work took while the side was measured. */
void side_note_disturbance(SideResult *side, DeviceKind kind, double share, Arena *arena);

/* Adds the `profile` clock, or a note that says why there is none. */
Status side_profile(SideResult *side, const Work *work, Arena *arena, Error *error);

#endif
