/* diff --explain: why two programs' kernels take different times, and what would close the gap.
 * Each kernel's gap is explained on one pair of its launches, as a case in memory. */
#ifndef TWINBENCH_PORT_PORT_H
#define TWINBENCH_PORT_PORT_H

#include "diff/diff.h"
#include "explain/fix.h"
#include "result/program.h"

/* A pair of kernels that was explained. Side 0 of the case and of each fix is the first program. */
typedef struct {
    LaunchPair pair; /* the launches that the case was made from */
    Case model;      /* a step for each side, with source where that was found for machine code */
    Fixes fixes;     /* all of one side, which is the slower */
} ExplainedKernel;

/* The largest gap first. Kernels may share a program or a file, so two fixes may make the same
 * edit, or edits that conflict. Lives in an arena. */
typedef struct {
    ExplainedKernel *items;
    size_t count;
} ExplainedKernels;

#endif
