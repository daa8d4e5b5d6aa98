/* Processes that compile a space's candidates in order, only to fill the caches that the worker's
 * own builds then hit. So nothing is lost if one fails. They are processes, since OpenCL drivers
 * compile one program at a time in each. */
#ifndef TWINBENCH_TUNE_COMPILE_AHEAD_H
#define TWINBENCH_TUNE_COMPILE_AHEAD_H

#include "run/device_set.h"
#include "tune/space.h"

typedef struct CompileAhead CompileAhead;

/* In the supervisor. The first batch is begun at once. NULL, which the other calls accept, if there
 * is no memory for it. */
CompileAhead *compile_ahead_begin(const Space *space, DeviceSet *devices, Math math);
void compile_ahead_check(CompileAhead *ahead); /* often, to notice a compiler that has crashed */
void compile_ahead_end(CompileAhead *ahead);

/* In the worker, once it has the device: returns when the candidate has been compiled, or will not
 * be. For a CPU, no compiler then runs until this is called again. */
void compile_ahead_wait(CompileAhead *ahead, size_t candidate, bool on_cpu);

#endif
