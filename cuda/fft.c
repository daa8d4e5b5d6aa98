/* cuFFT. It never scales, and its basic layout is the one that FftProblem describes. */
#include "private.h"

static Status enqueue_fft(Job *job, Queue *queue, Error *error)
{
    void *from = job->from->middle, *to = job->to->middle;
    int direction = job->fft.inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    bool wide = job->fft.is_double;
    TRY(cuda_fft_status(cufftSetStream(job->plan, queue->stream), "cufftSetStream", error));
    cufftResult code;
    if (job->fft.kind == FFT_R2C)
        code = wide ? cufftExecD2Z(job->plan, from, to) : cufftExecR2C(job->plan, from, to);
    else if (job->fft.kind == FFT_C2R)
        code = wide ? cufftExecZ2D(job->plan, from, to) : cufftExecC2R(job->plan, from, to);
    else
        code = wide ? cufftExecZ2Z(job->plan, from, to, direction)
                    : cufftExecC2C(job->plan, from, to, direction);
    return cuda_fft_status(code, "cufftExec", error);
}

Status cuda_prepare_fft(Job *job, Error *error)
{
    static const cufftType TYPES[][2] = {[FFT_C2C] = {CUFFT_C2C, CUFFT_Z2Z},
                                         [FFT_R2C] = {CUFFT_R2C, CUFFT_D2Z},
                                         [FFT_C2R] = {CUFFT_C2R, CUFFT_Z2D}};
    const FftProblem *fft = &job->fft;
    long long length = (long long)fft->length;
    size_t work_bytes;
    TRY(cuda_fft_status(cufftCreate(&job->plan), "cufftCreate", error));
    job->has_plan = true;
    TRY(cuda_fft_status(cufftMakePlanMany64(job->plan, 1, &length, NULL, 1, 0, NULL, 1, 0,
                                            TYPES[fft->kind][fft->is_double], (long long)fft->batch,
                                            &work_bytes),
                        "cufftMakePlanMany64", error));
    TRY_CUDA(cudaDeviceSynchronize(), error); /* a plan's tables are made on another stream */

    int major = 0, minor = 0, patch = 0;
    cufftGetProperty(MAJOR_VERSION, &major);
    cufftGetProperty(MINOR_VERSION, &minor);
    cufftGetProperty(PATCH_LEVEL, &patch);
    job->facts.library = arena_printf(&job->arena, "cuFFT %d.%d.%d", major, minor, patch);
    job->enqueue = enqueue_fft;
    return STATUS_OK;
}

void cuda_release_fft(Job *job)
{
    if (job->has_plan)
        cufftDestroy(job->plan);
}
