/* Whether another order of commands changed some bytes by more than atomics or noise would. Their
 * type is unknown, so they are read both as floats and as doubles. */
#ifndef TWINBENCH_REPLAY_CHANGES_H
#define TWINBENCH_REPLAY_CHANGES_H

#include "replay/noise.h"

typedef enum { CHANGE_NONE, CHANGE_UNCLEAR, CHANGE_SURE } Change;

/* `noise` is of replays in the recorded order. With `has_atomics`, the other order may round sums
 * differently even if those replays do not. */
Change change_beyond(const Noise *noise, const void *bytes, bool has_atomics);

bool differ_by_rounding(const void *first, const void *second, size_t size);

/* Whether the bytes hold roughly the same reals, or the same words in another order. */
bool atomics_may_explain(const void *first, const void *second, size_t size);

#endif
