/* What a side's graph costs to build, and when that pays. */
#ifndef TWINBENCH_REPORT_GRAPH_COST_H
#define TWINBENCH_REPORT_GRAPH_COST_H

#include "result/result.h"

/* A sentence, or NULL for a side that was not timed as a graph. */
const char *graph_cost(const CaseResult *entry, const SideResult *side, Arena *arena);

#endif
