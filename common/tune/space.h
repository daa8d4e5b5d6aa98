/* The combinations of values that one side is searched over. It lives in an arena. */
#ifndef TWINBENCH_TUNE_SPACE_H
#define TWINBENCH_TUNE_SPACE_H

#include "case/case_file.h"
#include "run/plan.h"

enum { MOST_COMBINATIONS = 100000 }; /* of one side, before the constraint */

/* A --set, whose name is spelled as the file has it. */
typedef struct {
    SetOption set;
    bool searched; /* or else its one value holds for the starting point too */
} Axis;

/* Ready for space_list when the first four are set and the rest is zero. */
typedef struct {
    const CaseFile *file;
    const Side *start;
    Axis *axes;
    size_t axis_count;

    size_t *combinations; /* the candidates, in the order in which they are tried */
    size_t count, excluded;
    bool has_start; /* as its first */
} Space;

/* Refuses a space that is too large, or that the constraints empty. The order is shuffled, always
 * in the same way, so that any first part of it is a fair sample. */
Status space_list(Space *space, const Strings *constraints, Arena *arena, Error *error);

/* The searched values of a candidate: as `params` has them, or else as they were typed. */
Params space_settings(const Space *space, size_t candidate, const Params *params, Arena *arena);

/* Reads a candidate into `arena`. After a failure, the side has the params that could be read. */
Status space_side(const Space *space, size_t candidate, Arena *arena, Side *side, Error *error);

#endif
