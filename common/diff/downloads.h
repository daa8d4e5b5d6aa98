/* Compares what two programs read back at their ends, which covers kernels with no counterpart. */
#ifndef TWINBENCH_DIFF_DOWNLOADS_H
#define TWINBENCH_DIFF_DOWNLOADS_H

#include "diff/search.h"

/* The first pair that differs by more than the search's drift explains. */
Divergence downloads_compare(Search *search);

#endif
