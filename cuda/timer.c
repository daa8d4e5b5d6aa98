/* A queue and its marks. A CUDA mark is an event, made once and recorded again and again. */
#include "private.h"

#include <stdlib.h>

Status cuda_queue_on(Device *device, cudaStream_t stream, bool is_kept, Queue **queue, Error *error)
{
    *queue = reallocate(NULL, 1, sizeof **queue);
    **queue = (Queue){.device = device, .stream = stream, .is_kept = is_kept};
    for (unsigned i = 0; i < MARK_COUNT; i++)
        TRY_CUDA(cudaEventCreate(&(*queue)->marks[i]), error);
    return STATUS_OK;
}

Status cuda_open_queue(Device *device, Queue **queue, Error *error)
{
    TRY(cuda_start(device, error));
    cudaStream_t stream;
    TRY_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), error);
    return cuda_queue_on(device, stream, false, queue, error);
}

void cuda_close_queue(Queue *queue)
{
    cuda_select(queue->device);
    cudaStreamSynchronize(queue->stream);
    for (unsigned i = 0; i < MARK_COUNT; i++)
        if (queue->marks[i])
            cudaEventDestroy(queue->marks[i]);
    if (!queue->is_kept)
        cudaStreamDestroy(queue->stream);
    free(queue);
}

Status cuda_mark(Queue *queue, unsigned mark, Error *error)
{
    cuda_select(queue->device);
    TRY_CUDA(cudaEventRecord(queue->marks[mark], queue->stream), error);
    return STATUS_OK;
}

/* CUDA submits work as it is enqueued, so there is nothing to flush. */
Status cuda_flush(Queue *queue, Error *error)
{
    (void)queue, (void)error;
    return STATUS_OK;
}

/* Every CUDA device is a GPU, whose queue a delay kernel holds. */
Status cuda_hold(Queue *queue, bool held, Error *error)
{
    (void)queue, (void)held;
    return FAIL(error, STATUS_UNAVAILABLE, "CUDA has no user events to hold a queue with");
}

Status cuda_pending(Queue *queue, unsigned mark, bool *pending, Error *error)
{
    cudaError_t code = cudaEventQuery(queue->marks[mark]);
    *pending = code == cudaErrorNotReady;
    return *pending ? STATUS_OK : cuda_status(code, "cudaEventQuery", error);
}

Status cuda_wait(Queue *queue, Error *error)
{
    cuda_select(queue->device);
    TRY_CUDA(cudaStreamSynchronize(queue->stream), error);
    return STATUS_OK;
}

/* CUDA gives only the distance between two events, as float milliseconds. */
Status cuda_span(Queue *queue, unsigned from, unsigned to, Reading *span, Error *error)
{
    float milliseconds;
    TRY_CUDA(cudaEventElapsedTime(&milliseconds, queue->marks[from], queue->marks[to]), error);
    *span = reading_from_ms(milliseconds);
    return STATUS_OK;
}
