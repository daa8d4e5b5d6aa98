/* What the lessons' programs share. Each prints what its wrong and its right code read, and
 * `twinbench lesson` shows the lines between the marks "wrong", "right" and "end". */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Success is 0 in CUDA, cuFFT, OpenCL and clFFT. */
#define CHECK(call)                                                 \
    do {                                                            \
        int failure = (int)(call);                                  \
        if (failure) {                                              \
            fprintf(stderr, "%s failed with %d\n", #call, failure); \
            exit(EXIT_FAILURE);                                     \
        }                                                           \
    } while (0)

static inline double now_us(void)
{
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now));
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}
