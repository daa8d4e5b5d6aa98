/* What a CUDA launch asks for beside its geometry. Recordings store this struct as it is, so its
 * layout is part of that format. */
#ifndef TWINBENCH_MODEL_ATTRIBUTES_H
#define TWINBENCH_MODEL_ATTRIBUTES_H

#include <stdint.h>

/* 0 is the default of each. */
typedef struct {
    uint32_t cluster[3];
    uint32_t is_cooperative;
    uint64_t stack_bytes, heap_bytes; /* the context's limits */
} LaunchAttributes;

#endif
