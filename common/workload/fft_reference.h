/* What an FFT must give, according to FFTW in double precision. */
#ifndef TWINBENCH_WORKLOAD_FFT_REFERENCE_H
#define TWINBENCH_WORKLOAD_FFT_REFERENCE_H

#include "model/case.h"

/* Checks every value, on all cores. It holds one long row at a time, or a few short ones. */
Verifier fft_verify;

/* A real signal's first bin is real, and so is its last if the length is even. The libraries
 * differ on what they do with any other input. */
void fft_make_hermitian(const Side *side, size_t first, size_t count, void *values);

/* 5 N log2 N for each row, and half of that for a real transform. */
double fft_flops(const FftProblem *fft);

/* The host memory that fft_verify takes, with FFTW's tables. */
uint64_t fft_reference_bytes(const FftProblem *fft);

#endif
