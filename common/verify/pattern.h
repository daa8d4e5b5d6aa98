/* What the pattern of a mismatch shows about its cause. It says nothing that it has not seen. */
#ifndef TWINBENCH_VERIFY_PATTERN_H
#define TWINBENCH_VERIFY_PATTERN_H

#include "model/case.h"

/* One of the two sets of values. */
typedef struct {
    const void *values;
    const char *name;
    const char *flags; /* of the compiler that they came from; NULL where they were given */
} Compared;

typedef struct {
    const BufferSpec *buffer;
    Tolerance tolerance;
    Compared actual, reference;
    bool uses_atomics;
    double typical_input; /* the size of the real inputs, or 0 */
} Mismatch;

/* Adds sentences to the failure's message. True if they account for the differing values, and not
 * only for where those are. */
bool pattern_explain(const Mismatch *mismatch, Error *failure);

/* The geometric mean of the values that are finite and not zero, or 0. */
double typical_size(Scalar scalar, const void *values, size_t count);

#endif
