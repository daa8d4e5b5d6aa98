/* What a side's compiled code shows: the instructions in its PTX by kind, counted as they are
 * written and not as they run, and the other figures that --explain gives a side. */
#ifndef TWINBENCH_EXPLAIN_PTX_H
#define TWINBENCH_EXPLAIN_PTX_H

#include "run/case_run.h"

#include <math.h>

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
    MIX_SELECT,
    MIX_OTHER,
    MIX_COUNT
} MixKind;

/* Empty when zeroed. */
typedef struct {
    size_t counts[MIX_COUNT];
} Mix;

/* Adds one kernel's own body, without the functions that it calls. */
void mix_add(Mix *mix, const char *ptx, const char *entry);

#define FIGURE_LAUNCHES "kernel_launches"  /* in one run of its steps */
#define FIGURE_STACK "stack_bytes"         /* of a thread under CUDA, with its spills */
#define FIGURE_LOADS "machine_loads"       /* global, in a lone kernel's machine code under CUDA */
#define FIGURE_LOAD_WAITS "load_waits"     /* for those, one after another */
#define FIGURE_FOOTPRINT_USED "used_bytes" /* of the buffers that its kernels are given */

/* Sets those, FIGURE_MOVED and the mix. Registers, stack and shared memory are the
 * most that any of its kernels has. */
Hook inspect_compiled;

/* A multiprocessor of any NVIDIA GPU since 2012 has this many registers, and gives them to a thread
 * in multiples of eight. Up to 32 for each thread do not limit occupancy. */
enum { REGISTER_FILE = 65536, REGISTER_STEP = 8, FREE_REGISTERS = 32 };

static inline double registers_allotted(double used)
{
    return ceil(used / REGISTER_STEP) * REGISTER_STEP;
}

double figure_or_zero(const Figures *figures, const char *name);
size_t mix_count(const Figures *figures, MixKind kind);
bool has_ptx(const Figures *figures); /* and so runs on NVIDIA */

/* ptx.c runs what NVIDIA's OpenCL compiler wrote under CUDA, which sets the compilers apart from
 * the runtimes. This rewrites an OpenCL program's PTX as a module for CUDA, with only the call's
 * kernel. */
Status ptx_for_cuda(const char **code, const KernelCall *opencl, Arena *arena, Error *error);

/* Rewrites the call to match. `group` stands in where the local size is auto. */
Status ptx_call_for_cuda(KernelCall *call, Shape group, Arena *arena, Error *error);

/* Of two sides, one in each API, replaces OpenCL's with one that runs its PTX on CUDA's device. */
Status ptx_run_under_cuda(DeviceSet *devices, Side *sides, Result *part, Error *error);

#endif
