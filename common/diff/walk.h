/* What the files behind lockstep.h share. */
#ifndef TWINBENCH_DIFF_WALK_H
#define TWINBENCH_DIFF_WALK_H

#include "capture/table.h"
#include "diff/lockstep.h"
#include "diff/resident.h"

/* ---- store.c: memory that a worker fills, and that its parent then reads in the same place. */

typedef struct Store {
    size_t size, used;
    uint64_t room;                /* for further bytes that are kept for good */
    RecordedLaunch *launches[2];  /* by number; with no call unless it got snapshots */
    const Content **downloads[2]; /* by event; NULL unless that has other content */
    char *ring;                   /* for bytes that are kept until newer ones need the room */
    uint64_t ring_size;
} Store;

/* The second recording may be NULL. */
Status store_open(const Recording *const recordings[2], uint64_t room, uint64_t ring_size,
                  Store **opened, Error *error);
void store_close(Store *store);

void *store_take(Store *store, size_t size); /* zeroed; or NULL, if it is full */

/* A download's content, with a copy of the bytes if there is room. NULL if the store is full. */
const Content *store_download(Store *store, const void *bytes, uint64_t size, uint64_t hash);

/* Gives a recording the snapshots that were taken of one side. */
void store_give_snapshots(const Store *store, size_t side, Recording *recording);

/* Exchanges the contents of its downloads with those in the store, so a second call undoes it. */
void store_swap_downloads(Store *store, size_t side, Recording *recording);

typedef struct {
    Content *content;
    uint64_t position;
} RingEntry;

/* In a worker: takes snapshots into a Store. Set the first three. */
typedef struct {
    ReplaySide *sides;
    Store *store;
    Resident *resident;
    Arena arena;
    Table contents;       /* by hash */
    Table positions;      /* in the ring, from 1, by hash */
    Table follows[2];     /* by kernel: whether its launches reach memory through pointers */
    Table is_plain[2];    /* by allocation: it is large, and was seen to hold no address */
    Table latest[2];      /* by allocation: the content of a small one, until that may change */
    char *small;          /* room for one of those */
    RingEntry *entries;   /* the oldest first */
    size_t oldest, count; /* of those */
    uint64_t head;        /* the ring's bytes so far */
} Reader;

/* Gives the launch a snapshot with no contents for each allocation that it can reach. */
Status reader_begin(Reader *reader, size_t side, const Event *launch, Error *error);

/* What the allocation holds now. Equal bytes have one Content, which may lack them. */
Status reader_hash(Reader *reader, size_t side, const Allocation *allocation,
                   const Content **content, Error *error);

/* Where to put a content's bytes; NULL if it has them already, or there is no room. */
void *reader_place(Reader *reader, const Content *content);

/* reader_hash, and the bytes too where there is room. */
Status reader_read(Reader *reader, size_t side, const Allocation *allocation,
                   const Content **content, Error *error);

/* Its content as it was last read or written, with the bytes; or NULL. Whoever changes memory in
 * another way must forget that allocation, or with NULL, all. */
const Content *reader_recall(Reader *reader, size_t side, const Allocation *allocation);
void reader_forget(Reader *reader, size_t side, const Allocation *allocation);

Status reader_write(Reader *reader, size_t side, const Allocation *allocation, const void *bytes,
                    Error *error);

static inline Bytes whole_of(const Allocation *allocation)
{
    return (Bytes){allocation, 0, allocation->size};
}

/* ---- The walk in step, in its worker. Of two paired launches, the one that runs first leads. The
 * other follows, and is given the leader's values. */

/* A host that computes from downloads that have drifted apart may widen their gap this much. Up to
 * the second factor it may have, too, but then the downloads as recorded must agree. */
enum { HOST_WIDENS = 16, HOST_MAY_WIDEN = 1000 };

typedef struct {
    size_t next;         /* among the commands */
    size_t last_release; /* `next` after the last command that freed memory or replaced a view */
    size_t *ran_at;      /* by launch number: `next` after it; or 0 */
    bool *keeps_state;   /* by kernel: see kernels_keep_state */
    Type *types;         /* by allocation: as the last paired launch took it */
    double *sent_drift;  /* by allocation: the search's `received_drift` at its last upload */
    char *trial;         /* the bytes of the last rerun */
    size_t trial_size;
} WalkSide;

typedef struct Walk {
    DiffSearch *search;
    Reader reader;
    WalkSide sides[2];
    unsigned *steady_launches; /* by the first's kernel: those that were repeated to no effect */
    LaunchPair nudged_pair;    /* with `nudged_buffer`, what the Nudger is asked about */
    const BufferPair *nudged_buffer;
} Walk;

/* It is copied back from the worker. */
typedef struct {
    Store *store;
    DiffSearch search;
    uint32_t unwritten;
    uint32_t start; /* the first's launches before this one were equal in the first pass */
    Divergence found;
} WalkRequest;

/* For a ReplayTask with two sides and a WalkRequest. It stops at the first divergence. */
Status walk_in_step(ReplaySide *sides, void *context, Error *error);

/* equalise.c. The first changes the follower's memory, `before` snapshots and arguments where they
 * differ from the leader's by no more than rounding. `*rest_differs` is set if others do by more.
 */
Status equalise_inputs(Walk *walk, const LaunchPair *pair, size_t follower, bool *rest_differs,
                       Error *error);
Status equalise_output(Walk *walk, const LaunchPair *pair, size_t follower,
                       const BufferPair *buffer, Error *error);

/* Writes the other side's values over `values`, a copy of those of side `to`. It leaves addresses,
 * and values that neither side changed. */
void arrays_give(Arrays arrays, size_t to, char *values);

/* The widest distance between two reals of a field, over the largest of those that differ there.
 * Infinite if other values differ. */
double arrays_distance(Arrays arrays);

/* reruns.c. A failure becomes the Diff's status. */
extern const Reruns RERUNS;

#endif
