/* A host clock around a transform, without a wait and with one. */
#include "setup_opencl.h"

int main(void)
{
    double begin, us;
    open_device();
    make_fft(8192, 500);
    CHECK(enqueue_fft(NULL)); // warm up
    CHECK(clFinish(queue));

    /* wrong */
    begin = now_us();
    CHECK(enqueue_fft(NULL));
    us = now_us() - begin; // it may not even have started
    /* end */
    printf("wrong: %.2f us\n", us);

    /* right */
    CHECK(clFinish(queue)); // keeps earlier work out
    begin = now_us();
    CHECK(enqueue_fft(NULL));
    CHECK(clFinish(queue)); // keeps this work in
    us = now_us() - begin;
    /* end */
    printf("right: %.2f us\n", us);
    return 0;
}
