/* A long transform, which is several kernels, between two events. */
#include "setup_cuda.h"

int main()
{
    float ms;
    open_device();
    make_fft(1 << 20, 1);
    CHECK(cufftExecC2C(plan, in, out, CUFFT_FORWARD)); // warm up
    CHECK(cudaDeviceSynchronize());

    /* wrong */
    // cuFFT returns no event, so this mistake cannot be written.
    // The like of it is to read one line of a profiler's list.
    /* end */

    /* right */
    CHECK(cudaEventRecord(start));
    CHECK(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    /* end */
    printf("right: %.2f us\n", ms * 1e3);
    return 0;
}
