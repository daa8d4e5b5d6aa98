/* On what terms a change that was verified for one launch holds for a kernel's other launches. */
#ifndef TWINBENCH_EXPLAIN_CHANGE_TERMS_H
#define TWINBENCH_EXPLAIN_CHANGE_TERMS_H

#include "geometry/geometry.h"

typedef struct {
    uint64_t fixed_values; /* bit i is set if the value of argument i, or its __local size, is
                              compiled in */
    bool fixes_group;      /* the code is right only for groups of the changed launch's size */
    bool rounds_up;        /* the kernel checks its bounds, so a launch may grow to whole groups */
} ChangeTerms;

/* Changes a launch as `before` became `after`: it gets the new group and shared memory, and its
 * items grow or shrink by the same factor on each axis. False if it cannot, since it had another
 * group or shared memory than `before`, or since its items would not make whole groups. Likewise,
 * a __local argument gets its new size only if it had the old one. */
bool launch_follow(const Launch *before, const Launch *after, ChangeTerms terms, Launch *launch);

#endif
