/* What both capture libraries write down, in terms of neither API. Any thread may call these. */
#ifndef TWINBENCH_CAPTURE_EVENTS_H
#define TWINBENCH_CAPTURE_EVENTS_H

#include "capture/log.h"

/* One call of the program's, from its start to its end. */
typedef struct {
    EventRecord record;
    /* Blocks until the call's queue, and all that it waits for, is done; false on failure. */
    bool (*wait)(void *context);
    /* Reads or writes a whole allocation by its handle, and blocks; false on failure. */
    bool (*move)(void *context, Direction direction, uint64_t handle, void *host, size_t size);
    void *context;
} Capture;

/* `queue` is any number that tells one queue from the others, or 0. */
Capture capture_begin(EventKind kind, uint64_t queue);

/* Call it as soon as the API returns. */
void capture_end(Capture *capture);

/* For any event but a transfer. */
void capture_write(const Capture *capture, uint32_t subject);

/* Both of those at once. */
void capture_finish(Capture *capture, uint32_t subject);

/* Cuts the time from `start_ns` until now out of the recording. */
void capture_pause(uint64_t start_ns);

void capture_span(uint64_t key, uint64_t start_ns, uint64_t end_ns);
void capture_feature(Feature feature);
void capture_device(const char *name);

/* For a call that may run work or bring data to the host, and that is not taken apart. */
void capture_unfollowed(const char *name);

/* Whether a name matches one of the shell patterns, which end with NULL. The first that matches
 * decides, and one that starts with ! is an exception. */
bool name_matches(const char *name, const char *const *patterns);

/* While the sum of these is above zero no data is taken, since a wait might never end. */
void capture_forbid_waits(int change);
bool capture_may_wait(void);

typedef struct {
    uint32_t number;    /* 0 for memory that was not seen */
    bool has_leftovers; /* it may hold bytes from before it was allocated, so it is only hashed */
    uint64_t size, handle;
} CapturedAllocation;

CapturedAllocation capture_allocation(uint64_t handle, uint64_t size, AllocationKind kind,
                                      const char *symbol);

/* New memory may hold whatever the process freed, which must not be stored. This replaces such
 * bytes on the device, and returns false if that was needed and failed. */
bool capture_scrub(const Capture *capture, uint64_t handle, uint64_t size);

typedef struct {
    CapturedAllocation allocation;
    uint64_t offset;
} Location;

/* How a 2D or 3D region lies in memory. The width and the pitches are in bytes. */
typedef struct {
    uint64_t width, height, row_pitch, slice_pitch;
} Rows;

typedef struct {
    Direction direction;
    Location to, from;
    uint64_t size;
    const void *host; /* the host's side, or NULL */
    bool pinned;
    Rows rows; /* of the host's side of a download with EVENT_STRIDED */
} CapturedTransfer;

/* After the call has returned, when it may wait for the transfer to take its data. */
void capture_transfer(const Capture *capture, const CapturedTransfer *transfer);

/* The same in two steps, where the call takes the host's memory away. */
uint32_t capture_transfer_data(const Capture *capture, const CapturedTransfer *transfer);
void capture_transfer_write(const Capture *capture, const CapturedTransfer *transfer,
                            uint32_t content);

/* For data that can be taken only after a wait: TAKE_NOTHING while waits are forbidden. */
Take capture_allow_wait(Take take);

/* A wait by the recorder, which the caller then writes. */
bool capture_wait(const Capture *capture, Capture *wait);

#endif
