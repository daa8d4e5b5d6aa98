/* A program's __device__ variables, which outlive its launches. The host can read and write them.
 */
#include "private.h"

#include <stdlib.h>

/* Once, when its first job has set any symbols. One that the assembler dropped is left out. */
Status cuda_keep_variables(Program *program, Error *error)
{
    Arena *arena = &program->arena;
    if (program->kept_variables)
        return STATUS_OK;
    program->kept_variables = true;
    for (size_t i = 0; i < program->variable_names.count; i++) {
        const char *name = program->variable_names.items[i];
        Variable found;
        if (cuModuleGetGlobal(&found.address, &found.size, program->module, name) != CUDA_SUCCESS)
            continue;
        found.loaded = arena_allocate(arena, found.size, 1);
        TRY_DRIVER(cuMemcpyDtoH(found.loaded, found.address, found.size), error);
        *ARENA_PUSH(arena, program->variables, program->variable_count) = found;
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

Status cuda_rewrite_variables(Program *program, bool as_loaded, Error *error)
{
    cuda_select(program->device);
    for (size_t i = 0; i < program->variable_count; i++) {
        void *now = reallocate(NULL, program->variables[i].size, 1);
        Status status = rewrite(&program->variables[i], now, as_loaded, error);
        free(now);
        TRY(status);
    }
    return STATUS_OK;
}
