/* Sets each byte that the first program received against one that the second did. */
#ifndef TWINBENCH_DIFF_DOWNLOADS_H
#define TWINBENCH_DIFF_DOWNLOADS_H

#include "diff/divergence.h"

/* Its sentences are in the Diff's arena. */
typedef struct {
    Divergence found;  /* the first pair of downloads that differ; or nothing */
    size_t count;      /* the first's; with none, the buffers' last values stand in */
    size_t compared;   /* those, or those buffers, that agree */
    uint64_t bytes;    /* in those */
    double gap;        /* the widest that rounding left */
    bool has_doubtful; /* values that agree only beside larger ones */
    Strings remarks;   /* on what needed no match */
    Notes uncompared;  /* why some prove nothing; empty if all were compared */
} Downloads;

/* Reals may be as far apart as one launch's rounding leaves them. `gaps` is by the first's launch,
 * and is negative unless that launch was shown to agree with its partner. */
Downloads downloads_compare(Diff *diff, const float *gaps);

#endif
