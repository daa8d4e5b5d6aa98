/* The dead-code lesson's workload: one of five loops, compiled with or without optimisation. */
#ifndef TWINBENCH_LESSON_LOOPS_H
#define TWINBENCH_LESSON_LOOPS_H

#include "lesson/host_loops.h"
#include "lesson/lesson_run.h"

enum { LOOP_INNER = 512 };

extern const char *const LOOP_NAMES[LOOP_COUNT]; /* what each one stores; the recurrence is last */
extern const char *const OPTIMISER_NAMES[2];     /* on, off */

/* Takes `store`, `optimiser` and `outer`. */
extern const Builtin BUILTIN_LOOPS;

/* Times the same loop on the host, as the figure host_ns. */
Hook loops_time_host;

#endif
