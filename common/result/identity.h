/* Which case is which, where several case files have one name. */
#ifndef TWINBENCH_RESULT_IDENTITY_H
#define TWINBENCH_RESULT_IDENTITY_H

#include "result/result.h"

/* For each case of `result`, the identity that `known` has for it, or else its own. Two files are
 * one if each ends in more of the other's path than any rival does, so folders may move. */
const char **identities_in(const Result *known, const Result *result, Arena *arena);

/* Gives the cases of a result from 0.1.0 the paths that its command line has. */
void identities_recover(Result *result);

#endif
