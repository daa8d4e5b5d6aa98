/* Pairs the parts of two recordings: each process that launched a kernel, in each API. */
#ifndef TWINBENCH_DIFF_PARTS_H
#define TWINBENCH_DIFF_PARTS_H

#include "diff/pairing.h"

/* A match's items are parts, as recording_open_part takes them. They pair by their kernels and
 * their first data, and then by the order in which they started. */
Status parts_pair(const char *const folders[2], Arena *arena, Matches *pairs, Error *error);

#endif
