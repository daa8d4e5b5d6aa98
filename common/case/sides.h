/* A case's [cuda] and [opencl] sections. */
#ifndef TWINBENCH_CASE_SIDES_H
#define TWINBENCH_CASE_SIDES_H

#include "case/values.h"

/* Reads both, and gives the side its own API's step. Its buffers must have been read. */
Status sides_read(Values *values, Side *side, Error *error);

#endif
