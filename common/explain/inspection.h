/* What a side's compiled code shows, as figures of its result. */
#ifndef TWINBENCH_EXPLAIN_INSPECTION_H
#define TWINBENCH_EXPLAIN_INSPECTION_H

#include "explain/mix.h"
#include "run/case_options.h"

#define FIGURE_LAUNCHES "kernel_launches"  /* in one run of its steps */
#define FIGURE_STACK "stack_bytes"         /* of a thread under CUDA, with its spills */
#define FIGURE_FOOTPRINT_USED "used_bytes" /* of the buffers that its kernels are given */

/* Sets those, FIGURE_MOVED and the mix. Registers, stack and shared memory are the most that any
 * of its kernels has. */
Hook inspect_compiled;

double figure_or_zero(const Figures *figures, const char *name);
size_t mix_count(const Figures *figures, MixKind kind);
bool has_ptx(const Figures *figures); /* and so runs on NVIDIA */

#endif
