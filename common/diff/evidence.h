/* The sentences behind a divergence: which values differ and how, and where they came from. */
#ifndef TWINBENCH_DIFF_EVIDENCE_H
#define TWINBENCH_DIFF_EVIDENCE_H

#include "diff/search.h"

void evidence_add(const Diff *diff, const Divergence *found, Strings *sentences, Arena *arena);

/* Of the first value that differs. */
size_t difference_element(const Difference *difference);

#endif
