/* A case's [buffers], and its [verify] section, which says what they must hold afterwards. */
#ifndef TWINBENCH_CASE_BUFFERS_H
#define TWINBENCH_CASE_BUFFERS_H

#include "case/values.h"

/* The side gets one buffer for each entry of the section, in the same order. */
Status buffers_read(Values *values, Side *side, Error *error);

Status verify_read(Values *values, Side *side, Error *error);

Status buffer_named(const Values *values, const char *name, size_t *index, Error *error);

#endif
