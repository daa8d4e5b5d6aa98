/* The buffers and values of a case that is made from a launch, or from a pair of them. */
#ifndef TWINBENCH_DIFF_CASE_DATA_H
#define TWINBENCH_DIFF_CASE_DATA_H

#include "diff/diff.h"

/* Set the first three. It lives in `arena`, with data files in `folder`. */
typedef struct {
    Diff *diff;
    const char *folder;
    Arena *arena;

    const char **names[2]; /* by operand: what a call passes; NULL if the case has nothing */
    Strings values, buffers, verify; /* the lines of those sections */
    Strings taken;                   /* names that are in use */
} CaseData;

/* The pair may have no second kernel and launch. Both sides get the first's inputs. */
Status case_data_write(CaseData *data, const LaunchPair *pair, Error *error);

#endif
