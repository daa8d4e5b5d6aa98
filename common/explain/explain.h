/* Takes the gap between two sides of a case file apart, by experiment. */
#ifndef TWINBENCH_RUN_EXPLAIN_H
#define TWINBENCH_RUN_EXPLAIN_H

#include "run/scheduler.h"

/* The experiments, each a case of two sides. Either may be NULL. */
typedef struct {
    const CaseResult *matched; /* the same pair with --math precise */
    const CaseResult *swapped; /* the same again, with CUDA running the OpenCL side's PTX */
    const char *cause;         /* why one is missing */
} Experiments;

/* Fills in `entry->gap`. A pure function of the cases. */
void gap_divide(CaseResult *entry, const Experiments *experiments, Arena *arena);

/* Runs the experiments for the result's last case, which is `model`. An
 * experiment that fails is reported in its part, so this fails only if it was interrupted. */
Status explain_case(const Schedule *schedule, const Case *model, ProgressLine *progress,
                    Result *result);

#define FIGURE_DOUBLES "double_instructions"

#endif
