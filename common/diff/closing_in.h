/* Which launches to record again, where a divergence lies among some whose data was not kept. */
#ifndef TWINBENCH_DIFF_CLOSING_IN_H
#define TWINBENCH_DIFF_CLOSING_IN_H

#include "diff/search.h"

typedef struct {
    LaunchRange *ranges[2];
    size_t count; /* 0 if nothing more can be learnt */
} Wanted;

/* `found` may be nothing. What is chosen fits in `data_cap`. */
Wanted closing_in_next(const Search *search, const Divergence *found, uint64_t data_cap,
                       Arena *arena);

#endif
