/* Copies. OpenCL has a call for each direction. */
#include "private.h"

/* On NVIDIA, spans between markers around transfers come in steps of this size, though the stamps
 * themselves are finer. CUDA's events do not. Seen on an H200 with driver 580; no query tells it.
 */
enum { NVIDIA_TRANSFER_STEP_NS = 8192 };

/* PoCL 3 crashes on a copy from an image to a sub-buffer, so these go by offset. */
static Status enqueue_image_copy(Job *job, Queue *queue, Error *error)
{
    static const size_t ORIGIN[AXES];
    cl_event *event = opencl_event_for(job, queue);
    const Buffer *from = job->from, *to = job->to;
    const size_t *region = (to->memory == MEMORY_IMAGE ? to : from)->image.size;
    if (from->memory != MEMORY_IMAGE)
        TRY_OPENCL(clEnqueueCopyBufferToImage(queue->commands, from->holder, to->middle,
                                              from->offset + from->extent.guard, ORIGIN, region, 0,
                                              NULL, event),
                   error);
    else if (to->memory != MEMORY_IMAGE)
        TRY_OPENCL(clEnqueueCopyImageToBuffer(queue->commands, from->middle, to->holder, ORIGIN,
                                              region, to->offset + to->extent.guard, 0, NULL,
                                              event),
                   error);
    else
        TRY_OPENCL(clEnqueueCopyImage(queue->commands, from->middle, to->middle, ORIGIN, ORIGIN,
                                      region, 0, NULL, event),
                   error);
    return STATUS_OK;
}

static Status enqueue_copy(Job *job, Queue *queue, Error *error)
{
    cl_event *event = opencl_event_for(job, queue);
    const Buffer *from = job->from, *to = job->to;
    if (from->host)
        TRY_OPENCL(clEnqueueWriteBuffer(queue->commands, to->middle, CL_FALSE, 0, job->copy_bytes,
                                        from->host + from->extent.guard, 0, NULL, event),
                   error);
    else if (to->host)
        TRY_OPENCL(clEnqueueReadBuffer(queue->commands, from->middle, CL_FALSE, 0, job->copy_bytes,
                                       to->host + to->extent.guard, 0, NULL, event),
                   error);
    else
        TRY_OPENCL(clEnqueueCopyBuffer(queue->commands, from->middle, to->middle, 0, 0,
                                       job->copy_bytes, 0, NULL, event),
                   error);
    return STATUS_OK;
}

void opencl_prepare_copy(Job *job)
{
    bool has_image = job->from->memory == MEMORY_IMAGE || job->to->memory == MEMORY_IMAGE;
    job->enqueue = has_image ? enqueue_image_copy : enqueue_copy;
    job->facts.blocks_host =
        job->from->memory == MEMORY_PAGEABLE || job->to->memory == MEMORY_PAGEABLE;
    if (job->device->is_nvidia && (job->from->host || job->to->host))
        job->facts.mark_step_ns = NVIDIA_TRANSFER_STEP_NS;
}
