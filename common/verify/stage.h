/* The memory in which sides are timed. On a GPU, the time of a kernel that is bound by the cache
 * varies by some percent with the addresses of its buffers. So the sides on one card take turns in
 * one allocation, the stage, and each has a sample at each place in it.
 *
 * A side's buffers are copied in for its turn and back afterwards, guards and all. No side sees
 * what another wrote, and each is checked as its own launches left it. */
#ifndef TWINBENCH_VERIFY_STAGE_H
#define TWINBENCH_VERIFY_STAGE_H

#include "verify/prepared_side.h"

typedef struct {
    struct Stage *items;
    size_t count;
} Stages;

/* Gives a `visitor` to each side that gains by a stage and for which there is room. The list may
 * hold NULLs. The arena must outlast stages_close. */
Stages stages_open(PreparedSide *const *sides, size_t count, Arena *arena);

/* A visitor's Work has this as its `move`. */
Enqueue stage_enter;

/* Each visitor leaves before the stages are closed. Gives the number of places that it has had. */
Status stage_leave(PreparedSide *prepared, size_t *places, Error *error);
void stages_close(Stages *stages);

#endif
