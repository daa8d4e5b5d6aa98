/* Which candidates are worth more samples: a pure function of their times. */
#ifndef TWINBENCH_TUNE_RANKING_H
#define TWINBENCH_TUNE_RANKING_H

#include "tune/search.h"

enum { MOST_CONTENDERS = 24 };

/* Those whose fastest sample is near the best time so far, from the fastest down. The ones that
 * have been measured again all stay, and come first. There is at least one, unless no candidate has
 * a time. */
Candidates contenders_of(const Tuning *tuning, bool on_cpu, Arena *arena);

/* How many were dropped as clear losers with a time under the winner's in the final. */
size_t dropped_yet_faster(const Tuning *tuning);

#endif
