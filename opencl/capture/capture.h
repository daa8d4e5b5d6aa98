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

/* Makes a call that needs no more than its times, writes it, and evaluates to its result. */
#define TIMED(kind, subject, call)                                                                 \
    __extension__({                                                                                \
        Capture capture = capture_begin(kind, 0);                                                  \
        __auto_type result = driver()->call;                                                       \
        if (recording())                                                                           \
            capture_write(&capture, subject);                                                      \
        result;                                                                                    \
    })

/* capture.c: whether this thread is in an event's callback, where no call may block. */
bool in_callback(void);

/* timer.c: one enqueue. */
typedef struct {
    Capture capture;
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event, own_event; /* the program's, or NULL; and ours, which stands in for that */
    bool needs_event;           /* of our own */
    struct Pace *pace;          /* of a launch's kernel; or NULL */
    cl_int code;
} Enqueue;

/* Every enqueue ends with these. */
#define WAITS cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define THEIR_WAITS num_events_in_wait_list, event_wait_list, event
#define OUR_WAITS                                                                                  \
    num_events_in_wait_list, event_wait_list, enqueue.needs_event ? &enqueue.own_event : event

Enqueue enqueue_begin(EventKind kind, unsigned flags, cl_command_queue queue, WAITS);

/* After enqueue_begin, for a launch. It may do without an event. */
void enqueue_sample(Enqueue *enqueue, const CapturedLaunch *launch);

/* The device's times follow once it has done the work. */
void enqueue_end(Enqueue *enqueue, cl_int code);

/* Makes an enqueue from the arguments between its queue and its waits, and evaluates to the
 * Enqueue, which has ended and is still to be written. */
#define ENQUEUE(flags, name, ...)                                                                  \
    __extension__({                                                                                \
        Enqueue enqueue = enqueue_begin(EVENT_TRANSFER, flags, command_queue, THEIR_WAITS);        \
        enqueue_end(&enqueue, driver()->name(command_queue, __VA_ARGS__, OUR_WAITS));              \
        enqueue;                                                                                   \
    })

static inline unsigned blocks(cl_bool blocking)
{
    return blocking ? EVENT_BLOCKING : 0;
}

/* Writes an enqueue that is timed, and not taken apart. Returns its code. */
cl_int write_other(Enqueue enqueue);

/* Writes the device's times of the work that has ended. */
void collect_spans(void);

/* memory.c */
typedef struct {
    Location place;
    uint64_t size;
    int references; /* the program's own; 0 for anything but a live buffer, image or pipe */
    bool pinned, opaque;
    bool read_only;  /* for kernels */
    Feature feature; /* of what is opaque */
} KnownMemory;

KnownMemory find_memory(const void *handle);

/* Remembers an image or a pipe, and returns it. */
cl_mem add_opaque(cl_mem handle, cl_mem_flags flags, Feature feature);

bool move_allocation(const Capture *enqueue, Direction direction, CapturedAllocation allocation,
                     void *host);

/* transfer.c: whether the host's memory is a mapping of a pinned buffer. */
bool is_pinned(const void *host);

/* Notes that the device may write this memory. Returns EVENT_MAPPED if the host has it mapped. */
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
