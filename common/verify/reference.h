/* A case's [reference]: plain C, compiled by the host's compiler and run in a process of its own.
 */
#ifndef TWINBENCH_VERIFY_REFERENCE_H
#define TWINBENCH_VERIFY_REFERENCE_H

#include "verify/prepared_side.h"

/* Empty when zeroed. The owner calls reference_release. */
typedef struct {
    Arena arena;
    const Side *side;    /* whose reference it is */
    void **outputs;      /* for each buffer, as in a PreparedSide */
    const char *warning; /* the compiler's, of a buffer that is passed as another type; or NULL */
} ReferenceRun;

/* STATUS_USAGE if it does not compile, and STATUS_UNAVAILABLE if there is no compiler. */
Status reference_check(const Reference *reference, Error *error);

/* The same, and STATUS_FAILED if it crashes or outlasts a timeout that is not zero. */
Status reference_run(const Side *side, double timeout_ns, ReferenceRun *run, Error *error);

/* The side's outputs against the reference's. */
Status reference_compare(const ReferenceRun *run, const PreparedSide *prepared, Error *error);

void reference_release(ReferenceRun *run);

#endif
