/* An open device, with a queue and the harness's own kernels ready on it. */
#ifndef TWINBENCH_TIMING_OPEN_DEVICE_H
#define TWINBENCH_TIMING_OPEN_DEVICE_H

#include "backend/backend.h"

enum { DELAY_STEPS = 48, SCRATCH_BYTES = 64 };

typedef enum { TIMER_UNCHECKED, TIMER_TRUE, TIMER_FALSE, TIMER_ABSENT } TimerState;

/* What timing asks of the program around it. */
typedef struct {
    uint64_t (*now)(void); /* the host's clock, in ns */
    void (*on_wait)(void); /* after every wait for a device, as a sign of life; or NULL */
} Host;

typedef struct {
    const Backend *backend;
    Device *handle;
    DeviceInfo info;
    Host host;
    double driver_ns, context_ns, first_kernel_ns; /* what each part of starting took */

    bool has_one_queue; /* a new queue is the same to the device as the last */
    Queue *queue;
    Program *harness;
    Buffer *scratch, *zeros;
    Job *nothing; /* a one-thread empty kernel */
    Job *clock_rate, *delays[DELAY_STEPS], *evict, *blockade;

    /* For data/, which fills and compares buffers. When zeroed, the host does all of that. */
    enum { PASSES_ON_HOST, PASSES_UNPROVED, PASSES_PROVED, PASSES_FAILED } passes;
    size_t least_pass_bytes; /* of a buffer that the device works on */
    bool is_crowded;         /* by the present case, so copies of its buffers go to the host */
    Program *pass_program;
    Buffer *tallies, *pinned;

    TimerState marks, records; /* against the host's clock */
    bool warm;
    double warm_hz;   /* the clock rate after the timer check, and then when steady; or 0 */
    uint64_t tick_ns; /* the largest step that divides every span so far */
} OpenDevice;

/* The device must be closed even if this fails. */
Status device_open(OpenDevice *device, const Backend *backend, size_t index, const DeviceInfo *info,
                   Host host, Error *error);
/* The rest of device_open, for a device whose first four fields are already set. */
Status device_start(OpenDevice *device, Error *error);
void device_stop(OpenDevice *device); /* undoes only that */
void device_close(OpenDevice *device);

/* Whether commands can be kept waiting on its queues, as the `device` clock needs. */
bool device_can_be_held(const OpenDevice *device);

/* A job for one of the kernels in kernels/harness, with a launch in either API's terms. The caller
 * releases it. */
Status device_kernel(OpenDevice *device, KernelCall call, Buffer *const *buffers, Job **job,
                     Error *error);

/* The same for another of twinbench's own programs. */
Status device_kernel_of(OpenDevice *device, Program *program, KernelCall call,
                        Buffer *const *buffers, Job **job, Error *error);

/* At least that many threads, in groups of a power of two. */
Launch streaming_launch(const OpenDevice *device, uint64_t threads);

/* COPY_RESTORING keeps what it reads out of the cache, where the device can. */
typedef enum { COPY_PLAIN, COPY_RESTORING } CopyKind;

/* A job to copy `bytes` from one buffer to the other, with one kernel in both APIs. */
Status device_copier(OpenDevice *device, CopyKind kind, Buffer *to, Buffer *from, uint64_t bytes,
                     Job **job, Error *error);

/* Prepares `evict`, which empties the cache. */
Status device_evictor(OpenDevice *device, Error *error);

/* A kernel that takes at least `ns`, up to some 50 ms. The device keeps it. */
Status device_delay(OpenDevice *device, double ns, Job **job, Error *error);

/* Fills the whole device from its own queue for `ns`, so that no queue's kernel can start. It does
 * not wait, and needs a kernel timer. */
Status device_blockade(OpenDevice *device, double ns, Error *error);

Status device_wait(const OpenDevice *device, Queue *queue, Error *error);

/* These use the device's own queue, and wait. */
Status device_run(const OpenDevice *device, Job *job, Error *error);
Status device_write(const OpenDevice *device, Buffer *buffer, size_t offset, const void *bytes,
                    size_t size, Error *error);
Status device_read(const OpenDevice *device, Buffer *buffer, size_t offset, void *bytes,
                   size_t size, Error *error);

#endif
