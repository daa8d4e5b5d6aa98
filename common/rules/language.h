/* The headers of this folder compile as C, as CUDA and as OpenCL C, so that the host and the
 * devices follow the same rules to the bit. This one has what differs between the three. */
#ifndef TWINBENCH_RULES_LANGUAGE_H
#define TWINBENCH_RULES_LANGUAGE_H

#if defined(__OPENCL_VERSION__)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#define GLOBAL global
#define RULE static inline __attribute__((always_inline))
#define multiply_high mul_hi
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define GLOBAL
#if defined(__CUDACC__) /* which is run with -fmad=false */
#define RULE static __device__ __forceinline__
#define multiply_high __umul64hi
#else
#define RULE static inline __attribute__((always_inline, unused))
#define multiply_high(a, b) ((uint64_t)((unsigned __int128)(a) * (b) >> 64))
#define ANY_ADDRESS __attribute__((aligned(1), may_alias))
#endif
#endif

#ifndef ANY_ADDRESS
#define ANY_ADDRESS /* a device needs these aligned */
#endif
typedef uint16_t ANY_ADDRESS Word16;
typedef uint32_t ANY_ADDRESS Word32;
typedef uint64_t ANY_ADDRESS Word64;

/* The low bytes come first. `by_bytes` is for any size up to 8, at any address. */
RULE uint64_t bits_load(GLOBAL const char *address, size_t size, bool by_bytes)
{
    uint64_t bits = 0;
    if (by_bytes || size == 1) {
        for (size_t i = 0; i < size; i++)
            bits |= (uint64_t)(uint8_t)address[i] << 8 * i;
        return bits;
    }
    if (size == 4)
        return *(GLOBAL const Word32 *)address;
    return size == 8 ? *(GLOBAL const Word64 *)address : *(GLOBAL const Word16 *)address;
}

RULE void bits_store(GLOBAL char *address, size_t size, bool by_bytes, uint64_t bits)
{
    if (by_bytes || size == 1) {
        for (size_t i = 0; i < size; i++)
            address[i] = (char)(bits >> 8 * i);
    } else if (size == 4) {
        *(GLOBAL Word32 *)address = (uint32_t)bits;
    } else if (size == 8) {
        *(GLOBAL Word64 *)address = bits;
    } else {
        *(GLOBAL Word16 *)address = (uint16_t)bits;
    }
}

#endif
