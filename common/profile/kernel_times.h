/* The time of kernels: a recording's on one device or on two in turn, or two recordings' in turn.
 * Each sample is one replay, in which the launches are read in their places, behind holds. This
 * runs in the worker. */
#ifndef TWINBENCH_PROFILE_KERNEL_TIMES_H
#define TWINBENCH_PROFILE_KERNEL_TIMES_H

#include "diff/diff.h"
#include "replay/worker.h"
#include "timing/stopping.h"

enum { MOST_TIMED_REPLAYS = 1000 };

/* Of all launches of one kernel, or of all kernels. A side that lacks the kernel has zeros, and
 * there is then no ratio. */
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
    double others_share;      /* of the host's processors, if the times depend on those; or 0 */
    bool is_sampled;          /* there are so many launches that each replay reads only some */
    size_t launches_left_out; /* of both sides, by `may_shorten` */
} ProgramTime;

typedef struct {
    ReplaySide *sides;
    size_t side_count;
    const KernelList *kernels[MOST_REPLAY_SIDES]; /* the same list twice, or those of a Diff */
    uint32_t unwritten[MOST_REPLAY_SIDES];
    StopRule rule;
    /* Where whole replays would not fit the rule's budget, the costly kernels make only their first
     * launches, whose mean stands for the rest. */
    bool may_shorten;
    bool is_brief; /* no replay is made for the verdict of a kernel with little of the time */
    bool is_cold;  /* this worker has not yet run the kernels, so its first replays do not count */
} TimingRequest;

/* `kernels` gets an item for each of the first side's, and then for those that only the second
 * has. */
Status kernels_time(const TimingRequest *request, ProgramTime *program, KernelTime *kernels,
                    Error *error);

/* A kernel on each side, where NULL is none. With none on either, it stands for all kernels. */
typedef struct {
    const Kernel *kernels[MOST_REPLAY_SIDES];
} KernelRow;

/* timing_plan.c: what is timed, and what each replay runs. */
typedef struct {
    KernelRow *rows;
    size_t row_count;
    Commands commands[MOST_REPLAY_SIDES];
    size_t *made[MOST_REPLAY_SIDES]; /* by kernel: its launches among those */
    size_t launches_left_out;
} TimingPlan;

TimingPlan timing_plan(const TimingRequest *request, Arena *arena);

#endif
