/* Where a recorded program's time went. */
#ifndef TWINBENCH_DIFF_ACTIVITY_H
#define TWINBENCH_DIFF_ACTIVITY_H

#include "recording/recording.h"
#include "result/program.h"

/* Sets each side's whole time, its parts and its timelines. Both recordings have launches. */
void activity_account(const Recording *const recordings[2], ProgramSide sides[2], Arena *arena);

/* By the API's own timer; 0 where that told nothing. */
static inline double event_device_ns(const Event *event)
{
    return (double)(event->device_end_ns - event->device_start_ns);
}

#endif
