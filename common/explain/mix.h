/* The instructions that a kernel's PTX holds, by kind. They are counted as written, not as run. */
#ifndef TWINBENCH_EXPLAIN_MIX_H
#define TWINBENCH_EXPLAIN_MIX_H

#include <stddef.h>

typedef enum {
    MIX_SINGLE,
    MIX_DOUBLE,
    MIX_INTEGER,
    MIX_WIDE_INTEGER,
    MIX_SINGLE_DIVISION, /* and roots, as the next */
    MIX_OTHER_DIVISION,
    MIX_CONVERSION,
    MIX_VECTOR_LOAD, /* from global memory */
    MIX_GLOBAL_LOAD,
    MIX_GLOBAL_STORE,
    MIX_LOCAL, /* in OpenCL's words, as the next two are */
    MIX_CONSTANT,
    MIX_PRIVATE,
    MIX_ATOMIC,
    MIX_SHUFFLE,
    MIX_BARRIER,
    MIX_BRANCH,
    MIX_OTHER,
    MIX_COUNT
} MixKind;

extern const char *const MIX_NAMES[MIX_COUNT];

/* Empty when zeroed. */
typedef struct {
    size_t counts[MIX_COUNT];
} Mix;

/* Adds one kernel's own body, without the functions that it calls. */
void mix_add(Mix *mix, const char *ptx, const char *entry);

#endif
