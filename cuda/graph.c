/* Graphs. CUDA captures whatever is launched on a stream, so any job can be part of one. */
#include "private.h"

static Status enqueue_graph(Job *job, Queue *queue, Error *error)
{
    TRY_CUDA(cudaGraphLaunch(job->graph, queue->stream), error);
    return STATUS_OK;
}

/* The capture is ended whatever happens, or the stream would be of no more use. */
static Status capture(Queue *queue, Job *const *jobs, size_t count, cudaGraph_t *captured,
                      Error *error)
{
    TRY_CUDA(cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal), error);
    Status status = STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++)
        status = jobs[i]->enqueue(jobs[i], queue, error);
    cudaError_t code = cudaStreamEndCapture(queue->stream, captured);
    if (status == STATUS_OK && cuda_status(code, "cudaStreamEndCapture", error) == STATUS_OK)
        return STATUS_OK;
    cudaGetLastError(); /* or a library would take it for its own */
    return FAIL(error, STATUS_UNAVAILABLE, "the call cannot be captured in a graph: %s",
                error->message);
}

Status cuda_record(Queue *queue, Job *const *jobs, size_t count, Job **made, Error *error)
{
    cuda_select(queue->device);
    Job *job = *made = reallocate(NULL, 1, sizeof *job);
    *job = (Job){.device = queue->device, .enqueue = enqueue_graph};
    for (size_t i = 0; i < count; i++)
        if (jobs[i]->facts.blocks_host)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "a pageable copy is not timed as a graph, since the host does part of it");
    cudaGraph_t captured = NULL;
    Status status = capture(queue, jobs, count, &captured, error);
    if (status == STATUS_OK)
        status = cuda_status(cudaGraphInstantiateWithFlags(&job->graph, captured, 0),
                             "cudaGraphInstantiateWithFlags", error);
    if (captured)
        cudaGraphDestroy(captured);
    TRY(status);
    TRY_CUDA(cudaGraphUpload(job->graph, queue->stream), error); /* or its first launch would */
    return cuda_wait(queue, error);
}

void cuda_release_graph(Job *job)
{
    if (job->graph)
        cudaGraphExecDestroy(job->graph);
}
