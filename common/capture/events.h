/* What both capture libraries write down, in terms of neither API. Any thread may call these. */
#ifndef TWINBENCH_CAPTURE_EVENTS_H
#define TWINBENCH_CAPTURE_EVENTS_H

#include "capture/log.h"

/* One call of the program's, from its start to its end. */
typedef struct {
    EventRecord record;
    /* Blocks until the call's queue, and all that it waits for, is done; false on failure. */
    bool (*wait)(void *context);
    /* Reads a whole allocation by its handle, and blocks; false on failure. */
    bool (*read)(void *context, uint64_t handle, void *into, size_t size);
    void *context;
} Capture;

/* `queue` is any number that tells one queue from the others, or 0. */
Capture capture_begin(EventKind kind, uint64_t queue);

/* Call it as soon as the API returns. */
void capture_end(Capture *capture);

/* For any event but a transfer. */
void capture_write(const Capture *capture, uint32_t subject);

/* Cuts the time from `start_ns` until now out of the recording. */
void capture_pause(uint64_t start_ns);

void capture_span(uint64_t key, uint64_t start_ns, uint64_t end_ns);
void capture_feature(Feature feature);
void capture_device(const char *name);

/* While the sum of these is above zero no data is taken, since a wait might never end. */
void capture_forbid_waits(int change);

typedef struct {
    uint32_t number; /* 0 for memory that was not seen */
    uint64_t size, handle;
} CapturedAllocation;

CapturedAllocation capture_allocation(uint64_t handle, uint64_t size, AllocationKind kind,
                                      const char *symbol);

typedef struct {
    CapturedAllocation allocation;
    uint64_t offset;
} Place;

typedef struct {
    Direction direction;
    Place to, from;
    uint64_t size;
    const void *host; /* the host's side, or NULL */
    bool pinned;
} CapturedTransfer;

/* After the call has returned, when it may wait for the transfer to take its data. */
void capture_transfer(const Capture *capture, const CapturedTransfer *transfer);

/* The same in two steps, where the call takes the host's memory away. */
uint32_t capture_transfer_data(const Capture *capture, const CapturedTransfer *transfer);
void capture_transfer_write(const Capture *capture, const CapturedTransfer *transfer,
                            uint32_t content);

/* For launch.c: a choice that heeds capture_forbid_waits, and a wait of the recorder's, which the
 * caller writes in its turn. */
Take capture_choose(Candidate candidate);
bool capture_wait(const Capture *capture, Capture *wait);

#endif
