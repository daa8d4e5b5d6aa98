/* A loop on all of the host's cores. Its threads end before it returns, so none is left to disturb
 * a measurement or a fork. */
#ifndef TWINBENCH_BASE_PARALLEL_H
#define TWINBENCH_BASE_PARALLEL_H

#include "base/error.h"

#include <stddef.h>

enum { MOST_THREADS = 64 };

/* Indices `first` to `end - 1`. No two ranges that run at once have the same `thread`, which is
 * below parallel_threads(). */
typedef struct {
    size_t first, end, thread;
} LoopRange;

typedef Status LoopBody(void *context, LoopRange range, Error *error);

size_t parallel_threads(void);

/* Covers `count` indices in ranges of `grain`. After a failure no new range is begun, and the error
 * is that of the earliest range that failed. */
Status parallel_for(size_t count, size_t grain, LoopBody *body, void *context, Error *error);

#endif
