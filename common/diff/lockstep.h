/* Comparing two programs by replaying them. First each replay checks itself, and gives every launch
 * snapshots, most of them only hashes (first_pass.c). That is enough to pair the programs, and
 * often to show that every launch is equal. Otherwise both replays run in step, with each pair of
 * launches on equal inputs (second_pass.c). Both replay in workers, so the caller must not have
 * started either API. */
#ifndef TWINBENCH_DIFF_LOCKSTEP_H
#define TWINBENCH_DIFF_LOCKSTEP_H

#include "diff/divergence.h"
#include "replay/snapshots.h"
#include "replay/worker.h"

/* Set the first four. The recordings' snapshots and a Divergence point into it. */
typedef struct {
    Recording *recordings;        /* two */
    const TargetName *targets[2]; /* or NULL, for the recorded device */
    double timeout_ns;            /* as ReplayTask has it */
    bool has_no_snapshots;        /* the recordings were just made, and never replayed */

    bool has_replayed; /* both were replayed */
    SelfCheck checks[2];
    Error failure;           /* why the snapshots alone had to serve; or empty */
    struct Store *stores[3]; /* of each first pass, and of the walk in step */
} Lockstep;

/* Call it before diff_pair. A recording that cannot be replayed is no failure: it keeps its
 * snapshots, or gets a warning if it has none. */
Status lockstep_prepare(Lockstep *lockstep, Error *error);

/* divergence_find, with both replays in step where the first pass allows that. */
Divergence lockstep_search(Lockstep *lockstep, DiffSearch *search);

void lockstep_release(Lockstep *lockstep);

#endif
