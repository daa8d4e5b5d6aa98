/* From tune's command line to a starting case and a space for each of its sides. */
#ifndef TWINBENCH_TUNE_REQUEST_H
#define TWINBENCH_TUNE_REQUEST_H

#include "tune/space.h"

/* Ready for request_read when the first six are set and the rest is zero. Lives in an arena. */
typedef struct {
    const char *path;
    Strings sets, starts, constraints; /* --set, --start and --where */
    double budget_ns;                  /* for all the searches, without their finals; or 0 */
    bool has_timeout;                  /* the schedule's is the user's, and not the default */

    CaseFile file;
    Space *spaces; /* one for each side; empty where the file has no section for its API */
} TuneRequest;

/* Makes the starting point the plan's one case. Any bad input is refused here. */
Status request_read(TuneRequest *request, Plan *plan, Arena *arena, Error *error);

#endif
