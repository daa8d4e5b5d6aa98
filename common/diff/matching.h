/* Choosing pairs from two lists, given how well each two fit. */
#ifndef TWINBENCH_DIFF_MATCHING_H
#define TWINBENCH_DIFF_MATCHING_H

#include "base/arena.h"

typedef struct {
    size_t items[2];
    double score;
} Match;

/* Empty when zeroed. */
typedef struct {
    Match *items;
    size_t count;
} Matches;

/* A score that is not above 0 is no candidate. */
void matches_add(Matches *matches, size_t first, size_t second, double score, Arena *arena);

/* Keeps the best, then the best of what that leaves free, and so on; in the first list's order. */
void matches_choose(Matches *matches, Arena *arena);

#endif
