/* Explains a case that has been run, through any number of trials. */
#ifndef TWINBENCH_EXPLAIN_CAUSES_H
#define TWINBENCH_EXPLAIN_CAUSES_H

#include "explain/trials.h"

/* Why the case cannot be explained, as a sentence; or NULL. */
const char *why_unexplainable(const CaseResult *entry, const Case *model);

/* Gives the result's last case, which is `model`, its causes, its figures and its `gap`. */
void find_causes(Trials *trials, const Case *model, Result *result);

#endif
