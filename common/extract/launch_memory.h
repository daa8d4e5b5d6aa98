/* The memory that a recorded launch can reach, and where a case has put it. */
#ifndef TWINBENCH_EXTRACT_LAUNCH_MEMORY_H
#define TWINBENCH_EXTRACT_LAUNCH_MEMORY_H

#include "diff/pairing.h"
#include "model/addresses.h"

/* Whether each pointer into an allocation may get a buffer of its own. */
typedef enum {
    SPLIT_FREELY,  /* OpenCL's sub-buffers, which do not overlap */
    SPLIT_TO_PAIR, /* a kernel may reach from one part into another, though few do */
    SPLIT_NEVER
} Splitting;

/* One allocation. A block is one or more that a case keeps together. */
typedef struct Reached {
    const Snapshot *snapshot;
    struct Reached *block; /* its first, which has the `splitting` and `block_size` for all */
    Splitting splitting;
    uint64_t block_size, start; /* the second is its own, in the block */
    bool is_passed, is_pointed_to, holds_addresses, is_placed;
    bool start_is_stored; /* its first address is in a struct or a buffer */
    size_t start_uses;    /* there, and as an argument */
} Reached;

/* Some of a block, as a buffer of the case. */
typedef struct {
    const Reached *block;
    uint64_t start, size;
    size_t buffer;
} CasePart;

/* Lives in an arena. */
typedef struct {
    Diff *diff;
    const Event *launch;
    const Kernel *kernel;
    Reached *items; /* by address */
    size_t count;
    Relocations addresses; /* recorded, with `items` as ids; to the case's, once all is placed */
    const ImageView **hidden_views; /* whose handles may be in its structs or its memory */
    size_t hidden_view_count;
    CasePart *parts;
    size_t part_count;
} LaunchMemory;

/* The launch's snapshots must be stored. `is_alone` if the case has no other side. */
LaunchMemory launch_memory_find(Diff *diff, size_t side, const Event *launch, bool is_alone,
                                Arena *arena);

Reached *memory_reached(const LaunchMemory *memory, const Allocation *allocation); /* or NULL */

/* A whole block, in the type that the launch's pointers into it agree on. */
BufferState memory_block_state(const LaunchMemory *memory, const Reached *block, Arena *arena);

/* Whether all of the launch's operands that lie in the same block as this region start with it. */
bool memory_has_one_start(const LaunchMemory *memory, Region region);

/* Whether any allocation of the region's block holds an address. */
bool memory_holds_addresses(const LaunchMemory *memory, Region region);

void memory_place(LaunchMemory *memory, Region region, size_t buffer, const char *name,
                  Arena *arena);

/* The buffer that has that byte, or that ends just before it. `*offset` becomes the byte's in the
 * buffer. Returns NULL if there is none. */
const CasePart *memory_part(const LaunchMemory *memory, const Allocation *allocation,
                            uint64_t *offset);

#endif
