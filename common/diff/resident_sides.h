/* What the files behind resident.h share. */
#ifndef TWINBENCH_DIFF_RESIDENT_SIDES_H
#define TWINBENCH_DIFF_RESIDENT_SIDES_H

#include "data/hash_log.h"
#include "diff/resident.h"

enum { BORROWED_PLACES = 64 };

/* Memory that has been hashed, and may well be again. */
typedef struct {
    Bytes bytes;
    Data data;
    Hasher hasher;
} Borrowed;

typedef struct {
    ReplaySide *side;
    size_t index;
    OpenDevice device;
    uint64_t spent;

    HashLog log;
    Borrowed borrowed[BORROWED_PLACES];
    size_t frees; /* the replay's, when those were borrowed */

    Data *kept;
    size_t kept_count;
    Data crossing; /* holds what is on its way to or from the other side */
} ResidentSide;

struct Resident {
    ResidentSide places[2];
    bool is_shared; /* both `crossing` are one memory */
};

Status resident_wait(ResidentSide *place, Error *error);

/* Before any work on the bytes. It starts the device's kernels once that is worth its cost. */
Status resident_prepare(ResidentSide *place, Bytes bytes, Error *error);

/* False if the bytes must go through the host. */
bool resident_borrow(ResidentSide *place, Bytes bytes, Data *data);

/* The bytes where they lie, or else a copy, once the queue is idle. Release it in any case. */
Status resident_look(ResidentSide *place, Bytes bytes, Data *data, Error *error);

/* Room for a copy of the data: beside it, or on the host if its device is full. */
Status room_make(const Data *beside, Data *room, Error *error);

void crossings_release(Resident *resident);

#endif
