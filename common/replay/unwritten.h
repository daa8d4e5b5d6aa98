/* Which bytes of a download nothing wrote. Looking like poison is no proof, since a small addition
 * leaves a float as it was. A byte is unwritten only if it is poison in one pass, and zero in a
 * pass that had zeros in place of poison. */
#ifndef TWINBENCH_REPLAY_UNWRITTEN_H
#define TWINBENCH_REPLAY_UNWRITTEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One download's bytes, from those two passes. */
typedef struct {
    uint8_t *poisoned, *zeroed;
    size_t size;
} TwoPasses;

bool has_poison(const void *bytes, size_t size);

uint64_t unwritten_count(TwoPasses passes);

/* Copies `bytes`, with zeros for those that are unwritten. */
void unwritten_clear(TwoPasses passes, const void *bytes, void *copy);

/* Copies `bytes`, with poison for the unwritten ones in each word where they are not all zero.
 * Returns whether that changed any. */
bool unwritten_replace(TwoPasses passes, const void *bytes, void *copy);

/* Takes a further pass with zeros. A byte that is not zero there was written after all. */
void unwritten_confirm(TwoPasses passes, const void *zeroed_again);

#endif
