/* Comparing a side's outputs, and saying what a mismatch shows in the light of its code. */
#ifndef TWINBENCH_VERIFY_MISMATCH_H
#define TWINBENCH_VERIFY_MISMATCH_H

#include "verify/prepared_side.h"

typedef struct {
    const Fields *fields;
    const char *name;
    const PreparedSide *from; /* NULL for values that were given */
} Outputs;

/* As pattern_explain, for the first field that differs. */
bool mismatch_explain(Outputs actual, Outputs reference, Error *failure);

/* As compare_fields, under the tolerance of the actual outputs' side, with that explanation. */
Status compare_outputs(Outputs actual, Outputs reference, Error *error);

#endif
