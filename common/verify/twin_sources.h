/* What the text of two twin kernels shows when they are set side by side. Each answer is a
 * sentence with no full stop, in the arena; or NULL where the text shows nothing. */
#ifndef TWINBENCH_VERIFY_TWIN_SOURCES_H
#define TWINBENCH_VERIFY_TWIN_SOURCES_H

#include "model/case.h"

/* Two calls that should do the same work, in two APIs or on two devices of one. */
typedef struct {
    const char *names[2]; /* for messages */
    const Source *sources[2];
    const KernelCall *calls[2]; /* NULL for a side that the case lacks */
} Twins;

/* A step, and its case file's call for the other API. They are in the order of the APIs. */
Twins twins_in_file(const Step *step);

/* The calls ask for different amounts of dynamic shared or local memory. */
const char *twins_unequal_local(const Twins *twins, Arena *arena);

/* One twin's arguments are bound to each other's names, and the other's are not, or not alike. */
const char *twins_unlike_bindings(const Twins *twins, Arena *arena);

/* Crossed names, and a barrier in one twin only. A correct kernel may have either, so they are
 * told only of output that is wrong. */
const char *twins_evidence(const Twins *twins, Arena *arena);

#endif
