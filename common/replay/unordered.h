/* Commands that the program's waits leave in no order, and other orders in which to replay them. */
#ifndef TWINBENCH_REPLAY_UNORDERED_H
#define TWINBENCH_REPLAY_UNORDERED_H

#include "replay/replay.h"

/* The bytes of an allocation that a launch or a transfer may touch. */
typedef struct {
    const Allocation *allocation; /* or NULL */
    uint64_t start, end;
    bool writes;
} Access;

/* A launch's snapshots, where it has any, tell what it writes and what its pointers lead to. */
size_t access_count(const Event *event);
Access access_of(const Event *event, size_t index);

/* Two commands that may touch the same bytes, one of them writing, and that nothing orders. */
typedef struct {
    uint32_t earlier, later; /* their places */
    bool both_write;
    bool is_swapped; /* some order from unordered_swap has had `later` first */
} Conflict;

/* Lives in an arena. An event's place is its index in `events`. */
typedef struct {
    const Recording *recording;
    Commands events;  /* of every kind, in the order of a replay */
    uint32_t *places; /* by index in the recording */
    /* Of a run of ordered commands that conflict with one other, only the first is listed. Delaying
     * that delays the rest. */
    Conflict *conflicts;
    size_t conflict_count;
    bool is_partial; /* there were too many to list */
} Unordered;

/* It allocates nothing where each command waits for the one before, as on one in-order queue. */
Unordered unordered_find(const Recording *recording, Arena *arena);

/* True of all code but OpenCL source that names no atomic. */
bool may_use_atomics(const Code *code);

/* Whether two kernels that conflict may both add to one sum. */
bool unordered_has_atomics(const Unordered *unordered, Arena *arena);

/* Whether it has ended when its call returns, so that all later events follow it. */
static inline bool holds_host(const Event *event)
{
    return event->kind == EVENT_WAIT ||
           (event->kind == EVENT_TRANSFER &&
            (event->flags & (EVENT_BLOCKING | EVENT_SHARED) || !event->queue));
}

static inline uint32_t unordered_place(const Unordered *unordered, const Event *event)
{
    return unordered->places[event - unordered->recording->events];
}

/* Fills `order` with every place, in an order that the waits allow and that swaps many of the
 * conflicts that are not swapped yet. Marks those, and returns the first of them, or NULL. */
const Conflict *unordered_swap(Unordered *unordered, uint32_t *order);

#endif
