/* The library that `twinbench record` puts into an OpenCL program. It defines the calls that it
 * watches, so it works both preloaded and as a loader's layer. common/capture does the writing. */
#ifndef TWINBENCH_OPENCL_CAPTURE_H
#define TWINBENCH_OPENCL_CAPTURE_H

/* The program may use any version. */
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

#include "capture/recorder.h"

/* driver.c: the calls that ours stand in front of. */
const cl_icd_dispatch *driver(void);

static inline bool recording(void)
{
    return log_start(API_OPENCL);
}

/* For a call that needs no more than its times. */
static inline void write_call(Capture *capture, uint32_t subject)
{
    if (recording())
        capture_finish(capture, subject);
}

/* capture.c: whether this thread is in an event's callback, where no call may block. */
bool in_callback(void);

/* timer.c: one enqueue. Pass `event` to the API in place of the program's own. */
typedef struct {
    Capture capture;
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event, own_event;
    struct Pace *pace; /* of a launch's kernel; or NULL */
} Enqueue;

void enqueue_begin(Enqueue *enqueue, EventKind kind, cl_command_queue queue, cl_uint wait_count,
                   const cl_event *waits, cl_event *event);

/* After enqueue_begin, for a launch. It may take the event away. */
void enqueue_sample(Enqueue *enqueue, const CapturedLaunch *launch);

/* Every enqueue ends with these. */
#define WAITS cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define THEIR_WAITS num_events_in_wait_list, event_wait_list, event
#define OUR_WAITS num_events_in_wait_list, event_wait_list, enqueue.event

/* True if there is something to write. The device's times follow once it has done the work. */
bool enqueue_end(Enqueue *enqueue, cl_int code);

/* Ends and writes an enqueue that is timed, and not taken apart. Returns `code`. */
cl_int enqueue_end_other(Enqueue *enqueue, cl_int code);

/* Writes the device's times of the work that has ended. */
void collect_spans(void);

/* memory.c */
typedef struct {
    Location place;
    uint64_t size;
    int references; /* the program's own */
    bool pinned, opaque;
    bool read_only;  /* for kernels */
    Feature feature; /* of what is opaque */
} KnownMemory;

/* False for anything but a live buffer, image or pipe. */
bool find_memory(const void *handle, KnownMemory *memory);

/* Remembers an image or a pipe, and returns it. */
cl_mem add_opaque(cl_mem handle, cl_mem_flags flags, Feature feature);

bool move_allocation(void *enqueue, Direction direction, uint64_t handle, void *host, size_t size);

/* transfer.c: whether the host's memory is a mapping of a pinned buffer. */
bool is_pinned(const void *host);

/* Notes that the device may write this memory, and returns EVENT_MAPPED if the host has it mapped.
 */
uint8_t note_device_write(Location place, uint64_t size);

/* code.c */
typedef enum { FORM_UNSEEN, FORM_BYTES, FORM_SIZE, FORM_SVM } Form; /* how it was set */

typedef struct {
    AddressSpace space;
    bool read_only; /* const, __constant or read_only */
    Form form;
    size_t size;
    Text bytes;
} KernelArgument;

typedef struct {
    CapturedKernel *captured;
    cl_uint argument_count;
    KernelArgument arguments[];
} KnownKernel;

/* Call it under the lock. NULL for a kernel that was not seen being made. */
KnownKernel *find_kernel(cl_kernel handle);

#endif
