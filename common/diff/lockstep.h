/* Comparing two programs by replaying them. First each replay checks itself, and gives every launch
 * snapshots, most of them only hashes (first_pass.c). That is enough to pair the programs, and
 * often to show that every launch is equal. Otherwise both replays run in step, with each pair of
 * launches on equal inputs (walk.c). One worker does it all, so the caller must not have started
 * either API. */
#ifndef TWINBENCH_DIFF_LOCKSTEP_H
#define TWINBENCH_DIFF_LOCKSTEP_H

#include "diff/search.h"
#include "replay/snapshots.h"
#include "replay/worker.h"

/* Set the first group, of which all but `recordings` may be zero. The recordings' snapshots, the
 * Diff and `found` point into it. */
typedef struct Lockstep {
    Recording *recordings;        /* two, which may be one folder opened twice */
    const TargetName *targets[2]; /* or NULL, for the recorded device */
    double timeout_ns;            /* as ReplayTask has it */
    bool runs_nothing;            /* the recordings' own snapshots must serve */
    bool has_no_snapshots;        /* the recordings were just made, and never replayed */
    /* Its code or its device is not the recorded one. So what it receives in a replay stands as its
     * downloads, and need not be what was recorded. */
    bool is_changed[2];
    bool first_is_stored; /* the first is not replayed, and its snapshots lead the second */
    bool skips_races;
    double most_rerun_ns; /* for judging launches that must be run again; or 0 for no limit */

    ReplayWorker worker; /* it stays for further tasks, and its sides tell the devices */
    bool has_replayed;   /* all that were to be */
    SelfCheck checks[2];
    Status status; /* of the replay that failed, as replay_supervise gives it */
    Error failure; /* its message; or empty */
    DiffSearch search;
    Divergence found;
    struct Store *store;
} Lockstep;

/* Replays, pairs and compares the programs, and looks for races and hazards. It sets `program` in a
 * result that has been begun. Of the Diff, set only the user's options and `error`; it is paired
 * afterwards. A replay that fails is no failure of this: the outcome and its notes say so. */
Status lockstep_compare(Lockstep *lockstep, Diff *diff, Result *result, Error *error);

/* Release the Diff's arena too, and use the recordings' snapshots no more. */
void lockstep_release(Lockstep *lockstep);

#endif
