/* A kernel's __device__ variables, which outlive its launches. There is no twin, since OpenCL gives
 * the host no way to reach a program's variables. */
#include "private.h"

#include <stdlib.h>

/* A variable that the driver does not know by its name, such as a function's own, is left out. */
Status cuda_keep_variables(Job *job, Error *error)
{
    const Strings *names = &job->facts.variables;
    for (size_t i = 0; i < names->count; i++) {
        Variable found;
        if (cuModuleGetGlobal(&found.address, &found.size, job->program->module, names->items[i]) !=
            CUDA_SUCCESS)
            continue;
        found.loaded = arena_allocate(&job->arena, found.size, 1);
        TRY_DRIVER(cuMemcpyDtoH(found.loaded, found.address, found.size), error);
        *ARENA_PUSH(&job->arena, job->variables, job->variable_count) = found;
    }
    return STATUS_OK;
}

static Status rewrite(const Variable *variable, void *now, bool as_loaded, Error *error)
{
    TRY_DRIVER(cuMemcpyDtoH(now, variable->address, variable->size), error);
    TRY_DRIVER(cuMemcpyHtoD(variable->address, as_loaded ? variable->loaded : now, variable->size),
               error);
    TRY_CUDA(cudaDeviceSynchronize(), error);
    return STATUS_OK;
}

Status cuda_rewrite_variables(Job *job, bool as_loaded, Error *error)
{
    cuda_select(job->device);
    for (size_t i = 0; i < job->variable_count; i++) {
        void *now = reallocate(NULL, job->variables[i].size, 1);
        Status status = rewrite(&job->variables[i], now, as_loaded, error);
        free(now);
        TRY(status);
    }
    return STATUS_OK;
}
