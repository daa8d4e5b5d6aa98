/* Fills in what the files of earlier releases lack. Only the reader calls these. */
#ifndef TWINBENCH_RESULT_OLD_FILES_H
#define TWINBENCH_RESULT_OLD_FILES_H

#include "result/result.h"

/* Makes the parts of a case's `gap` its causes, if it has no others. */
void upgrade_gap(CaseResult *entry, Causes totals);

/* Gives notes their codes and severities, sides their `matched`, and cases their paths. */
void upgrade_result(Result *result);

#endif
