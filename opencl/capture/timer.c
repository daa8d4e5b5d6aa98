/* When the device did each piece of work. OpenCL stamps an event on the device's own clock, which
 * we hold until it is complete, and then place on the host's. */
#include "capture.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { COLLECT_EVERY = 256 }; /* enqueues, for a program that seldom waits */

/* An event costs NVIDIA's driver 7 us, which would double what a brief kernel's launch takes. So
 * where times alone are recorded, a kernel that has been brief this often in a row gets an event at
 * random for one launch in eight. */
enum { BRIEF_NS = 20000, BRIEF_IN_A_ROW = 1000, ONE_IN = 8, PACES = 1024 };

typedef struct Pace {
    uint32_t kernel;
    uint64_t brief, most_items; /* of its launches that had an event */
} Pace;

typedef struct Pending {
    struct Pending *next;
    cl_event event;
    Pace *pace;
    EventRecord call;
} Pending;

static Pending *oldest, **newest = &oldest;
static uint64_t last_key;

Enqueue enqueue_begin(EventKind kind, unsigned flags, cl_command_queue queue, WAITS)
{
    Capture capture = capture_begin(kind, (uintptr_t)queue);
    capture.record.flags = (uint8_t)flags;
    return (Enqueue){capture, queue, THEIR_WAITS, .needs_event = recording() && !event};
}

void enqueue_sample(Enqueue *enqueue, const CapturedLaunch *launch)
{
    static Pace paces[PACES];
    const uint64_t *extent = launch->call.extent, items = extent[0] * extent[1] * extent[2];
    if (log_takes_data())
        return;
    HOLD_LOCK();
    Pace *pace = enqueue->pace = &paces[launch->kernel->number % PACES];
    if (pace->kernel != launch->kernel->number)
        *pace = (Pace){.kernel = launch->kernel->number};
    if (items > pace->most_items)
        pace->most_items = items;
    else if (pace->brief >= BRIEF_IN_A_ROW &&
             random_bits(pace->kernel, launch->kernel->launch_count) % ONE_IN)
        enqueue->needs_event = false;
}

void enqueue_end(Enqueue *enqueue, cl_int code)
{
    EventRecord *record = &enqueue->capture.record;
    capture_end(&enqueue->capture);
    enqueue->code = code;
    if (code != CL_SUCCESS || !(enqueue->needs_event || (enqueue->event && recording())))
        return;
    /* The queue has those waits now, and `event` may have been written over one of them. */
    enqueue->wait_count = 0;
    cl_event event = enqueue->event ? *enqueue->event : enqueue->own_event;
    if (enqueue->event)
        driver()->clRetainEvent(event);
    Pending *pending = reallocate(NULL, 1, sizeof *pending);
    log_lock();
    record->key = ++last_key;
    *pending = (Pending){NULL, event, enqueue->pace, *record};
    *newest = pending;
    newest = &pending->next;
    log_unlock();
    if (record->flags & EVENT_BLOCKING || record->key % COLLECT_EVERY == 0)
        collect_spans();
}

cl_int write_other(Enqueue enqueue)
{
    enqueue.capture.record.kind = EVENT_OTHER;
    if (enqueue.code == CL_SUCCESS)
        capture_write(&enqueue.capture, 0);
    return enqueue.code;
}

static uint64_t stamp(cl_event event, cl_profiling_info which)
{
    cl_ulong ns;
    cl_int code = driver()->clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL);
    return code == CL_SUCCESS ? ns : 0;
}

/* The work was queued during its call, which bounds the offset between the clocks. The offset moves
 * only as far as that demands, so the gaps between one kernel and the next stay the device's. */
static void write_span(const Pending *pending)
{
    static uint64_t offset_ns;
    uint64_t queued = stamp(pending->event, CL_PROFILING_COMMAND_QUEUED);
    uint64_t start = stamp(pending->event, CL_PROFILING_COMMAND_START);
    uint64_t end = stamp(pending->event, CL_PROFILING_COMMAND_END);
    if (!queued || start < queued)
        return;
    if (pending->pace) {
        HOLD_LOCK();
        pending->pace->brief = end - start < BRIEF_NS ? pending->pace->brief + 1 : 0;
    }
    if (queued + offset_ns < pending->call.start_ns || !offset_ns)
        offset_ns = pending->call.start_ns - queued;
    else if (queued + offset_ns > pending->call.end_ns)
        offset_ns = pending->call.end_ns - queued;
    capture_span(pending->call.key, start + offset_ns, end + offset_ns);
}

static Pending *take_if_ended(void)
{
    log_lock();
    Pending *pending = oldest;
    log_unlock();
    cl_int state = CL_COMPLETE;
    if (pending)
        driver()->clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                 &state, NULL);
    if (!pending || state > CL_COMPLETE)
        return NULL;
    HOLD_LOCK();
    oldest = pending->next;
    newest = oldest ? newest : &oldest;
    return pending;
}

void collect_spans(void)
{
    /* One thread collects at a time, and goes round again for those that asked meanwhile. */
    static atomic_uint requests;
    if (!recording() || requests++)
        return;
    for (unsigned served = 1; served; served = atomic_fetch_sub(&requests, served) - served)
        for (Pending *pending; (pending = take_if_ended()); free(pending)) {
            write_span(pending);
            driver()->clReleaseEvent(pending->event);
        }
}
