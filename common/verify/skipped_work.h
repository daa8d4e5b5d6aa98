/* A kernel that skips its work only on finding the exact result in place gives the right output on
 * any poison. Nothing but its time shows it. */
#ifndef TWINBENCH_VERIFY_SKIPPED_WORK_H
#define TWINBENCH_VERIFY_SKIPPED_WORK_H

#include "verify/prepared_side.h"

/* The clock on which the side was timed, and the median that it read. */
typedef struct {
    bool on_device; /* or else `wall` */
    double ns;
} Timed;

/* Launches once on whatever the buffers hold, and reads that clock. Zero is a lost reading. */
Status time_one_launch(PreparedSide *prepared, Timed timed, double *ns, Error *error);

/* Writes its programs' variables anew, as they were loaded or as they are, if the host can. */
Status rewrite_variables(PreparedSide *prepared, bool as_loaded, Error *error);

/* If a launch on poison took well over the timed ones, finds out whether the poison is why.
 * STATUS_CHECK if it is. */
Status check_skipped_work(PreparedSide *prepared, Timed timed, double poisoned_ns, Error *error);

#endif
