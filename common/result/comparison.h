/* Sets one side of a case against another: the verdict, and what else was unlike. */
#ifndef TWINBENCH_RESULT_COMPARISON_H
#define TWINBENCH_RESULT_COMPARISON_H

#include "result/result.h"

/* Adds a comparison of two ok sides, with its margin, verdict and differences, and returns it. */
Comparison *comparison_add(Result *result, CaseResult *entry, size_t first, size_t second,
                           Clock clock, Estimate ratio);

#endif
