/* A side's launches, and the proof that what they wrote is right. Wrong is STATUS_CHECK. */
#ifndef TWINBENCH_VERIFY_VERIFY_H
#define TWINBENCH_VERIFY_VERIFY_H

#include "base/cache.h"
#include "verify/prepared_side.h"

/* The clock on which a side was timed, and the median that it read. */
typedef struct {
    bool on_device; /* or else `wall` */
    double ns;
} Timed;

typedef struct {
    const Fields *fields;
    const char *name;
    const PreparedSide *from; /* NULL for values that were given */
} Outputs;

static inline Outputs outputs_of(const PreparedSide *prepared)
{
    return (Outputs){&prepared->outputs, prepared->side->name, prepared};
}

/* Poisons, launches once, and reads the outputs into `prepared->outputs`. */
Status verify_first_launch(PreparedSide *prepared, double *first_ns, Error *error);

/* Guards and inputs untouched, every output written and finite, and equal to what is expected.
 * The finding starts empty, and its summary stays so if there was nothing to compare any value
 * with. */
Status verify_outputs(PreparedSide *prepared, Finding *finding, Error *error);

/* Launches again, on another poison, and expects `prepared->outputs` again. */
Status verify_repeat(PreparedSide *prepared, Error *error);

/* Around the timed launches: a poison of their own, and then the check of the inputs, guards and
 * outputs that they left; and with `repeats`, that they did all of the work. */
Status verify_before_timing(PreparedSide *prepared, Error *error);
Status verify_timed_launches(PreparedSide *prepared, Timed timed, Error *error);

/* mismatch.c: as compare_fields, under the tolerance of the actual outputs' side. It adds what the
 * first field that differs shows of the cause, which is all that mismatch_explain does. */
Status compare_outputs(Outputs actual, Outputs reference, Error *error);
bool mismatch_explain(Outputs actual, Outputs reference, Error *failure); /* as pattern_explain */

/* witness.c: runs the witness kernel with the launch that a back end `passed`, and fails unless it
 * counts the groups and items that were `meant`. */
Status witness_launch(OpenDevice *device, const Launch *passed, const Launch *meant, Label *seen,
                      Error *error);

/* skipped_work.c: a kernel that skips its work on finding the exact result in place is right on any
 * poison, so only its time shows it. This launches once more, on the last poison, and gives the
 * time; zero is a lost reading. If that was slow, the check finds out whether the poison is why. */
Status time_on_last_poison(PreparedSide *prepared, Timed timed, double *ns, Error *error);
Status check_skipped_work(PreparedSide *prepared, Timed timed, double poisoned_ns, Error *error);

/* divergence.c: runs two sequences side by side for as long as their steps are the same, and adds
 * to the message the first launch after which a buffer differs. */
void divergence_explain(PreparedSide *first, PreparedSide *second, Error *failure);

/* empty_checks.c: warns of checks that a wrong kernel would have passed too. `agreed` if the
 * outputs were compared with another side's, or with a reference's. */
Status warn_of_empty_checks(const PreparedSide *prepared, bool agreed, Notes *notes, Arena *arena,
                            Error *error);
/* Enough of the field's nonzero values to tell whether zeros would agree with them. */
Status tally_for_zeros(const BufferField *field, Tolerance tolerance, Tally *values, Error *error);

/* reference.c: a case's [reference] is plain C, compiled by the host's compiler and run in a
 * process of its own. This is empty when zeroed. The owner calls reference_release, even after a
 * failure. */
typedef struct {
    Arena arena;
    Scratch scratch; /* which holds the library */
    const char *library;
    const char *warning; /* the compiler's, of a buffer that is passed as another type; or NULL */
    const Side *side;    /* whose reference it is, once it has been run */
    Data mapping;        /* of all of its buffers */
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
