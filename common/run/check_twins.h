/* Two more phases of case_run, which set a case file's kernels against each other, even where only
 * one of them is run. */
#ifndef TWINBENCH_RUN_CHECK_TWINS_H
#define TWINBENCH_RUN_CHECK_TWINS_H

#include "run/phases.h"

void check_twins(CaseRun *run);         /* once built: the sizes of elements and of local memory */
void add_source_evidence(CaseRun *run); /* last: what the sources show of wrong output */

#endif
