/* Reading the time of one side's kernels in one replay, for kernels_time. */
#ifndef TWINBENCH_PROFILE_REPLAY_TIMER_H
#define TWINBENCH_PROFILE_REPLAY_TIMER_H

#include "diff/kernels.h"
#include "replay/worker.h"
#include "timing/clocks.h"
#include "timing/open_device.h"

enum {
    MOST_ALONE = 16, /* of one kernel's launches are read by themselves in one replay */
    SPACER_COUNT = 24
};

/* Set the first five. */
typedef struct {
    const ReplaySide *side;
    const KernelList *kernels;
    Commands commands;
    const size_t *made; /* as a TimingPlan has those two */
    uint32_t unwritten;

    OpenDevice device;
    Clock clock;
    size_t stride;       /* one piece of the replay in so many is read */
    double hold_each_ns; /* for each launch or mark behind a hold */
    double floor_ns;     /* of a GPU, on the latest replay's queue */
    /* By kernel, from the latest replay that read any of its launches; or NaN. */
    double *total_ns;
    double *alone_ns; /* likewise, the mean of those that were read by themselves */
    Buffer *spacers[SPACER_COUNT];
} ReplayTimer;

/* Sets the best `clock` that the device has, and a `stride`. The caller may make either coarser. */
Status replay_timer_start(ReplayTimer *timer, Arena *arena, Error *error);

/* `sample` gets each kernel's time, or NaN if its readings were lost, and then the whole's. Replays
 * with one `number` read the same launches. */
Status replay_timer_sample(ReplayTimer *timer, size_t number, double *sample, Error *error);

void replay_timer_stop(ReplayTimer *timer); /* only if nothing has failed */

#endif
