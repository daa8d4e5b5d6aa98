/* One run of a bench: opens the caller's devices, checks and times its callbacks, and fills in a
 * result. */
#ifndef TWINBENCH_LIBRARY_CALLBACK_RUN_H
#define TWINBENCH_LIBRARY_CALLBACK_RUN_H

#include "library/callback.h"
#include "result/result.h"
#include "timing/sampler.h"

/* Ready when the first five are set and the rest is zero. */
typedef struct {
    const char *name;
    Callback *callbacks;
    size_t count;
    const StopRule *rule;
    Result *result; /* an empty one, which gets one case, with a side for each callback */

    Arena arena;
    BorrowedDevice *devices;
    Sampler *samplers;
} CallbackRun;

void callback_run(CallbackRun *run);

/* Releases all but the result, even if the run was cut short. It allocates nothing. */
void callback_run_close(CallbackRun *run);

#endif
