/* Running another program, with no shell between. */
#ifndef TWINBENCH_BASE_PROCESS_H
#define TWINBENCH_BASE_PROCESS_H

#include "base/text.h"

/* Runs `words` in `folder` (or here, for NULL) and appends all that it prints to `output`.
 * STATUS_UNAVAILABLE if it cannot be started. */
Status process_run(const Strings *words, const char *folder, Text *output, bool *succeeded,
                   Error *error);

/* The real path, size and time of the file that process_run would start, which change when it is
 * replaced. Empty if there is none. */
const char *process_identity(const char *program, const char *folder, Arena *arena);

#endif
