/* One launch of a side in this process, for a tool to watch. It has no guards, which would hide a
 * bad access from the tool, and nothing is compared or timed. */
#ifndef TWINBENCH_VERIFY_BARE_LAUNCH_H
#define TWINBENCH_VERIFY_BARE_LAUNCH_H

#include "backend/platform.h"
#include "model/case.h"

/* What the command prints once the launch has ended well. */
#define BARE_LAUNCH_ENDED "the launch ended"

/* A launch that takes longer than the timeout ends the process. The side's flags are added to. */
Status bare_launch(const Side *side, Math math, double timeout_ns, Arena *arena, Error *error);

#endif
