/* Hashing, comparing and copying the memory of two replays where it lies, so that the host reads
 * only what is suspect. On a CPU, or a device that fails pass_prove, the host does the same work.
 * Addresses inside the bytes count as numbers, so memory that holds any is left to the caller. */
#ifndef TWINBENCH_DIFF_RESIDENT_H
#define TWINBENCH_DIFF_RESIDENT_H

#include "diff/diff.h"
#include "replay/worker.h"

typedef struct Resident Resident;

/* In the worker, on two open sides. It starts nothing until it is used. Close it before them. */
Resident *resident_open(ReplaySide *sides);
void resident_close(Resident *resident);

/* Hashes the bytes as they will be once the side's queued commands have run. This may only be
 * enqueued: `*hash` must stay in place until resident_collect, and is set by then. Equal bytes have
 * equal hashes on both sides. They are not those of content_hash. */
Status resident_hash(Resident *resident, size_t side, Bytes bytes, uint64_t *hash, Error *error);
Status resident_collect(Resident *resident, Error *error);

/* Keeps a copy of what the side holds now, in place of the last one with that side and `slot`.
 * Slots are small numbers, such as a launch's buffers in turn. The second reads a copy back. */
Status resident_keep(Resident *resident, size_t side, size_t slot, Bytes bytes, Error *error);
Status resident_kept(Resident *resident, size_t side, size_t slot, void *bytes, Error *error);

typedef struct {
    bool is_equal;
    bool is_suspect; /* the host must judge it; otherwise arrays_gap would find nothing */
    double largest;  /* as in a Gap, unless it is suspect */
} Screening;

/* Compares two outputs of one size and type. The first's `slot` was kept before the launch, when
 * both held the same. `rtol` is from --rtol, or 0. */
Status resident_screen(Resident *resident, const Bytes bytes[2], size_t slot, Type type,
                       double rtol, Screening *screening, Error *error);

/* Gives the second the first's bytes, of the same size. */
Status resident_equalise(Resident *resident, const Bytes bytes[2], Error *error);

#endif
