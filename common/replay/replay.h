/* Making a recording's calls again, on one queue and in one order that the program's waits allow.
 * This runs recorded code, so it belongs in a worker: see run/supervisor.h. */
#ifndef TWINBENCH_REPLAY_REPLAY_H
#define TWINBENCH_REPLAY_REPLAY_H

#include "replay/player.h"

/* What memory holds until something writes it: as a float, about 12345.68. */
enum { REPLAY_POISON = 0x4640e6b7 };

typedef struct Replay Replay;

/* The allocations, views, transfers, launches and frees, in the order of a replay. */
typedef struct {
    const Event **items;
    size_t count;
} Commands;

Commands replay_order(const Recording *recording, Arena *arena);

/* On an open device. Close it whatever is returned, and before the device. */
Status replay_open(const Recording *recording, const Backend *backend, Device *device,
                   Replay **replay, Error *error);
void replay_close(Replay *replay);

/* Starts a pass, in which every word that nothing has written holds `unwritten`. */
Status replay_begin(Replay *replay, Queue *queue, uint32_t unwritten, Error *error);

/* Makes one command's call. A launch is only enqueued. A download goes to `received`, rows end to
 * end, or is left out if that is NULL. A failure names the command. */
Status replay_command(Replay *replay, Queue *queue, const Event *command, void *received,
                      Error *error);

/* A whole allocation. These wait for the queue. Addresses in the bytes are the recorded ones,
 * wherever the memory lies now. */
Status replay_read(Replay *replay, Queue *queue, const Allocation *allocation, void *bytes,
                   Error *error);
Status replay_write(Replay *replay, Queue *queue, const Allocation *allocation, const void *bytes,
                    Error *error);

typedef struct {
    const Allocation **items;
    size_t count;
} Allocations;

/* All that the launch can reach if it is made now, through pointers inside buffers too. */
Status replay_reach(Replay *replay, Queue *queue, const Event *launch, Arena *arena,
                    Allocations *reached, Error *error);

#endif
