/* Which launches get their data taken, when nobody knows yet how many will follow. */
#ifndef TWINBENCH_CAPTURE_CHOICE_H
#define TWINBENCH_CAPTURE_CHOICE_H

#include "capture/terms.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum { TAKE_NOTHING, TAKE_HASH, TAKE_BYTES } Take;

typedef struct {
    uint64_t cap, stored; /* bytes */
    uint64_t read;        /* what `choose` has charged for reading */
    const LaunchRange *ranges;
    size_t range_count;
    bool thinned; /* it has held something back to stay within a limit */
} Choice;

typedef struct {
    uint64_t first_launch, last_launch; /* a launch's own number, or those around a transfer */
    uint64_t earlier;        /* launches of this kernel, or transfers in this direction */
    uint64_t bytes, largest; /* to be read in all, and at once */
} Candidate;

Take choose(Choice *choice, Candidate candidate);
uint64_t largest_read(const Choice *choice);

#endif
