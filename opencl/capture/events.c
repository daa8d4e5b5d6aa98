/* Events, and the calls that order commands or wait for them. */
#include "capture.h"

#include <stdlib.h>

/* Beside an event's number: the program's queue has no profiling, as far as it knows. */
#define HIDES_TIMES ((uint64_t)1 << 32)

static Table numbers; /* a handle that is used again replaces its entry */

static uint64_t entry_of(cl_event event)
{
    HOLD_LOCK();
    return table_get(&numbers, (uintptr_t)event).number;
}

static uint32_t number_of(cl_event event)
{
    return (uint32_t)entry_of(event);
}

static void set_entry(cl_event event, uint64_t entry)
{
    HOLD_LOCK();
    table_place(&numbers, (uintptr_t)event)->number = entry;
}

static void after_events(Capture *capture, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++)
        capture_after(capture, number_of(events[i]));
}

Enqueue enqueue_begin(EventKind kind, unsigned flags, cl_command_queue queue, WAITS)
{
    Enqueue enqueue = {capture_begin(kind, (uintptr_t)queue), queue, event,
                       .needs_event = recording() && !event && kind != EVENT_MARK};
    enqueue.capture.record.flags = (uint8_t)flags;
    after_events(&enqueue.capture, num_events_in_wait_list, event_wait_list);
    return enqueue;
}

void enqueue_written(Enqueue *enqueue, uint32_t number)
{
    enqueue->number = number;
    if (enqueue->event)
        set_entry(*enqueue->event, number | (is_profiled_by_us(enqueue->queue) ? HIDES_TIMES : 0));
}

cl_int write_mark(Enqueue *enqueue, cl_int code)
{
    if (!enqueue_end(enqueue, code))
        return code;
    Capture mark = enqueue->capture, wait = mark;
    bool waits = mark.record.flags & EVENT_BLOCKING;
    mark.record.kind = mark.record.kind == EVENT_OTHER ? EVENT_OTHER : EVENT_MARK;
    mark.record.flags &= EVENT_IN_GRAPH;
    mark.record.end_ns = waits ? mark.record.start_ns : mark.record.end_ns;
    uint32_t number = capture_write(&mark, 0);
    enqueue_written(enqueue, number);
    if (waits) {
        wait.record.kind = EVENT_WAIT;
        wait.record.flags = 0;
        wait.record.key = 0;
        wait.waits = (Waits){0};
        capture_after(&wait, number);
        capture_write(&wait, 0);
    }
    return code;
}

/* With no list, a marker or a barrier waits for all of its queue. */
static Enqueue begin_mark(bool is_barrier, cl_command_queue queue, WAITS)
{
    Enqueue enqueue = enqueue_begin(EVENT_MARK, 0, queue, THEIR_WAITS);
    enqueue.capture.is_barrier = is_barrier;
    if (!num_events_in_wait_list)
        capture_after_queue(&enqueue.capture, (uintptr_t)queue);
    return enqueue;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, WAITS)
{
    Enqueue enqueue = begin_mark(false, command_queue, THEIR_WAITS);
    return write_mark(&enqueue, driver()->clEnqueueMarkerWithWaitList(command_queue, THEIR_WAITS));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, WAITS)
{
    Enqueue enqueue = begin_mark(true, command_queue, THEIR_WAITS);
    return write_mark(&enqueue, driver()->clEnqueueBarrierWithWaitList(command_queue, THEIR_WAITS));
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    Enqueue enqueue = begin_mark(false, command_queue, 0, NULL, event);
    return write_mark(&enqueue, driver()->clEnqueueMarker(command_queue, event));
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    Enqueue enqueue = begin_mark(true, command_queue, 0, NULL, NULL);
    return write_mark(&enqueue, driver()->clEnqueueBarrier(command_queue));
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
                              const cl_event *event_list)
{
    Enqueue enqueue = begin_mark(true, command_queue, num_events, event_list, NULL);
    return write_mark(&enqueue,
                      driver()->clEnqueueWaitForEvents(command_queue, num_events, event_list));
}

static cl_int write_wait(Capture *wait, cl_int code)
{
    capture_end(wait);
    note_refusal("A wait", code);
    if (code != CL_SUCCESS)
        wait->waits = (Waits){0};
    if (recording())
        capture_write(wait, 0);
    collect_spans();
    return code;
}

cl_int clFinish(cl_command_queue command_queue)
{
    Capture wait = capture_begin(EVENT_WAIT, (uintptr_t)command_queue);
    return write_wait(&wait, driver()->clFinish(command_queue));
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    Capture wait = capture_begin(EVENT_WAIT, 0);
    after_events(&wait, num_events, event_list);
    return write_wait(&wait, driver()->clWaitForEvents(num_events, event_list));
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    cl_int code = driver()->clGetEventInfo(event, param_name, param_value_size, param_value,
                                           param_value_size_ret);
    if (code != CL_SUCCESS || !param_value || !recording())
        return code;
    if (param_name == CL_EVENT_REFERENCE_COUNT)
        *(cl_uint *)param_value -= is_held(event);
    if (param_name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)param_value == CL_COMPLETE) {
        capture_completed(number_of(event));
        collect_spans();
    }
    return code;
}

/* An end time tells the program that the work has ended. */
cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    if (entry_of(event) & HIDES_TIMES)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_int code = driver()->clGetEventProfilingInfo(event, param_name, param_value_size,
                                                    param_value, param_value_size_ret);
    if (code == CL_SUCCESS && param_name == CL_PROFILING_COMMAND_END && param_value && recording())
        capture_completed(number_of(event));
    return code;
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    Capture gate = capture_begin(EVENT_GATE, 0);
    cl_event event = driver()->clCreateUserEvent(context, errcode_ret);
    if (event && recording())
        set_entry(event, capture_write(&gate, 0));
    return event;
}

static bool is_closed_gate(cl_event event)
{
    cl_command_type type = 0;
    driver()->clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    return type == CL_COMMAND_USER && !capture_has_ended(number_of(event));
}

/* It is written first, since the work that it held back may end before the call returns. */
cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    if (recording() && execution_status == CL_COMPLETE && is_closed_gate(event)) {
        Capture open = capture_begin(EVENT_OPEN, 0);
        capture_after(&open, number_of(event));
        capture_write(&open, 0);
    }
    cl_int code = driver()->clSetUserEventStatus(event, execution_status);
    if (code == CL_SUCCESS && execution_status != CL_COMPLETE)
        unfollowed("a user event that cancels the work behind it");
    return code;
}

typedef void CL_CALLBACK EventNotify(cl_event, cl_int, void *);

typedef struct {
    EventNotify *notify;
    void *user_data;
    uint32_t number;
} Callback;

static void CL_CALLBACK call_back(cl_event event, cl_int status, void *context)
{
    Callback callback = *(Callback *)context;
    free(context);
    if (status == CL_COMPLETE && recording())
        capture_completed(callback.number);
    callback.notify(event, status, callback.user_data);
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          EventNotify *pfn_notify, void *user_data)
{
    Callback *callback = reallocate(NULL, 1, sizeof *callback);
    *callback = (Callback){pfn_notify, user_data, number_of(event)};
    cl_int code = driver()->clSetEventCallback(event, command_exec_callback_type,
                                               pfn_notify ? call_back : NULL, callback);
    if (code != CL_SUCCESS)
        free(callback);
    return code;
}
