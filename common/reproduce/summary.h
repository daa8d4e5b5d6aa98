/* Puts what the parts' replays found into a result's `program`. */
#ifndef TWINBENCH_REPRODUCE_SUMMARY_H
#define TWINBENCH_REPRODUCE_SUMMARY_H

#include "reproduce/part.h"
#include "result/replayed.h"

/* outcome.c: adds the part's divergence, reasons, evidence and notes. */
void outcome_add_part(const Part *part, Result *result);

/* outcome.c: sets the outcome and the answer, once all parts are in. */
void outcome_conclude(Result *result);

/* devices.c: adds the part's devices, their times, and the kernels that vary. */
void devices_add_part(const Part *part, Result *result);

/* As in " in process 2", or "" where the recording has one part. */
static inline Label part_suffix(const Recording *recording)
{
    return recording->part_count > 1 ? label_printf(" in process %zu", recording->part + 1)
                                     : (Label){""};
}

#endif
