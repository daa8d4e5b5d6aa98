/* What the text of a case's kernels shows when they are set side by side. Each answer is a
 * sentence with no full stop, in the arena; or NULL where the text shows nothing. */
#ifndef TWINBENCH_VERIFY_TWIN_SOURCES_H
#define TWINBENCH_VERIFY_TWIN_SOURCES_H

#include "model/job.h"

/* CUDA's dynamic shared memory and OpenCL's local() arguments differ in size. */
const char *twins_unequal_local(const Source *source, const KernelCall *call, Arena *arena);

/* One twin's arguments are bound to each other's names, and the other's are not, or not alike. */
const char *twins_unlike_bindings(const Source *source, const KernelCall *call, Arena *arena);

/* Crossed names, and a barrier in one twin only. A correct kernel may have either, so they are
 * told only of output that is wrong. */
const char *twins_evidence(const Source *source, const KernelCall *call, Arena *arena);

#endif
