/* Comparing a side's output, and saying what a mismatch shows in the light of its code. */
#ifndef TWINBENCH_VERIFY_MISMATCH_H
#define TWINBENCH_VERIFY_MISMATCH_H

#include "verify/prepared_side.h"

typedef struct {
    const BufferSpec *buffer; /* as the values are held */
    const void *values;
    const char *name;
    const PreparedSide *from; /* NULL for a reference that was given */
} Output;

/* What the side's first launch left in its buffer `i`. */
Output output_of(const PreparedSide *prepared, size_t i, const char *name);

/* As pattern_explain, for the first field that differs between two outputs that are held alike. */
bool mismatch_explain(Output actual, Output reference, Error *failure);

/* As compare_values, with that explanation, for the reference's fields in whichever types. */
Status compare_outputs(Output actual, Output reference, Error *error);

#endif
