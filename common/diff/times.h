/* The time of two programs' GPU work, from replays of both in one worker. */
#ifndef TWINBENCH_DIFF_TIMES_H
#define TWINBENCH_DIFF_TIMES_H

#include "diff/kernel_times.h"
#include "result/program.h"

/* By default. Starting both APIs takes about half a second more. */
#define DIFF_TIMING_BUDGET_NS 1e9

typedef struct {
    const TargetName *named[2]; /* as ReplaySide has it */
    StopRule rule;
    double timeout_ns; /* as ReplayTask has it */
    size_t most_cases; /* so many pairs of kernels, the longest first, become cases too */
} TimeOptions;

/* For a result whose `program` has its outcome, and whose kernels are not yet ranked. Where nothing
 * can be timed it adds a note, so it fails only if it is interrupted. */
Status diff_time(const Diff *diff, const TimeOptions *options, Result *result, Error *error);

#endif
