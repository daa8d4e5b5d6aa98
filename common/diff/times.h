/* The time of two programs' GPU work, from replays of both in one worker. */
#ifndef TWINBENCH_DIFF_TIMES_H
#define TWINBENCH_DIFF_TIMES_H

#include "diff/kernel_times.h"
#include "result/program.h"

#define DIFF_TIMING_BUDGET_NS 1e9 /* by default */

typedef struct {
    const TargetName *named[2]; /* as ReplaySide has it */
    StopRule rule;
    double timeout_ns;    /* as ReplayTask has it */
    size_t most_cases;    /* so many pairs of kernels, the longest first, become cases too */
    bool is_cold;         /* as TimingRequest has it */
    ReplayWorker *worker; /* for diff_time; as ReplayTask has it */
} TimeOptions;

/* Plain data, of diff_times_size bytes that are zeroed at first. */
typedef struct {
    double prepare_ns;
    ProgramTime time;
    KernelTime kernels[]; /* in the order of the program's */
} DiffTimes;

size_t diff_times_size(const Diff *diff);

/* In a worker that has both sides open. */
Status diff_times_take(const Diff *diff, ReplaySide *sides, const TimeOptions *options,
                       DiffTimes *times, Error *error);

/* For a result whose `program` has its outcome, and whose kernels are not yet ranked. Where nothing
 * was timed it adds a note. `failure` is why diff_times_take did not end well; or NULL. */
void diff_times_report(const Diff *diff, const ReplaySide *sides, const DiffTimes *times,
                       size_t most_cases, const Error *failure, Result *result);

/* Both. It fails only if it is interrupted. */
Status diff_time(const Diff *diff, const TimeOptions *options, Result *result, Error *error);

#endif
