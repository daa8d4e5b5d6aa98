/* Finds out, before a callback is timed, whether its work is on the queue that it is given, and
 * whether it waits. Each question is first put to one of the harness's kernels, as a control. */
#ifndef TWINBENCH_LIBRARY_PROBE_H
#define TWINBENCH_LIBRARY_PROBE_H

#include "library/callback.h"

/* Sets `enqueue_ns` and `waits`. Work that is shown to be on another queue is STATUS_CHECK, and
 * work that seems to be gets a warning. The callback must have run once. */
Status probe_callback(Callback *callback, Notes *notes, Arena *arena, Error *error);

#endif
