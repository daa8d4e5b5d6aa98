/* All that two recordings show without their values: times, kernels, host code and caveats. */
#ifndef TWINBENCH_DIFF_SUMMARY_H
#define TWINBENCH_DIFF_SUMMARY_H

#include "diff/diff.h"
#include "result/program.h"

/* For a Diff that has been paired. The outcome is still to be set, and the kernels to be ranked. */
ProgramResult *diff_summarise(const Diff *diff, Arena *arena);

/* Marks the divergence on the timelines, and ranks the kernels. */
void diff_conclude(const Recording *const recordings[2], ProgramResult *program);

#endif
