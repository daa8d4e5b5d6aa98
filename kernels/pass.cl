/* Fills, hashes or compares buffers. The rules are those that the host follows. */
#include "rules/pass.h"

/* Leaves one tally for each group, which has a power of two of items. */
RULE void run(Rule compiled, global const char *a, global const char *b, global char *out,
              global const size_t *offsets, global Tally *tallies, Pass pass, local Tally *shares)
{
    uint id = get_local_id(0);
    shares[id] = pass_run(compiled, pass, pass_column(&pass, 0, a, offsets),
                          pass_column(&pass, 1, b, offsets), out, get_global_id(0), pass.count,
                          get_global_size(0));
    for (uint apart = get_local_size(0) / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < apart)
            shares[id] = tally_merge(shares[id], shares[id + apart]);
    }
    if (id == 0)
        tallies[get_group_id(0)] = shares[0];
}

#define KERNEL(rule)                                                                               \
    kernel void run_##rule(global const char *a, global const char *b, global char *out,           \
                           global const ulong *offsets, global Tally *tallies, Pass pass)          \
    {                                                                                              \
        local Tally shares[PASS_GROUP_SIZE];                                                       \
        run(rule, a, b, out, (global const size_t *)offsets, tallies, pass, shares);               \
    }
EACH_COMPILED_RULE(KERNEL)
