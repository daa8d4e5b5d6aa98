/* VkFFT on OpenCL. It generates its kernels, and returns no event for them. */
#include "private.h"

#if WITH_VKFFT
#define VKFFT_BACKEND 3
#include <vkFFT.h>

#include "backend/vkfft_plan.h"

static Status enqueue_vkfft(Job *job, Queue *queue, Error *error)
{
    VkFFTLaunchParams launch = {.commandQueue = &queue->commands};
    queue->partial = true;
    return vkfft_status(VkFFTAppend(&job->vkfft->application, job->vkfft->direction, &launch),
                        "VkFFTAppend", error);
}

Status opencl_prepare_vkfft(Job *job, Error *error)
{
    TRY(vkfft_check_length(&job->fft, error));
    VkfftPlan *plan = arena_allocate(&job->arena, 1, sizeof *plan);
    Buffer *buffers[] = {job->from, job->to};
    size_t main_buffer = vkfft_main_buffer(&job->fft);
    VkFFTConfiguration configuration = vkfft_configure(&job->fft, plan);
    configuration.platform = &job->device->platform;
    configuration.device = &job->device->id;
    configuration.context = &job->device->context;
    configuration.buffer = &buffers[main_buffer]->middle;
    configuration.inputBuffer = &buffers[1 - main_buffer]->middle;
    VkFFTResult code;
    TRY(vkfft_initialize(plan, configuration, &code, &job->arena, error));
    job->vkfft = plan;
    vkfft_describe(plan, &job->facts, &job->arena);
    job->enqueue = enqueue_vkfft;
    return STATUS_OK;
}

void opencl_release_vkfft(Job *job)
{
    if (job->vkfft)
        deleteVkFFT(&job->vkfft->application);
}

#else

Status opencl_prepare_vkfft(Job *job, Error *error)
{
    (void)job;
    return FAIL(error, STATUS_UNAVAILABLE,
                "twinbench was built without VkFFT; install libvkfft-dev, and run make");
}

void opencl_release_vkfft(Job *job)
{
    (void)job;
}

#endif
