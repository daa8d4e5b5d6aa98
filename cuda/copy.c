/* Copies. With unified addressing one call serves every direction. */
#include "private.h"

static Status enqueue_copy(Job *job, Queue *queue, Error *error)
{
    if (job->to->array || job->from->array)
        return cuda_copy_image(queue, job->to, job->from, error);
    TRY_CUDA(cudaMemcpyAsync(job->to->middle, job->from->middle, job->copy_bytes, cudaMemcpyDefault,
                             queue->stream),
             error);
    return STATUS_OK;
}

void cuda_prepare_copy(Job *job)
{
    job->enqueue = enqueue_copy;
    job->facts.blocks_host =
        job->from->memory == MEMORY_PAGEABLE || job->to->memory == MEMORY_PAGEABLE;
}
