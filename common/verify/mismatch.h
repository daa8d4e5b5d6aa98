/* Comparing a side's output, and saying what a mismatch shows in the light of its code. */
#ifndef TWINBENCH_VERIFY_MISMATCH_H
#define TWINBENCH_VERIFY_MISMATCH_H

#include "verify/prepared_side.h"

typedef struct {
    const void *values;
    const char *name;
    const PreparedSide *from; /* NULL for a reference that was given */
} Output;

/* As pattern_explain, for two sets of values of buffer `i` that are known to differ. */
bool mismatch_explain(size_t i, Output actual, Output reference, Error *failure);

/* As compare_values, with that explanation. */
Status compare_outputs(size_t i, Output actual, Output reference, Error *error);

#endif
