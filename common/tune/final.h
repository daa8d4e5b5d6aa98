/* The final: the leader, its closest rivals and the starting point, measured afresh and in turn.
 * The leader is chosen beforehand, so its time there is not the luckiest of several. */
#ifndef TWINBENCH_TUNE_FINAL_H
#define TWINBENCH_TUNE_FINAL_H

#include "tune/search.h"

enum { MOST_FINALISTS = 5 }; /* each holds its buffers on the device throughout */

/* `ranked` has the leader first. Adds the final's case to the result, and gives the tuning its best
 * and its gain; or else gives a finalist a fault, and the tuning no best. */
Status final_run(Search *search, Candidates ranked, Error *error);

#endif
