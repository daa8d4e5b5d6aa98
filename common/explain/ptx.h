/* Running what NVIDIA's OpenCL compiler wrote under CUDA, which sets the compilers apart from the
 * runtimes. */
#ifndef TWINBENCH_EXPLAIN_PTX_H
#define TWINBENCH_EXPLAIN_PTX_H

#include "model/case.h"
#include "run/device_set.h"

/* Rewrites an OpenCL program's PTX as a module for CUDA, with only the call's kernel. */
Status ptx_for_cuda(const char **code, const KernelCall *opencl, Arena *arena, Error *error);

/* Rewrites the call to match. `group` stands in where the local size is auto. */
Status ptx_call_for_cuda(KernelCall *call, Shape group, Arena *arena, Error *error);

/* Of two sides, one in each API, replaces OpenCL's with one that runs its PTX on CUDA's device. */
Status ptx_run_under_cuda(DeviceSet *devices, Side *sides, Result *part, Error *error);

#endif
