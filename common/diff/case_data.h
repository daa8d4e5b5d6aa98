/* The buffers, values and tolerances of a case that is made from a launch, or from a pair. */
#ifndef TWINBENCH_DIFF_CASE_DATA_H
#define TWINBENCH_DIFF_CASE_DATA_H

#include "diff/diff.h"
#include "model/case.h"

/* Set the first four. The rest lives in `arena`, and refers to the recordings' data. */
typedef struct {
    Diff *diff;
    const LaunchPair *pair; /* which may have no second kernel and launch */
    bool for_file;          /* it is to be extracted, and not replayed */
    Arena *arena;

    Side shared;         /* what the sides have in common: buffers, params and checks */
    Argument *passed[2]; /* by operand; with no name where the case has nothing for it */
    /* An output that differs between the recordings, but that the case does not compare; or NULL */
    const char *uncompared;
    Strings names; /* those in use */
} CaseData;

/* Both sides get the first's inputs. */
Status case_data_make(CaseData *data, Error *error);

#endif
