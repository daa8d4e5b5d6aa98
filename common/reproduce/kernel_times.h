/* The time of a recording's kernels, on one device or on two in turn. Each sample is one replay, in
 * which the launches are read in their places, behind holds. This runs in the worker. */
#ifndef TWINBENCH_REPRODUCE_KERNEL_TIMES_H
#define TWINBENCH_REPRODUCE_KERNEL_TIMES_H

#include "diff/kernels.h"
#include "replay/worker.h"
#include "timing/stopping.h"

enum { MOST_TIMED_REPLAYS = 1000 };

/* Of all launches of one kernel, or of all kernels. */
typedef struct {
    size_t samples; /* with fewer than FEWEST_SAMPLES, the rest is not set */
    Estimate ns[MOST_REPLAY_SIDES];
    Estimate net[MOST_REPLAY_SIDES]; /* less a GPU's launch floor for each */
    Estimate ratio;                  /* the second side's over the first's */
    double margin;
} KernelTime;

typedef struct {
    KernelTime whole;
    double samples_ns[MOST_REPLAY_SIDES][MOST_TIMED_REPLAYS]; /* of the whole */
    Clock clock; /* `device`; or `wall`, where a device has no true timer, or cannot be held */
    Stop stop;
    double spent_ns;
    double others_share; /* of the host's processors, if the times depend on those; or 0 */
    bool is_sampled;     /* there are so many launches that each replay reads only some */
} ProgramTime;

typedef struct {
    ReplaySide *sides;
    size_t side_count;
    const KernelList *kernels;
    uint32_t unwritten;
    StopRule rule;
} TimingRequest;

/* `kernels` has an item for each of the request's. */
Status kernels_time(const TimingRequest *request, ProgramTime *program, KernelTime *kernels,
                    Error *error);

#endif
