/* Fitting what NVIDIA's OpenCL compiler wrote to a CUDA launch. */
#ifndef TWINBENCH_RUN_PTX_H
#define TWINBENCH_RUN_PTX_H

#include "backend/job.h"

/* The CUDA call that runs an OpenCL call's PTX, which is rewritten. `group` stands in where the
 * local size is auto. */
Status ptx_call_for_cuda(const char **code, const KernelCall *opencl, Shape group, Arena *arena,
                         KernelCall *cuda, Error *error);

#endif
