/* A run of paired launches that the devices judge, with no wait between them and no data on the
 * host. batch_plan.c chooses the launches, and batch.c runs them. */
#ifndef TWINBENCH_DIFF_BATCH_H
#define TWINBENCH_DIFF_BATCH_H

#include "diff/walk.h"

/* Paired buffers, which hold the same bytes between launches. No two tracks overlap. */
typedef struct {
    const Allocation *allocations[2];
    uint64_t offsets[2], size;
    Type type; /* of reals that are screened; otherwise unknown */
    bool
        has_drifted; /* the hosts sent it values from downloads that had, so it is screened first */
    size_t first_entry; /* that takes it */
    size_t changes;     /* the entries that change it */
    size_t last_change; /* from 1 */

    uint64_t logged_at;
    ResidentJob hashers[2], loggers[2], input_screen;
    Share hashes[2][2]; /* by side, before and after the batch */
    Share inputs;
} Track;

/* An allocation that is changed, and so is kept in case the batch must go back. */
typedef struct {
    size_t side;
    const Allocation *allocation;
    uint64_t at;
    ResidentJob keeper, restorer;
} Kept;

/* One launch's change to a track. */
typedef struct {
    size_t track;
    Share found[2]; /* each side's hash; or the second's screening */
} Check;

typedef struct {
    LaunchPair pair;
    size_t end_of_checks;
    bool arguments_differ;
} Entry;

/* Set the first. A launch that did not fit may have left tracks that no entry takes. */
typedef struct {
    Walk *walk;
    Arena arena;
    Entry *entries;
    Track *tracks;
    Kept *kept;
    Check *checks;
    size_t entry_count, track_count, kept_count, check_count;
    uint64_t logged_bytes, kept_bytes[2];
} Batch;

/* Adds the next pair of launches, or returns false if that cannot be in this batch. */
bool batch_extend(Batch *batch);

bool batch_keeps(const Batch *batch, size_t side, const Allocation *allocation);

static inline uint64_t rounded_up(uint64_t size, uint64_t step)
{
    return size + -size % step;
}

static inline bool track_is_screened(const Track *track)
{
    return track->type.scalar != SCALAR_UNKNOWN;
}

/* A log has what it held at the start, and after each change. */
static inline uint64_t track_logged_bytes(const Track *track)
{
    return track_is_screened(track) && (track->changes || track->has_drifted)
               ? (track->changes + 1) * rounded_up(track->size, BORROW_ALIGNMENT)
               : 0;
}

#endif
