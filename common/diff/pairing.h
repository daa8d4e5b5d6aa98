/* Pairs two recordings' kernels, then each pair's buffers, and then its launches. */
#ifndef TWINBENCH_DIFF_PAIRING_H
#define TWINBENCH_DIFF_PAIRING_H

#include "diff/diff.h"

/* Fills in the rest of the Diff. A wish that names nothing is STATUS_USAGE. */
Status diff_pair(Diff *diff, Error *error);

/* One side's kernel, as the source or the linker spells it; or NULL. */
Kernel *diff_kernel_named(const Diff *diff, size_t side, const char *name);

/* Fails, with the near name or those of the sides from `first` to `last`. */
Status diff_unknown_kernel(Diff *diff, size_t first, size_t last, const char *name, Error *error);

#endif
