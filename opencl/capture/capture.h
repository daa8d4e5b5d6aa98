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

static inline void note_refusal(const char *call, cl_int code)
{
    if (code != CL_SUCCESS && recording())
        capture_refused(call, code);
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

/* capture.c */

/* Whether the recorder switched on the queue's profiling, and the program did not. */
bool is_profiled_by_us(cl_command_queue queue);

cl_device_id first_device(cl_context context);

typedef cl_command_queue MakeQueue(cl_context, cl_device_id, const cl_queue_properties *, cl_int *);
MakeQueue create_queue_by_extension;

/* events.c: one enqueue. */
typedef struct {
    Capture capture;
    cl_command_queue queue;
    cl_event *event, own_event; /* the program's, or NULL; and ours, which stands in for that */
    bool needs_event;           /* of our own */
    uint32_t number;            /* of its event, once that is written */
    struct Pace *pace;          /* of a launch's kernel; or NULL */
} Enqueue;

/* Every enqueue ends with these. */
#define WAITS cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define THEIR_WAITS num_events_in_wait_list, event_wait_list, event
#define OUR_WAITS                                                                                  \
    num_events_in_wait_list, event_wait_list, enqueue.needs_event ? &enqueue.own_event : event

Enqueue enqueue_begin(EventKind kind, unsigned flags, cl_command_queue queue, WAITS);

/* Ties the program's event, if it asked for one, to the number of the event that was written. */
void enqueue_written(Enqueue *enqueue, uint32_t number);

/* Ends an enqueue and writes it as a command that only orders others, and then as a wait if it
 * blocks. Returns the code. */
cl_int write_mark(Enqueue *enqueue, cl_int code);

/* Makes an enqueue from the arguments between its queue and its waits, and writes it with
 * write_mark. The kind is EVENT_MARK, or EVENT_OTHER for work that is timed. */
#define ORDERED(kind, flags, name, ...)                                                            \
    __extension__({                                                                                \
        Enqueue enqueue = enqueue_begin(kind, flags, command_queue, THEIR_WAITS);                  \
        write_mark(&enqueue, driver()->name(command_queue, __VA_ARGS__, OUR_WAITS));               \
    })

static inline unsigned blocks(cl_bool blocking)
{
    return blocking ? EVENT_BLOCKING : 0;
}

/* timer.c */

/* After enqueue_begin, for a launch or a transfer. It may do without an event. */
void enqueue_sample(Enqueue *enqueue, const CapturedLaunch *launch);
void enqueue_sample_transfer(Enqueue *enqueue, uint64_t size);

/* Returns whether there is anything to write. The device's times follow once it has done the work.
 */
bool enqueue_end(Enqueue *enqueue, cl_int code);

/* Writes the device's times of the work that has ended. */
void collect_spans(void);

/* Whether the recorder has a reference of its own to this event of the program's. */
bool is_held(cl_event event);

/* memory.c: a buffer, an image, a sampler, a pipe or a block of SVM. All is 0 for none of these. */
typedef struct {
    Location place;
    uint64_t size;
    int references;     /* the program's own, and one for each object that is made from this */
    const void *parent; /* that it is made from; or NULL */
    const void *host;   /* of CL_MEM_USE_HOST_PTR, where the host keeps its memory */
    bool pinned;
    bool is_opaque; /* it cannot be described */
    uint32_t view;  /* of an image or a sampler */
    ImageFormat image;
    Pitch pitch; /* of an image, in its allocation */
} KnownMemory;

KnownMemory find_memory(const void *handle);
void add_memory(const void *handle, KnownMemory memory);

/* Returns the allocation that has ended with the last reference; or zeros. */
CapturedAllocation count_reference(const void *handle, int change);

unsigned allocation_flags(cl_mem_flags flags);

/* A new buffer or image with memory of its own. */
typedef struct {
    cl_context context;
    cl_mem_flags flags;
    AllocationRecord record;
    const void *host;  /* or NULL */
    TransferRows rows; /* of an image's first contents */
} NewMemory;

/* Writes its allocation and its first contents. */
KnownMemory write_allocation(Capture *capture, NewMemory memory);

/* Before the API's call. The allocation's number is 0 afterwards if no free is to be written. */
Capture begin_free(CapturedAllocation *allocation);

/* The runtime may use the allocation after the program has released it. */
void keep_for_ever(CapturedAllocation allocation);

/* svm.c: zeros for an address in no block. The size is what is left of the block. */
KnownMemory find_svm(const void *address);
CapturedTransfer svm_copy(void *to, const void *from, size_t size);

/* mapping.c */

/* What a command reads or writes of an allocation. */
typedef struct {
    Location place;
    uint64_t size;
    bool writes;
} Use;

/* Before the command. Memory that the host still has mapped becomes shared memory. Returns
 * EVENT_MAPPED if the command can write such memory. `by_host` says that it is no kernel or copy.
 */
uint8_t note_use(Use use, bool by_host);

void note_read_whole(CapturedAllocation allocation);

/* For an allocation that is released while it is mapped. */
void forget_mappings(CapturedAllocation allocation);

/* Whether the host's memory is a mapping of a pinned buffer. */
bool is_pinned(const void *host);

/* Once the enqueue has returned `code`: a map of what the download describes. `handle` is NULL for
 * SVM. Returns the code. */
cl_int write_map(Enqueue *enqueue, cl_int code, const void *handle, cl_map_flags flags,
                 CapturedTransfer download);

/* transfer.c. A transfer is described before its call, so these must bear a wrong argument. */
void transfer_before(Capture *capture, const CapturedTransfer *transfer);
cl_int write_transfer(Enqueue *enqueue, CapturedTransfer transfer, cl_int code);

/* As ORDERED, for the transfer that is described. */
#define TRANSFER(described, flags, name, ...)                                                      \
    __extension__({                                                                                \
        CapturedTransfer transfer = described;                                                     \
        Enqueue enqueue = enqueue_begin(EVENT_TRANSFER, flags, command_queue, THEIR_WAITS);        \
        enqueue_sample_transfer(&enqueue, transfer.size);                                          \
        transfer_before(&enqueue.capture, &transfer);                                              \
        write_transfer(&enqueue, transfer, driver()->name(command_queue, __VA_ARGS__, OUR_WAITS)); \
    })

/* One end of a 2D or 3D transfer: a place on the device, or else the host's memory. */
typedef struct {
    Location place;
    const void *host;
    Pitch pitch;
} Corner;

/* The size of a 2D or 3D transfer, with its width in bytes. */
typedef struct {
    uint64_t width, height, depth;
} Box;

Location place_in(const void *buffer, size_t offset);
Pitch pitch_of(Box box, size_t row_pitch, size_t slice_pitch); /* a pitch of 0 means packed */
uint64_t offset_of(const size_t *origin, uint64_t pixel_bytes, Pitch pitch);
CapturedTransfer box_transfer(Direction direction, Corner to, Corner from, Box box);

CapturedTransfer buffer_copy(cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                             size_t size);
CapturedTransfer rectangle_copy(cl_mem from, cl_mem to, const size_t *from_origin,
                                const size_t *to_origin, const size_t *region, Pitch from_pitch,
                                Pitch to_pitch);
CapturedTransfer pattern_fill(Location to, const void *pattern, size_t pattern_size, size_t size);

/* image_transfer.c */
enum { LARGEST_PATTERN = 128 };

CapturedTransfer image_copy(cl_mem from, cl_mem to, const size_t *from_origin,
                            const size_t *to_origin, const size_t *region);
CapturedTransfer image_to_buffer(cl_mem from, cl_mem to, const size_t *origin, const size_t *region,
                                 size_t offset);
CapturedTransfer buffer_to_image(cl_mem from, cl_mem to, size_t offset, const size_t *origin,
                                 const size_t *region);

/* Its pattern may lie in `room`. */
CapturedTransfer image_fill(cl_mem image, const void *colour, const size_t *origin,
                            const size_t *region, char room[LARGEST_PATTERN]);

/* The pitches of an image's pixels in the host's memory, from those that OpenCL is given. */
Pitch host_pitch(const ImageFormat *image, Box box, size_t row_pitch, size_t slice_pitch);

/* code.c */
typedef cl_program MakeProgram(cl_context, const void *, size_t, cl_int *);
MakeProgram create_program_by_extension;

/* What the program was last built from. */
CapturedCode code_of(cl_program program);

/* What a clGet...Info call gives as a string, or "". */
#define STRING_FROM(arena, call, ...)                                                              \
    __extension__({                                                                                \
        size_t length = 0;                                                                         \
        driver()->call(__VA_ARGS__, 0, NULL, &length);                                             \
        char *string = arena_allocate(arena, length + 1, 1);                                       \
        driver()->call(__VA_ARGS__, length, string, NULL);                                         \
        string;                                                                                    \
    })

/* kernel.c */

/* A launch, with the Uses of its memory. Empty when zeroed. */
typedef struct {
    CapturedLaunch launch;
    Text uses;
} DescribedLaunch;

/* Adds the kernel, with the arguments that it has now. */
void describe_kernel(DescribedLaunch *described, cl_kernel handle);

/* launch.c. False for a launch of no work-items, which OpenCL 2.1 accepts and skips. */
bool describe_launch(DescribedLaunch *described, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local);

/* Before the API's call. Returns the flags of the launch's event. */
uint8_t prepare_launch(const DescribedLaunch *described, Capture *capture);
void release_launch(DescribedLaunch *described);

/* graph.c: our function in place of one of cl_khr_command_buffer's; or NULL. */
void *command_buffer_function(const char *name);

/* unfollowed.c: the runtime's own function of an extension, for this device. */
void *extension_function(cl_device_id device, const char *name);

/* Names a call as unfollowed, if the program is being recorded. */
void unfollowed(const char *name);

#endif
