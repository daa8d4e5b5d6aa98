/* Fills, hashes or compares buffers. The rules are those that the host follows. */
#include "rules/pass.h"

/* Leaves one tally for each block, which has a power of two of threads. */
RULE void run(Rule compiled, const char *a, const char *b, char *out, const size_t *offsets,
              Tally *tallies, Pass pass, Tally *shares)
{
    unsigned id = threadIdx.x;
    shares[id] = pass_run(
        compiled, pass, pass_column(&pass, 0, a, offsets), pass_column(&pass, 1, b, offsets), out,
        (size_t)blockIdx.x * blockDim.x + id, pass.count, (size_t)gridDim.x * blockDim.x);
    for (unsigned apart = blockDim.x / 2; apart > 0; apart /= 2) {
        __syncthreads();
        if (id < apart)
            shares[id] = tally_merge(shares[id], shares[id + apart]);
    }
    if (id == 0)
        tallies[blockIdx.x] = shares[0];
}

#define KERNEL(rule)                                                                               \
    extern "C" __global__ void run_##rule(const char *a, const char *b, char *out,                 \
                                          const size_t *offsets, Tally *tallies, Pass pass)        \
    {                                                                                              \
        __shared__ Tally shares[PASS_GROUP_SIZE];                                                  \
        run(rule, a, b, out, offsets, tallies, pass, shares);                                      \
    }
EACH_COMPILED_RULE(KERNEL)
