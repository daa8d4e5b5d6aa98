/* Compares two programs' values launch by launch, and finds the cause of the first difference. */
#ifndef TWINBENCH_DIFF_DIVERGENCE_H
#define TWINBENCH_DIFF_DIVERGENCE_H

#include "diff/search.h"

/* One pass over the Diff's recordings. Check the Diff's status afterwards. */
Divergence divergence_find(Search *search);

#endif
