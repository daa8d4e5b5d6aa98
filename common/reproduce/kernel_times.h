/* The time of a recording's kernels, on one device or on two in turn. Each sample is one replay, in
 * which the launches are read in their places, behind holds. This runs in the worker. */
#ifndef TWINBENCH_REPRODUCE_KERNEL_TIMES_H
#define TWINBENCH_REPRODUCE_KERNEL_TIMES_H

#include "diff/kernels.h"
#include "replay/worker.h"
#include "timing/stopping.h"

/* Of all launches of one kernel, or of all kernels. */
typedef struct {
    size_t samples; /* with fewer than FEWEST_SAMPLES, the rest is not set */
    Estimate ns[MOST_REPLAY_SIDES];
    Estimate ratio; /* the second side's over the first's */
    double margin;
} KernelTime;

typedef struct {
    Clock clock;       /* `device`; or `wall`, where a device's timer is not to be trusted */
    bool is_disturbed; /* other work shared the processors that it depends on */
    bool is_sampled;   /* there are so many launches that each replay reads only some */
} TimingFacts;

typedef struct {
    ReplaySide *sides;
    size_t side_count;
    const KernelList *kernels;
    uint32_t unwritten;
    StopRule rule;
} TimingRequest;

/* `times` has an item for each kernel, and then one for the whole. */
Status kernels_time(const TimingRequest *request, KernelTime *times, TimingFacts *facts,
                    Error *error);

#endif
