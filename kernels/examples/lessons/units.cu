/* One reading of an empty kernel, printed as CUDA gives it and in a stated unit. */
#include "setup_cuda.h"

__global__ void empty()
{
}

int main()
{
    float ms;
    open_device();
    launch_us([] { empty<<<dim3(16, 16, 16), 512>>>(); }); // between `start` and `stop`

    printf("wrong: ");
    /* wrong */
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    printf("%f", ms); // in what?
    /* end */

    printf("\nright: ");
    /* right */
    // <<<dim3(16, 16, 16), 512>>> is 4096 blocks of 512 threads
    CHECK(cudaEventElapsedTime(&ms, start, stop)); // milliseconds
    printf("%.2f us", ms * 1e3);
    /* end */
    printf("\n");
    return 0;
}
