/* A case's [buffers], and its [verify] section, which says what they must hold afterwards. */
#ifndef TWINBENCH_CASE_BUFFERS_H
#define TWINBENCH_CASE_BUFFERS_H

#include "case/values.h"

/* The side gets one buffer for each entry of the section, in the same order. */
Status buffers_read(Values *values, Side *side, Error *error);

Status verify_read(Values *values, Side *side, Error *error);

/* `zero`, `constant(v)`, `ramp`, `random(lo, hi)` or `file(path)`, for that buffer. */
Status fill_parse(Values *values, const char *text, const BufferSpec *buffer, Fill *fill,
                  Error *error);

#endif
