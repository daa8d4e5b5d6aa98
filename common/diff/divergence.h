/* The search for the first launch (divergence.c), or download (downloads.c), whose values differ by
 * more than rounding explains. origin.c traces those values to their cause. A gap that rounding has
 * left is called drift. */
#ifndef TWINBENCH_DIFF_DIVERGENCE_H
#define TWINBENCH_DIFF_DIVERGENCE_H

#include "diff/diff.h"
#include "replay/check.h"
#include "result/program.h"

/* The warning that its replay, and so its snapshots, differ from the program's run; or NULL. */
static inline const Note *not_reproduced(const Recording *recording)
{
    return notes_find(&recording->notes, NOTE_NOT_REPRODUCED);
}

/* Where a value in device memory came from. */
typedef struct {
    enum {
        ORIGIN_NONE, /* nothing wrote it */
        ORIGIN_HOST, /* the host may have, with no call */
        ORIGIN_TRANSFER,
        ORIGIN_LAUNCH,
        ORIGIN_UNSEEN /* perhaps a launch whose data was not kept */
    } kind;
    const Event *event;
    const Event *missed; /* a later transfer into its buffer that did not cover it; or NULL */
} Origin;

/* It points into the recordings. */
typedef struct {
    const Event *events[2]; /* two launches or two downloads; NULL if nothing was found */
    Culprit cause;
    Difference output;
    Difference input; /* if `has_origins`: what differed already */
    bool has_origins;
    const char *shortfall; /* a sentence on what only the first receives, in place of values */
    Origin origins[2];
    double input_drift;
    Agreement replayed; /* the kernels, on the same inputs */
    bool shows_later;   /* where only checksums differ: later values differ by more than rounding */
    const Allocation *unkept; /* CULPRIT_UNSEEN: the first's buffer whose values are missing */
    uint32_t after;           /* CULPRIT_UNSEEN: the last launch where that buffer agreed; or 0 */
} Divergence;

/* What a launch may show that is short of a divergence. */
typedef enum {
    SIGN_COARSE,    /* it passes as rounding, but adds more than a wrong constant may */
    SIGN_CANCELLED, /* see Gap.cancelled */
    SIGN_MAGNIFIED, /* it widens the drift much, and a replay agrees */
    SIGN_DOUBTFUL,  /* values differ that may not be the same thing */
    SIGN_UNTYPED,   /* bytes of an unknown type differ */
    SIGN_COUNT
} Sign;

/* What a pass saw on its way. Launches are the first's, and 0 is none. */
typedef struct {
    size_t agreed, by_checksum; /* pairs of launches; and those whose checksums only differ */
    double drift, growth;       /* the most; and the most that one compared launch added */
    uint32_t reached, last_agreed;
    uint32_t first_drift, most_drift;
    uint32_t first_unequal; /* its checksums differ, and all before it were equal */

    /* downloads.c sets the rest, in the Diff's arena. */
    size_t downloads;     /* the first's; with none, the buffers' last values stand in */
    size_t compared;      /* those, or those buffers, that were */
    uint64_t bytes;       /* in those */
    Strings remarks;      /* sentences on what needed no match */
    Notes uncompared;     /* why some prove nothing; empty if all were compared */
    uint32_t *lacking[2]; /* the launches before those that need more data, in order */
    size_t lacking_count[2];
} LaunchCounts;

typedef struct {
    Diff *diff;
    /* Runs both kernels on the first's inputs; or NULL. */
    Agreement (*replay)(void *context, const LaunchPair *pair);
    void *context;
    LaunchCounts tally;

    /* The rest lasts from one pass to the next, which has the data of more launches. */
    float *drift;    /* by the first's launch: of its outputs, or negative unless they agreed */
    double *cleared; /* by the first's kernel: the widest gap that a replay showed to be drift */
    uint32_t signs[SIGN_COUNT]; /* the first launch that showed each */
    double finer_rtol;          /* that SIGN_COARSE went beyond */
    double download_drift;
    bool downloads_drifted; /* further than the rounding of one launch */
    bool subnormals_differ; /* and nothing else, in some download */
} DiffSearch;

DiffSearch search_begin(Diff *diff);

/* One pass over the Diff's recordings. Check the Diff's status afterwards. */
Divergence divergence_find(DiffSearch *search);

static inline bool search_agreed(const DiffSearch *search, uint32_t launch)
{
    return search->drift[launch] >= 0;
}

/* The gap that the drift so far explains. */
Allowance search_allowance(const DiffSearch *search);

/* Returns the first pair of downloads that differ, and completes the tally. */
Divergence downloads_compare(DiffSearch *search);

/* Finds where the first value of `found->input` came from on each side, and so the cause. */
void origins_trace(const Diff *diff, Divergence *found);

/* As in "an upload of 4 KiB before launch 3". */
const char *origin_phrase(const Diff *diff, size_t side, const Origin *origin, Arena *arena);

/* One side's launch of a divergence, or the last before its download. */
uint32_t divergence_launch(const Diff *diff, const Divergence *found, size_t side);

#endif
