/* What a search found, in sentences. */
#ifndef TWINBENCH_DIFF_OUTCOME_H
#define TWINBENCH_DIFF_OUTCOME_H

#include "diff/search.h"

/* Sets the outcome, the answer, its evidence and the divergence. The Diff must still have the
 * recordings that were searched. */
void outcome_describe(const Search *search, const Divergence *found, ProgramResult *program,
                      Arena *arena);

#endif
