/* Hashes, keeps or screens a replay's buffer. The rules are those that the host follows. */
#include "rules/resident.h"

/* A block has a power of two of threads. */
extern "C" __global__ void resident(char *bytes, char *versions, uint32_t *counters, Share *ring,
                                    ResidentPass pass)
{
    __shared__ Share shares[PASS_GROUP_SIZE];
    __shared__ uint32_t earlier;
    unsigned id = threadIdx.x;
    if (id == 0)
        earlier = pass.stride ? atomicAdd(&counters[pass.counter], 1) / gridDim.x : 0;
    __syncthreads();
    shares[id] = resident_run(pass, bytes, versions, earlier, (size_t)blockIdx.x * blockDim.x + id,
                              (size_t)gridDim.x * blockDim.x);
    for (unsigned apart = blockDim.x / 2; apart > 0; apart /= 2) {
        __syncthreads();
        if (id < apart)
            shares[id] = share_merge(shares[id], shares[id + apart]);
    }
    if (id == 0) {
        shares[0].ticket = atomicAdd(&counters[TICKET_COUNTER], 1);
        ring[shares[0].ticket % SHARE_RING] = shares[0];
    }
}
