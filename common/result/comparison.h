/* Sets one side of a case against another: the verdict, and what else was unlike. */
#ifndef TWINBENCH_RESULT_COMPARISON_H
#define TWINBENCH_RESULT_COMPARISON_H

#include "result/result.h"

/* Adds a comparison of two ok sides, whose sides, clock, ratio and margin are set. It gets its
 * verdict and differences. */
Comparison *comparison_add(Result *result, CaseResult *entry, Comparison found);

/* The case's warning that its sides' outputs differ, which goes wherever a ratio does; or NULL. */
const char *outputs_warning(const CaseResult *entry);

#endif
