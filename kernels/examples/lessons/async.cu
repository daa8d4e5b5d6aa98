/* A host clock around a transform, without a wait and with one. */
#include "setup_cuda.h"

int main()
{
    double begin, us;
    make_fft(8192, 500);
    CHECK(cufftExecC2C(plan, in, out, CUFFT_FORWARD)); // warm up
    CHECK(cudaDeviceSynchronize());

    /* wrong */
    begin = now_us();
    CHECK(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    us = now_us() - begin; // it may not even have started
    /* end */
    printf("wrong: %.2f us\n", us);

    /* right */
    CHECK(cudaDeviceSynchronize()); // keeps earlier work out
    begin = now_us();
    CHECK(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
    CHECK(cudaDeviceSynchronize()); // keeps this work in
    us = now_us() - begin;
    /* end */
    printf("right: %.2f us\n", us);
    return 0;
}
