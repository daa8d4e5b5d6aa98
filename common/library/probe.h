/* Finds out, before a callback is timed, whether its work is on the queue that it is given, and
 * whether it waits. Each question is first put to one of the harness's kernels, as a control. */
#ifndef TWINBENCH_LIBRARY_PROBE_H
#define TWINBENCH_LIBRARY_PROBE_H

#include "library/callback.h"

/* Sets `enqueue_ns` and `waits`. Work on another queue is STATUS_CHECK. `unsure` is set where the
 * runtime cannot show whether anything reached the queue. The callback must have run once. */
Status probe_callback(Callback *callback, bool *unsure, Error *error);

#endif
