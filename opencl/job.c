/* A job's life, whatever its kind. */
#include "private.h"

#include <stdlib.h>

Status opencl_prepare(Device *device, const JobSpec *spec, Buffer *const *buffers, Job **made,
                      Error *error)
{
    Job *job = *made = reallocate(NULL, 1, sizeof *job);
    *job = (Job){.device = device, .program = spec->program};
    if (spec->kind == JOB_KERNEL)
        return opencl_prepare_kernel(job, spec->call, buffers, error);
    job->from = buffers[0];
    job->to = buffers[1];
    job->fft = spec->fft;
    job->copy_bytes = spec->copy_bytes;
    if (spec->kind == JOB_FFT)
        return job->fft.library == FFT_VKFFT ? opencl_prepare_vkfft(job, error)
                                             : opencl_prepare_fft(job, error);
    opencl_prepare_copy(job);
    return STATUS_OK;
}

const JobFacts *opencl_describe(const Job *job)
{
    return &job->facts;
}

void opencl_release(Job *job)
{
    opencl_release_kernel(job);
    opencl_release_fft(job);
    opencl_release_vkfft(job);
    arena_release(&job->arena);
    free(job);
}

Status opencl_enqueue(Job *job, Queue *queue, Error *error)
{
    return job->enqueue(job, queue, error);
}
