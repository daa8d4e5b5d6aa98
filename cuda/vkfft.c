/* VkFFT on CUDA. It generates its kernels, and compiles them with NVRTC. */
#include "private.h"

#if WITH_VKFFT
#define VKFFT_BACKEND 1
#include <vkFFT.h>

#include "backend/vkfft_plan.h"

static Status enqueue_vkfft(Job *job, Queue *queue, Error *error)
{
    VkFFTLaunchParams launch = {0};
    job->stream = queue->stream;
    return vkfft_status(VkFFTAppend(&job->vkfft->application, job->vkfft->direction, &launch),
                        "VkFFTAppend", error);
}

/* A driver runs machine code from any toolkit of its major version, which is all that the rest of
 * twinbench gives it. NVRTC gives it PTX, which it reads only up to its own minor version. */
static Status check_driver_reads_ptx(Error *error)
{
    int major = 0, minor = 0, driver = 0;
    nvrtcVersion(&major, &minor);
    cudaDriverGetVersion(&driver);
    if (driver >= 1000 * major + 10 * minor)
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE,
                "the driver is too old for VkFFT's PTX: NVRTC is of CUDA %d.%d, and the driver is "
                "for CUDA %d.%d; update the driver, build with that toolkit, or use library=native",
                major, minor, driver / 1000, driver % 1000 / 10);
}

Status cuda_prepare_vkfft(Job *job, Error *error)
{
    TRY(vkfft_check_length(&job->fft, error));
    VkfftPlan *plan = arena_allocate(&job->arena, 1, sizeof *plan);
    Buffer *buffers[] = {job->from, job->to};
    size_t main_buffer = vkfft_main_buffer(&job->fft);
    VkFFTConfiguration configuration = vkfft_configure(&job->fft, plan);
    configuration.device = &job->device->ordinal;
    configuration.stream = &job->stream;
    configuration.num_streams = 1;
    configuration.buffer = &buffers[main_buffer]->middle;
    configuration.inputBuffer = &buffers[1 - main_buffer]->middle;
    VkFFTResult code;
    Status status = vkfft_initialize(plan, configuration, &code, &job->arena, error);
    if (code == VKFFT_ERROR_FAILED_TO_LOAD_MODULE)
        TRY(check_driver_reads_ptx(error));
    TRY(status);
    job->vkfft = plan;
    vkfft_describe(plan, &job->facts, &job->arena);
    job->enqueue = enqueue_vkfft;
    TRY_CUDA(cudaDeviceSynchronize(), error); /* a plan's tables are made on another stream */
    return STATUS_OK;
}

void cuda_release_vkfft(Job *job)
{
    if (job->vkfft)
        deleteVkFFT(&job->vkfft->application);
}

#else

Status cuda_prepare_vkfft(Job *job, Error *error)
{
    (void)job;
    return FAIL(error, STATUS_UNAVAILABLE,
                "twinbench was built without VkFFT; install libvkfft-dev and NVRTC, and run make");
}

void cuda_release_vkfft(Job *job)
{
    (void)job;
}

#endif
