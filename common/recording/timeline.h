/* Putting a recording's times on one line that starts with the program, and on which the recorder's
 * own pauses take no time. */
#ifndef TWINBENCH_RECORDING_TIMELINE_H
#define TWINBENCH_RECORDING_TIMELINE_H

#include "capture/format.h"
#include "recording/recording.h"

/* Turns the events' times from the clock's readings into those that recording.h promises, and sets
 * `whole_ns` and `paused_ns`. `end_ns` is 0 where it is unknown. The pauses are changed. */
void timeline_settle(Recording *recording, uint64_t start_ns, uint64_t end_ns, PauseRecord *pauses,
                     size_t pause_count);

#endif
