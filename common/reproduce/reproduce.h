/* What `replay` does: runs every part of a recording, decides whether the results agree, and times
 * the kernels. It replays in workers, so the caller must not have started either API. */
#ifndef TWINBENCH_REPRODUCE_REPRODUCE_H
#define TWINBENCH_REPRODUCE_REPRODUCE_H

#include "backend/platform.h"
#include "result/result.h"
#include "timing/stopping.h"

typedef struct {
    TargetNames targets; /* at most two, of one API. Other parts run on their recorded device */
    double rtol;         /* or 0 */
    StopRule rule;
    double timeout_ns; /* as ReplayTask has it */
} ReproduceOptions;

/* Sets the result's `program`, unless the recording or the options are refused. Once that is set,
 * it holds the reason for any status, and the error is empty. */
Status reproduce(const char *folder, const ReproduceOptions *options, Result *result, Error *error);

#endif
