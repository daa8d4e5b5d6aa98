/* In a worker: reading the memory of chosen launches during a replay, into a recording's appendix.
 */
#ifndef TWINBENCH_REPLAY_TAKING_H
#define TWINBENCH_REPLAY_TAKING_H

#include "recording/append.h"
#include "replay/check.h"
#include "replay/worker.h"

typedef struct {
    Appendix *appendix;
    const LaunchRange *ranges; /* or none, for as many launches as fit */
    size_t range_count;
    uint64_t data_cap;
    bool completes_downloads; /* it stores those that had only a hash, and cleans the others */

    SelfCheck check;
    bool cap_reached; /* a launch that was wanted lacks some of its data */
} Taking;

Status take_snapshots(ReplaySide *side, Taking *taking, Error *error);

#endif
