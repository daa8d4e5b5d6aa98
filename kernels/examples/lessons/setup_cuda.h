/* Setting up CUDA for the lessons. Build one with: nvcc events.cu -lcufft */
#pragma once
#include "setup.h"

#include <cufft.h>

static cudaEvent_t start, stop;

static inline void open_device()
{
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
}

template <typename T> static inline T *make_zeros(size_t count)
{
    T *buffer;
    CHECK(cudaMalloc(&buffer, count * sizeof(T)));
    CHECK(cudaMemset(buffer, 0, count * sizeof(T)));
    CHECK(cudaDeviceSynchronize());
    return buffer;
}

template <typename T> static inline void download(T *to, const T *from, size_t count)
{
    CHECK(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDeviceToHost));
}

/* Warms up, and then times one launch between two events. */
template <typename Launch> static inline double launch_us(Launch launch)
{
    float ms;
    launch();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaEventRecord(start));
    launch();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    return ms * 1e3;
}

static cufftHandle plan;
static cufftComplex *in, *out;

static inline void make_fft(int length, int batch)
{
    in = make_zeros<cufftComplex>((size_t)length * batch);
    out = make_zeros<cufftComplex>((size_t)length * batch);
    CHECK(cufftPlan1d(&plan, length, CUFFT_C2C, batch));
}
