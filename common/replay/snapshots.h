/* Snapshots are a cache of replayed values, for commands and machines that do not replay. Both
 * functions replay in a worker, so the caller must not have started either API. */
#ifndef TWINBENCH_REPLAY_SNAPSHOTS_H
#define TWINBENCH_REPLAY_SNAPSHOTS_H

#include "recording/record.h"
#include "replay/check.h"

#define NOTE_NOT_REPLAYED "not-replayed" /* a warning */

void note_not_replayed(const Recording *recording, Error *cause, Notes *notes, Arena *arena);

/* Call it after record_program, with the same options. It appends to the recording the snapshots
 * that fit the cap, and the bytes of downloads that had only a hash. It removes from the stored
 * downloads what nothing wrote.
 *
 * If the replay cannot run, or does not reproduce the downloads, the recording gets a warning, and
 * that is STATUS_OK. `notes`, which may be NULL, gets what the recording got, and the first call
 * that the API refused. After a failure or STATUS_INTERRUPTED the recording still opens. */
Status snapshots_fill(const RecordOptions *options, Notes *notes, Arena *arena, Error *error);

typedef struct {
    const LaunchRange *ranges;
    size_t range_count;
    uint64_t data_cap;        /* launches beyond it get hashes alone */
    const TargetName *target; /* or NULL, for the recorded device */
} SnapshotRequest;

/* Gives these launches of an open recording new snapshots, and leaves its folder as it is. They are
 * the program's own values only as far as `check` says; the recording gets self_check_notes.
 * It fails as replay_supervise does. Where the recorded device is absent and none is named, another
 * serves only if it reproduces every byte. */
Status snapshots_take(Recording *recording, const SnapshotRequest *request, SelfCheck *check,
                      Error *error);

#endif
