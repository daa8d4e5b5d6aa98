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
    uint64_t key, start_ns, end_ns; /* of the call */
} Pending;

static Pending *oldest, **newest = &oldest;
static uint64_t last_key;

static bool wait_for_queue(void *context)
{
    const Enqueue *enqueue = context;
    return (!enqueue->wait_count ||
            driver()->clWaitForEvents(enqueue->wait_count, enqueue->waits) == CL_SUCCESS) &&
           driver()->clFinish(enqueue->queue) == CL_SUCCESS;
}

void enqueue_begin(Enqueue *enqueue, EventKind kind, cl_command_queue queue, cl_uint wait_count,
                   const cl_event *waits, cl_event *event)
{
    *enqueue = (Enqueue){capture_begin(kind, (uintptr_t)queue),
                         queue,
                         wait_count,
                         waits,
                         event || !recording() ? event : &enqueue->own_event,
                         .pace = NULL};
    enqueue->capture.wait = wait_for_queue;
    enqueue->capture.move = move_allocation;
    enqueue->capture.context = enqueue;
}

void enqueue_sample(Enqueue *enqueue, const CapturedLaunch *launch)
{
    static Pace paces[PACES];
    const uint64_t *extent = launch->call.extent, items = extent[0] * extent[1] * extent[2];
    if (log_takes_data())
        return;
    log_lock();
    Pace *pace = enqueue->pace = &paces[launch->kernel->number % PACES];
    if (pace->kernel != launch->kernel->number)
        *pace = (Pace){.kernel = launch->kernel->number};
    if (items > pace->most_items)
        pace->most_items = items;
    else if (pace->brief >= BRIEF_IN_A_ROW && enqueue->event == &enqueue->own_event &&
             random_bits(pace->kernel, launch->kernel->launch_count) % ONE_IN)
        enqueue->event = NULL;
    log_unlock();
}

bool enqueue_end(Enqueue *enqueue, cl_int code)
{
    EventRecord *record = &enqueue->capture.record;
    capture_end(&enqueue->capture);
    if (code != CL_SUCCESS || !enqueue->event)
        return code == CL_SUCCESS && recording();
    /* The queue has those waits now, and `event` may have been written over one of them. */
    enqueue->wait_count = 0;
    if (!enqueue->own_event)
        driver()->clRetainEvent(*enqueue->event);
    Pending *pending = reallocate(NULL, 1, sizeof *pending);
    log_lock();
    record->key = ++last_key;
    *pending = (Pending){NULL,        *enqueue->event,  enqueue->pace,
                         record->key, record->start_ns, record->end_ns};
    *newest = pending;
    newest = &pending->next;
    log_unlock();
    if (record->flags & EVENT_BLOCKING || record->key % COLLECT_EVERY == 0)
        collect_spans();
    return recording();
}

cl_int enqueue_end_other(Enqueue *enqueue, cl_int code)
{
    enqueue->capture.record.kind = EVENT_OTHER;
    if (enqueue_end(enqueue, code))
        capture_write(&enqueue->capture, 0);
    return code;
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
        log_lock();
        pending->pace->brief = end - start < BRIEF_NS ? pending->pace->brief + 1 : 0;
        log_unlock();
    }
    if (queued + offset_ns < pending->start_ns || !offset_ns)
        offset_ns = pending->start_ns - queued;
    else if (queued + offset_ns > pending->end_ns)
        offset_ns = pending->end_ns - queued;
    capture_span(pending->key, start + offset_ns, end + offset_ns);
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
    log_lock();
    oldest = pending->next;
    newest = oldest ? newest : &oldest;
    log_unlock();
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
