/* How far one download differs between replays, as sums by float atomics do, and whether other
 * bytes differ no more than that. Its type is unknown, so it is read both as floats and as doubles.
 */
#ifndef TWINBENCH_REPLAY_NOISE_H
#define TWINBENCH_REPLAY_NOISE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The largest gaps of values that only round differently, and of the wild ones that do more. */
typedef struct {
    double rounding, relative, wild;
    size_t rounded_count, wild_count;
    size_t most_coarse; /* of one replay's values, those that differed in their leading digits */
} NoiseGaps;

/* Set the first two; release it with noise_release. */
typedef struct {
    const void *first; /* the bytes of one replay */
    size_t size;
    uint8_t *was_wild; /* for each word, a bit for each reading; NULL until a replay differs */
    size_t varied[2];  /* the even and the odd words that have */
    NoiseGaps gaps[2]; /* as floats, and as doubles */
} Noise;

Status noise_add(Noise *noise, const void *replayed, Error *error);
void noise_release(Noise *noise);

/* The offset of the first value whose gap is more than `margin` times the noise; or the size. */
size_t noise_first_beyond(const Noise *noise, const void *bytes, double margin);

/* Whether most of the values that vary only round differently. */
bool noise_is_rounding(const Noise *noise);

#endif
