/* Recordings that are written in memory, and a player whose device is the host's own memory. */
#ifndef TWINBENCH_TESTS_PLAYED_H
#define TWINBENCH_TESTS_PLAYED_H

#include "replay/replay.h"

/* It gets each pointer argument's address, and the address of each value's bytes. */
typedef void PlayedKernel(void *const *arguments);

/* Forgets the last recording and its replay, and begins another. */
Recording *played_begin(void);
void played_end(void);

Event *played_event(EventKind kind, const Event *waits_for);

/* One with an address lies elsewhere when it is replayed. */
const Allocation *played_allocate(uint64_t size, uint64_t address);
Event *played_free(const Allocation *allocation);
Event *played_upload(const Allocation *to, uint64_t offset, const void *bytes, size_t size);
Event *played_download(const Allocation *from, const void *received, size_t size);
void played_keep_only_hash(const Event *transfer);

/* Its arguments are the allocation, and the value if there is one. */
Event *played_launch(PlayedKernel *kernel, const Allocation *allocation, const void *value,
                     size_t size);

Replay *played_open(void);

size_t played_waits(void);       /* since played_begin */
size_t played_most_queued(void); /* launches between two waits */

#endif
