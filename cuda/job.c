/* A job's life, whatever its kind. */
#include "private.h"

#include <stdlib.h>

Status cuda_prepare(Device *device, const JobSpec *spec, Buffer *const *buffers, Job **made,
                    Error *error)
{
    if (device)
        cuda_select(device);
    Job *job = *made = reallocate(NULL, 1, sizeof *job);
    *job = (Job){.device = device, .program = spec->program};
    if (spec->kind == JOB_KERNEL)
        return cuda_prepare_kernel(job, spec->call, buffers, error);
    job->from = buffers[0];
    job->to = buffers[1];
    job->fft = spec->fft;
    job->copy_bytes = spec->copy_bytes;
    if (spec->kind == JOB_FFT)
        return job->fft.library == FFT_VKFFT ? cuda_prepare_vkfft(job, error)
                                             : cuda_prepare_fft(job, error);
    cuda_prepare_copy(job);
    return STATUS_OK;
}

const JobFacts *cuda_describe(const Job *job)
{
    return &job->facts;
}

void cuda_release(Job *job)
{
    if (job->device)
        cuda_select(job->device);
    cuda_release_graph(job);
    cuda_release_fft(job);
    cuda_release_vkfft(job);
    arena_release(&job->arena);
    free(job);
}

Status cuda_enqueue(Job *job, Queue *queue, Error *error)
{
    cuda_select(job->device);
    return job->enqueue(job, queue, error);
}
