/* What a side hands to its kernel: the `call` and `symbols` keys. */
#ifndef TWINBENCH_CASE_CALLS_H
#define TWINBENCH_CASE_CALLS_H

#include "case/values.h"

enum { MOST_ARGUMENTS = 256, LARGEST_SYMBOLS = 16 << 20 };

/* Sets the kernel's name and the arguments. The side's buffers must have been read. */
Status call_parse(Values *values, Side *side, const char *text, KernelCall *call, Error *error);

Status symbols_parse(Values *values, const Side *side, const char *text, KernelCall *call,
                     Error *error);

#endif
