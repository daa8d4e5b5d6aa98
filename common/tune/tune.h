/* `tune`: finds each side's best values, and compares the sides' winners with each other. */
#ifndef TWINBENCH_TUNE_TUNE_H
#define TWINBENCH_TUNE_TUNE_H

#include "run/scheduler.h"
#include "tune/space.h"

/* The caller sets the fields down to `has_timeout`, and request_read the rest. Lives in an arena.
 */
typedef struct {
    const char *path;
    Strings sets, starts, constraints; /* --set, --start and --where */
    double budget_ns;                  /* for all the searches, without their finals; or 0 */
    bool has_timeout;                  /* the user gave --timeout */

    CaseFile file;
    Space *spaces; /* one for each side; empty where the file has no section for its API */
} TuneRequest;

/* Makes the starting point the plan's only case. Any bad input is refused here. */
Status request_read(TuneRequest *request, Plan *plan, Arena *arena, Error *error);

/* Takes the place of schedule_run. The schedule's plan is the starting point, and its `context` is
 * the TuneRequest. The result gets a Tuning and a final for each side, and then the case that
 * compares the winners. If the starting point is not ok, the result gets only that case. */
Status tune_run(const Schedule *schedule, Result *result, Error *error);

#endif
