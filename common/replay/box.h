/* A transfer as the boxes that the APIs' calls can move. Most transfers are one box. A range of an
 * image's bytes may be several, and so may rows whose pitches an API would refuse. */
#ifndef TWINBENCH_REPLAY_BOX_H
#define TWINBENCH_REPLAY_BOX_H

#include "recording/recording.h"

typedef struct {
    const Allocation *allocation; /* or NULL for the host, where the rows lie end to end */
    uint64_t offset;
    Pitch pitch;           /* the slice's is a multiple of the row's */
    uint64_t origin[AXES]; /* in an image: the byte in its row, the row and the slice */
} BoxEnd;

/* Zeroed, it comes before the first. */
typedef struct {
    uint64_t width, height, depth; /* in bytes, rows and slices */
    uint64_t done;                 /* the bytes of the boxes before it */
    BoxEnd to, from;
} Box;

/* STATUS_UNAVAILABLE if the recording lacks the memory at one of its ends, or a fill's pattern. */
Status box_check(const RecordedTransfer *transfer, Error *error);

/* Moves on to the next box, or returns false after the last. With `packed`, a box has no gap
 * between its rows, unless it is in an image. */
bool box_next(const RecordedTransfer *transfer, bool packed, Box *box);

static inline uint64_t box_bytes(const Box *box)
{
    return box->width * box->height * box->depth;
}

static inline bool is_image(const Allocation *allocation)
{
    return allocation && allocation->kind == ALLOCATION_IMAGE;
}

/* A box has only one row of such an image, since drivers disagree on how to copy several. */
static inline bool has_rows_as_layers(const Allocation *image)
{
    return image->image.is_layered && image->image.dimensions == 1;
}

#endif
