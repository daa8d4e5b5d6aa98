/* Hashes, keeps or screens a replay's buffer. The rules are those that the host follows. */
#include "rules/resident.h"

/* A group has a power of two of items. */
kernel void resident(global char *bytes, global char *versions, global uint *counters,
                     global Share *ring, ResidentPass pass)
{
    local Share shares[PASS_GROUP_SIZE];
    local uint earlier;
    uint id = get_local_id(0);
    if (id == 0)
        earlier = pass.stride ? atomic_inc(&counters[pass.counter]) / get_num_groups(0) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    shares[id] = resident_run(pass, bytes, versions, earlier, get_global_id(0), get_global_size(0));
    for (uint apart = get_local_size(0) / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < apart)
            shares[id] = share_merge(shares[id], shares[id + apart]);
    }
    if (id == 0) {
        shares[0].ticket = atomic_inc(&counters[TICKET_COUNTER]);
        ring[shares[0].ticket % SHARE_RING] = shares[0];
    }
}
