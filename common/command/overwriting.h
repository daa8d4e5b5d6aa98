/* What no command writes over: one of its inputs, a case file or a kernel's source. */
#ifndef TWINBENCH_COMMAND_OVERWRITING_H
#define TWINBENCH_COMMAND_OVERWRITING_H

#include "base/text.h"

/* Refuses a path that is one of those, under any name, or that cannot be written. `option` is
 * without its dashes, and `inputs` may be NULL. It leaves the file as it is. */
Status check_output(const char *option, const char *path, const Strings *inputs, Error *error);

#endif
