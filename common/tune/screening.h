/* Verifies and times candidates one by one, in a worker that lasts until one of them goes wrong. */
#ifndef TWINBENCH_TUNE_SCREENING_H
#define TWINBENCH_TUNE_SCREENING_H

#include "tune/compile_ahead.h"
#include "tune/search.h"

/* No candidate but the space's first is begun after the deadline, on the host's clock. */

/* Every candidate, with a few samples. */
Status screen_space(Search *search, CompileAhead *ahead, uint64_t deadline_ns, Error *error);

/* These again, until their times are known. They are then outranked, until a final says more. */
Status screen_again(Search *search, Candidates contenders, uint64_t deadline_ns, Error *error);

#endif
