/* What both capture libraries write down, in terms of neither API: events and transfers (events.c),
 * code and kernels (code.c), and launches (launch.c). Any thread may call these. */
#ifndef TWINBENCH_CAPTURE_RECORDER_H
#define TWINBENCH_CAPTURE_RECORDER_H

#include "capture/log.h"
#include "capture/table.h"

typedef struct {
    uint32_t number; /* 0 for memory that was not seen */
    AllocationKind kind;
    bool has_leftovers; /* it may hold bytes from before it was allocated, so it is only hashed */
    uint64_t size, handle;
} CapturedAllocation;

/* One call of the program's, from its start to its end. Each library's own record of a call starts
 * with this, which is how the two functions find the queue. */
typedef struct Capture {
    EventRecord record;
    /* Blocks until the call's queue, and all that it waits for, is done; false on failure. */
    bool (*wait)(const struct Capture *capture);
    /* Reads or writes a whole allocation, and blocks; false on failure. */
    bool (*move)(const struct Capture *capture, Direction direction, CapturedAllocation allocation,
                 void *host);
} Capture;

/* `queue` is any number that tells one queue from the others, or 0. */
Capture capture_begin(EventKind kind, uint64_t queue);

/* Call it as soon as the API returns. */
void capture_end(Capture *capture);

/* For any event but a transfer. A capture that has not been ended ends now. */
void capture_write(const Capture *capture, uint32_t subject);

/* Cuts the time from `start_ns` until now out of the recording. */
void capture_pause(uint64_t start_ns);

void capture_span(uint64_t key, uint64_t start_ns, uint64_t end_ns);
void capture_feature(Feature feature);
void capture_device(const char *name);

/* For a call that may run work or bring data to the host, and that is not taken apart. */
void capture_unfollowed(const char *name);

/* A Table as a set, which any thread may use. Marking returns whether the key was marked before. */
bool capture_mark(Table *set, uint64_t key, bool marked);
bool capture_is_marked(const Table *set, uint64_t key);

/* Whether a name matches one of the shell patterns, which end with NULL. The first that matches
 * decides, and one that starts with ! is an exception. */
bool name_matches(const char *name, const char *const *patterns);

/* Adds to a count. While it is above zero the recorder makes no wait, which might never end. */
void capture_forbid_waits(int change);
bool capture_may_wait(void);

CapturedAllocation capture_allocation(uint64_t handle, uint64_t size, AllocationKind kind,
                                      const char *symbol);

/* Host memory for reading an allocation. A block that is given back is kept for the next reader,
 * since fresh pages cost more than the read. */
typedef struct {
    size_t size;
    char bytes[];
} Staging;

Staging *staging_take(size_t size); /* NULL if there is no room */
void staging_give_back(Staging *staging);

/* New memory may hold whatever the process freed, which must not be stored. This replaces such
 * bytes on the device, and returns whether it could. */
bool capture_scrub(const Capture *capture, CapturedAllocation allocation);

typedef struct {
    CapturedAllocation allocation;
    uint64_t offset;
} Location;

/* How a 2D or 3D region lies in memory. The width and the pitches are in bytes. */
typedef struct {
    uint64_t width, height, row_pitch, slice_pitch;
} HostRows;

typedef struct {
    Direction direction;
    Location to, from;
    uint64_t size;
    const void *host; /* the host's side, or NULL */
    bool pinned;
    HostRows rows;    /* of the host's side of a download with EVENT_STRIDED */
    uint32_t content; /* from capture_transfer_data, if `host` is NULL by now */
} CapturedTransfer;

/* After the call has returned, when it may wait for the transfer to take its data. */
void capture_transfer(const Capture *capture, const CapturedTransfer *transfer);

/* Before a call that takes the host's memory away. */
uint32_t capture_transfer_data(const CapturedTransfer *transfer);

/* For data that can be taken only after a wait: TAKE_NOTHING while waits are forbidden. */
Take capture_allow_wait(Take take);

/* A wait by the recorder, which the caller then writes. */
bool capture_wait(const Capture *capture, Capture *wait);

typedef struct {
    uint32_t number; /* 0 for code that was not seen */
    uint64_t hash;
    CodeKind kind;
} CapturedCode;

/* How OpenCL C is compiled. */
typedef struct {
    const char *flags;
    const char **given_names, **given_texts; /* the headers that clCompileProgram is passed */
    size_t given_count;
} SourceBuild;

/* `build` is NULL for a binary. A source must end with a NUL. The files that it includes are kept
 * with it, from where the compiler would find them now. Conditions are not evaluated. */
CapturedCode capture_code(CodeKind kind, const void *bytes, size_t size, const SourceBuild *build);

/* It lasts as long as the process. */
typedef struct {
    uint32_t number;
    unsigned unreplayable;
    uint64_t launch_count; /* under the lock */
} CapturedKernel;

/* Appends to the `parameters` of capture_kernel. */
void capture_parameter(Text *parameters, AddressSpace space, bool is_const, const char *name,
                       const char *type);

/* One for each name and code. */
CapturedKernel *capture_kernel(const char *name, CapturedCode code, const Text *parameters,
                               size_t parameter_count);

/* Describe a launch, call launch_before, make the API's call, and finish with launch_after. Those
 * two read its memory, if its data is chosen. */
typedef struct {
    CapturedKernel *kernel; /* NULL will do until launch_after, for a kernel's first launch */
    CallRecord call;        /* the caller fills in the geometry */
    /* Whether memory that was read holds an address of the device's; or NULL. */
    bool (*holds_pointers)(const void *bytes, size_t size);

    Text arguments;
    Arena arena;
    CapturedAllocation *reached;
    SnapshotRecord *snapshots; /* one for each that is reached */
    size_t reached_count;
    Take take;
    bool stored;
} CapturedLaunch;

void launch_value(CapturedLaunch *launch, const void *bytes, size_t size);
void launch_pointer(CapturedLaunch *launch, Location place, uint64_t size);
void launch_other(CapturedLaunch *launch, PassedKind kind, uint64_t size);

/* For memory that the kernel can reach by no pointer argument. */
void launch_reaches(CapturedLaunch *launch, CapturedAllocation allocation);
void launch_uses(CapturedLaunch *launch, Feature feature);

/* Starts the capture's clock again if it takes data. */
void launch_before(CapturedLaunch *launch, Capture *capture);

/* Writes the launch, or else notes the API's error, which many programs never look at. Then
 * releases it. */
void launch_after(CapturedLaunch *launch, const Capture *capture, int error_code);

#endif
