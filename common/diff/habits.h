/* What one program's host code does, and the other's does not, that costs time. */
#ifndef TWINBENCH_DIFF_HABITS_H
#define TWINBENCH_DIFF_HABITS_H

#include "diff/diff.h"

void habits_compare(const Diff *diff, Strings *sentences, Arena *arena);

#endif
