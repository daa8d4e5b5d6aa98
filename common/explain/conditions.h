/* The conditions of #if, as far as choosing a kernel's code needs them. */
#ifndef TWINBENCH_EXPLAIN_CONDITIONS_H
#define TWINBENCH_EXPLAIN_CONDITIONS_H

#include "source/tokens.h"

/* The macro's latest definition; or NULL. One whose body has no `items` has been undefined. */
const Definition *macro_find(const Definitions *macros, const char *name);

/* Knows whole numbers, macros, `defined`, brackets, comparisons and logic. Any other holds. */
bool condition_holds(Span condition, const Definitions *macros);

#endif
