/* What a report says of a sequence's steps, and of a case's variants. */
#ifndef TWINBENCH_REPORT_STEP_FACTS_H
#define TWINBENCH_REPORT_STEP_FACTS_H

#include "report/facts.h"

void grid_add_steps(Grid *grid, const CaseResult *entry, Unit unit); /* a row for each */

/* What one side has to say, or NULL: its launches of each step, and whether the host kept up. */
const char *steps_launched(const CaseResult *entry, const SideResult *side, Arena *arena);
const char *launch_rate(const CaseResult *entry, const SideResult *side, Arena *arena);

void facts_add_step_gaps(Facts *facts, const CaseResult *entry, const Comparison *comparison,
                         Unit unit);

/* The sides from the quickest to the slowest, where a run has variants. */
void facts_add_ranking(Facts *facts, const Result *result, const CaseResult *entry);

#endif
