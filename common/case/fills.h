/* What a buffer is filled with, or is expected to hold. */
#ifndef TWINBENCH_CASE_FILLS_H
#define TWINBENCH_CASE_FILLS_H

#include "case/values.h"

/* For the side's buffer number `index`, from the text of `entry`. */
Status fill_parse(Values *values, const Side *side, size_t index, const Entry *entry,
                  const char *text, Fill *fill, Error *error);

#endif
