/* A queue and its marks. An OpenCL mark is a marker, which makes a new event each time. */
#include "private.h"

#include <stdlib.h>

/* Markers get stamps only on a queue that was made for profiling. */
Status opencl_open_queue(Device *device, Queue **queue, Error *error)
{
    cl_int code;
    cl_command_queue commands = clCreateCommandQueue(
        device->context, device->id, device->is_plain ? 0 : CL_QUEUE_PROFILING_ENABLE, &code);
    TRY(opencl_status(code, "clCreateCommandQueue", error));
    *queue = reallocate(NULL, 1, sizeof **queue);
    **queue = (Queue){.device = device, .commands = commands};
    return STATUS_OK;
}

void opencl_close_queue(Queue *queue)
{
    clFinish(queue->commands);
    for (unsigned i = 0; i < MARK_COUNT; i++)
        if (queue->marks[i])
            clReleaseEvent(queue->marks[i]);
    clReleaseCommandQueue(queue->commands);
    free(queue);
}

Status opencl_mark(Queue *queue, unsigned mark, Error *error)
{
    if (queue->marks[mark])
        clReleaseEvent(queue->marks[mark]);
    queue->marks[mark] = NULL;
    TRY_OPENCL(clEnqueueMarkerWithWaitList(queue->commands, 0, NULL, &queue->marks[mark]), error);
    return STATUS_OK;
}

/* OpenCL may keep enqueued work on the host until it is flushed. */
Status opencl_flush(Queue *queue, Error *error)
{
    TRY_OPENCL(clFlush(queue->commands), error);
    return STATUS_OK;
}

/* A user event holds the queue on the host, which is enough only where the host is the device. */
Status opencl_hold(Queue *queue, bool held, Error *error)
{
    cl_int code = CL_SUCCESS;
    if (held) {
        queue->hold = clCreateUserEvent(queue->device->context, &code);
        TRY(opencl_status(code, "clCreateUserEvent", error));
        TRY_OPENCL(clEnqueueBarrierWithWaitList(queue->commands, 1, &queue->hold, NULL), error);
    } else if (queue->hold) {
        code = clSetUserEventStatus(queue->hold, CL_COMPLETE);
        clReleaseEvent(queue->hold);
        queue->hold = NULL;
    }
    return opencl_status(code, "clSetUserEventStatus", error);
}

Status opencl_pending(Queue *queue, unsigned mark, bool *pending, Error *error)
{
    cl_int state;
    TRY_OPENCL(clGetEventInfo(queue->marks[mark], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                              &state, NULL),
               error);
    *pending = state > CL_COMPLETE;
    return STATUS_OK;
}

Status opencl_wait(Queue *queue, Error *error)
{
    TRY_OPENCL(clFinish(queue->commands), error);
    return STATUS_OK;
}

static Status end_stamp(cl_event mark, cl_ulong *ns, Error *error)
{
    TRY_OPENCL(clGetEventProfilingInfo(mark, CL_PROFILING_COMMAND_END, sizeof *ns, ns, NULL),
               error);
    return STATUS_OK;
}

/* OpenCL stamps each marker in integer nanoseconds, and we subtract. */
Status opencl_span(Queue *queue, unsigned from, unsigned to, Reading *span, Error *error)
{
    cl_ulong start_ns, end_ns;
    TRY(end_stamp(queue->marks[from], &start_ns, error));
    TRY(end_stamp(queue->marks[to], &end_ns, error));
    *span = reading_from_stamps(start_ns, end_ns);
    return STATUS_OK;
}
