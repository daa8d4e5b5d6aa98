/* Launches that ask for more than a grid and a block. OpenCL has no such attributes. */
#include "private.h"

#include <inttypes.h>

static Status raise_limit(enum cudaLimit limit, uint64_t wanted, const char *what, Error *error)
{
    size_t now = 0;
    if (wanted)
        TRY_CUDA(cudaDeviceGetLimit(&now, limit), error);
    if (wanted > now && cudaDeviceSetLimit(limit, wanted) != cudaSuccess)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this GPU cannot give kernels a %s of %" PRIu64 " bytes", what, wanted);
    return STATUS_OK;
}

/* The heap cannot grow once a kernel has used it. */
Status cuda_raise_limits(const LaunchAttributes *attributes, Error *error)
{
    TRY(raise_limit(cudaLimitStackSize, attributes->stack_bytes, "stack", error));
    return raise_limit(cudaLimitMallocHeapSize, attributes->heap_bytes, "heap", error);
}

Status cuda_launch(CUfunction function, CUlaunchConfig config, const LaunchAttributes *attributes,
                   void **arguments, Error *error)
{
    const uint32_t *cluster = attributes->cluster;
    CUlaunchAttribute asked[2];
    config.attrs = asked;
    if (cluster[0])
        asked[config.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
    if (attributes->is_cooperative)
        asked[config.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUresult code = cuLaunchKernelEx(&config, function, arguments, NULL);
    /* A cluster of more than 8 blocks must be asked for. The code may fix that size itself, so it
     * shows only here. */
    if (code == CUDA_ERROR_INVALID_CLUSTER_SIZE &&
        cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1) ==
            CUDA_SUCCESS)
        code = cuLaunchKernelEx(&config, function, arguments, NULL);
    if (code == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE || code == CUDA_ERROR_INVALID_CLUSTER_SIZE)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this GPU cannot run as many blocks at once as a %s of this launch needs",
                    code == CUDA_ERROR_INVALID_CLUSTER_SIZE ? "cluster" : "cooperative grid");
    return cuda_driver_status(code, "cuLaunchKernelEx", error);
}
