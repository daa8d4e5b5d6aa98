/* A row for each kernel: its counterpart, launches, geometry and recorded time. */
#ifndef TWINBENCH_DIFF_RANKING_H
#define TWINBENCH_DIFF_RANKING_H

#include "diff/diff.h"
#include "result/program.h"

/* The first's kernels, in their order, and then those that only the second has. */
void ranking_list(const Diff *diff, ProgramResult *program, Arena *arena);

/* A sentence on how two launches' work-items or groups differ; NULL if they do not. */
const char *launches_unlike(const Diff *diff, const LaunchPair *pair, Arena *arena);

#endif
