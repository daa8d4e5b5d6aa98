/* A case's [reference]: plain C, compiled by the host's compiler and run in a process of its own.
 */
#ifndef TWINBENCH_VERIFY_REFERENCE_H
#define TWINBENCH_VERIFY_REFERENCE_H

#include "base/cache.h"
#include "verify/prepared_side.h"

/* Empty when zeroed. The owner calls reference_release, even after a failure. */
typedef struct {
    Arena arena;
    Scratch scratch; /* which holds the library */
    const char *library;
    const char *warning; /* the compiler's, of a buffer that is passed as another type; or NULL */
    const Side *side;    /* whose reference it is, once it has been run */
    Fields outputs;
} ReferenceRun;

/* STATUS_USAGE if it does not compile, and STATUS_UNAVAILABLE if there is no compiler. */
Status reference_build(const Reference *reference, ReferenceRun *run, Error *error);

/* Builds it and runs it. STATUS_FAILED if it crashes or outlasts a timeout that is not zero. */
Status reference_run(const Side *side, double timeout_ns, ReferenceRun *run, Error *error);

/* The side's outputs against the reference's. */
Status reference_compare(const ReferenceRun *run, const PreparedSide *prepared, Error *error);

void reference_release(ReferenceRun *run);

#endif
