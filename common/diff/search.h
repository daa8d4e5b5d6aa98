/* The search for the first launch, or download, whose values differ by more than rounding explains.
 * A gap that rounding has left is called drift. */
#ifndef TWINBENCH_DIFF_SEARCH_H
#define TWINBENCH_DIFF_SEARCH_H

#include "diff/origin.h"

/* How much a launch may widen its inputs' drift, unless a replay shows that it does more. */
#define MAGNIFICATION 16

/* Values that are further apart than was allowed. */
typedef struct {
    const BufferPair *buffer; /* NULL for a download whose buffer is not known */
    Arrays arrays;            /* of no values, where only checksums differ */
    double allowed;
    Gap gap;
    Bytes places[2]; /* of the first */
    bool is_written;
} Difference;

/* It points into the recordings that were searched. */
typedef struct {
    const Event *events[2]; /* two launches or two downloads; NULL if nothing was found */
    Culprit cause;
    Difference output;
    Difference input; /* if `has_origins`: what differed already */
    bool has_origins;
    Origin origins[2];
    double input_drift;
    Agreement replayed; /* the kernels, on the same inputs */
    bool shows_later;   /* where only checksums differ: later values differ by more than rounding */
    uint32_t after;     /* CULPRIT_UNSEEN: the last launch where that buffer agreed; or 0 */
} Divergence;

/* What a pass saw on its way; of downloads and magnifying, what any did. Launches are the first's,
 * and 0 is none. */
typedef struct {
    size_t agreed, by_checksum; /* pairs of launches; and those whose checksums only differ */
    size_t downloads;           /* pairs that agreed */
    double download_drift;
    double drift, growth; /* the most; and the most that one compared launch added */
    uint32_t reached, last_agreed;
    uint32_t first_drift, most_drift;
    uint32_t coarse; /* the first that passes as rounding, and adds more than `finer_rtol` */
    double finer_rtol;
    uint32_t magnified,
        cancelled; /* the first that widened the drift much, as a replay or its values show */
    uint32_t first_unequal; /* its checksums differ, and all before it were equal */
    uint32_t unsettled; /* from it on, no values of some kernel were compared, nor any download */
    uint32_t doubtful;  /* the first where values differ that may not be the same thing */
} Tally;

typedef struct {
    Diff *diff;
    /* Runs both kernels on the first's inputs; or NULL. */
    Agreement (*replay)(void *context, const LaunchPair *pair);
    void *context;

    /* These last from one pass to the next, which may be over other recordings of the same runs. */
    float *drift;    /* by the first's launch: of its outputs, or negative unless they agreed */
    double *cleared; /* by the first's kernel: the widest gap that a replay showed to be drift */

    Tally tally;
} Search;

Search search_begin(Diff *diff);

static inline bool search_agreed(const Search *search, uint32_t launch)
{
    return search->drift[launch] >= 0;
}

/* The first of the kernel's last launches that have a counterpart and lack the data to compare; or
 * the end of its list. The kernel is the first's. */
const uint32_t *search_unsettled(const Search *search, const Kernel *kernel);

/* The gap that the drift so far explains, in values of this type. */
double search_drift_allowed(const Search *search, Scalar scalar);

/* Sets what follows from a difference's buffer and arrays. False if they are close enough. */
bool difference_measure(Difference *difference, const Region regions[2], double allowed);

/* Finds where the first value of `found->input` came from on each side, and so the cause. */
void origins_trace(const Diff *diff, Divergence *found);

/* One side's launch of a divergence, or the last before its download. */
uint32_t divergence_launch(const Diff *diff, const Divergence *found, size_t side);

#endif
