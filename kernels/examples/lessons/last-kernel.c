/* A long transform, which is several kernels, by clFFT's event and between two markers. */
#include "setup_opencl.h"

int main(void)
{
    cl_event event, start, stop;
    double us;
    open_device();
    make_fft(1 << 20, 1);
    CHECK(enqueue_fft(NULL)); // warm up
    CHECK(clFinish(queue));

    /* wrong */
    CHECK(enqueue_fft(&event)); // the event of its last kernel
    CHECK(clWaitForEvents(1, &event));
    us = stamps_us(event, CL_PROFILING_COMMAND_START,
                   event, CL_PROFILING_COMMAND_END);
    /* end */
    printf("wrong: %.2f us\n", us);

    /* right */
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &start));
    CHECK(enqueue_fft(NULL));
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &stop));
    CHECK(clWaitForEvents(1, &stop));
    us = end_to_end_us(start, stop);
    /* end */
    printf("right: %.2f us\n", us);
    return 0;
}
