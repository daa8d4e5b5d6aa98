/* What the pattern of a mismatch shows about its cause. It says nothing that it has not seen. */
#ifndef TWINBENCH_VERIFY_PATTERN_H
#define TWINBENCH_VERIFY_PATTERN_H

#include "data/fields.h"

/* One of the two sets of values. */
typedef struct {
    const BufferField *field;
    const char *name;
    const char *flags; /* of the compiler that they came from; NULL where they were given */
} Compared;

typedef struct {
    Tolerance tolerance;
    Compared actual, reference;
    bool uses_atomics;
    double typical_input; /* the size of the real inputs, or 0 */
    bool shifts_vary;     /* the code shifts by a count that is not a small constant */
    bool shifts_wide; /* by one that varies, and has a constant or an input of 32 or more in it */
    bool is_not_rounding; /* that has been ruled out already */
} Mismatch;

/* Adds sentences to the failure's message. True if they account for the differing values, and not
 * only for where those are. */
bool pattern_explain(const Mismatch *mismatch, Error *failure);

/* The geometric mean of the values that are finite and not zero; or 0. */
double typical_size(const BufferField *field);

/* places.c: where the values differ, if that is one lane, an end or an edge. `differs` has a bit
 * for each lane of each element, and at least one is set. Gives a sentence with no full stop, or an
 * empty label. */
Label places_describe(const uint64_t *differs, size_t elements, size_t lanes);

#endif
