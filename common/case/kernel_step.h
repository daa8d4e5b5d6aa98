/* One launch of a side: its source, call and geometry, and the same of its twin. */
#ifndef TWINBENCH_CASE_KERNEL_STEP_H
#define TWINBENCH_CASE_KERNEL_STEP_H

#include "case/side_keys.h"
#include "case/values.h"

/* A side whose values and buffers have been read. */
typedef struct {
    SideName name;
    Values values;
    Side *side;
    struct SharedSource *sources; /* steps with one file and the same flags share one */
    size_t source_count;
} SideReader;

/* Reads the step that has that name, or for NULL a side's only one. `twin` is the other API's
 * side, or NULL. Where `first` is an earlier launch of it, its source is not read again. */
Status kernel_step_read(SideReader *own, SideReader *twin, const char *name, const Step *first,
                        Step *step, Error *error);

#endif
