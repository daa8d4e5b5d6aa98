/* The `steps` key: named launches, loops, swaps, fills and copies. */
#ifndef TWINBENCH_CASE_SEQUENCE_H
#define TWINBENCH_CASE_SEQUENCE_H

#include "case/kernel_step.h"

/* Gives the side its steps. `twin` is the other API's side, or NULL. */
Status sequence_read(SideReader *own, SideReader *twin, const Entry *entry, Error *error);

#endif
