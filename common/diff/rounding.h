/* Telling rounding from a fault, value by value. A value agrees if it is within the tolerance, or
 * within what nudging the launch's real inputs by a few units in the last place does to it. Many
 * values that are off by a steady fraction of the launch's change are a fault, however small.
 * arrays_gap in gaps.h applies these rules; this is what it asks of whoever can run the launch. */
#ifndef TWINBENCH_DIFF_ROUNDING_H
#define TWINBENCH_DIFF_ROUNDING_H

#include "model/type.h"

/* One run of the first's kernel on nudged inputs. Both arrays are laid out as Arrays.values[0], and
 * last until the next run. */
typedef struct {
    const char *before, *after;
    double input_size; /* the largest that values_nudge returned */
    bool is_partial;   /* some input has no known type, and so was left as it was */
} NudgedRun;

/* Restores the launch's inputs, passes each through values_nudge with this trial, and runs the
 * first's kernel, or the second's if only that can run. Returns false if it cannot, or if no input
 * is real; it may still set `input_size`. It is called only when the tolerance alone does not
 * decide: with trials from 0 up, and anew for each field. */
typedef bool Nudger(void *context, unsigned trial, NudgedRun *run);

/* Moves each real in the bytes by a few units in its last place, in a way that depends on the trial
 * and on `input`, which tells a launch's inputs apart. Returns the largest size among them: 0 if
 * there is none to move. */
double values_nudge(Type type, char *bytes, size_t size, unsigned trial, size_t input);

/* That largest size alone. */
double values_largest(Type type, const char *bytes, size_t size);

#endif
