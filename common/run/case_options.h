/* How a case is to be run. */
#ifndef TWINBENCH_RUN_CASE_OPTIONS_H
#define TWINBENCH_RUN_CASE_OPTIONS_H

#include "result/result.h"
#include "run/artefacts.h"
#include "timing/stopping.h"

/* More to measure on a side that is ok, while it is set up. */
typedef Status Hook(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error);

typedef struct {
    StopRule rule;
    Math math;
    bool cold, profile;
    bool verify_only;  /* nothing is timed */
    double timeout_ns; /* for a case's reference; or 0 for none */
    Artefacts artefacts;
    Hook *beforehand, *afterwards; /* before the first launch, and after measuring; or NULL */
    /* Is shown the sides if all are verified, and returns false to time none; or NULL. */
    bool (*needs_timing)(const PreparedSide *sides);
} CaseOptions;

#endif
