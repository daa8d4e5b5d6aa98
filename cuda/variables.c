/* A program's __device__ variables, which outlive its launches. The host can read and write them.
 */
#include "private.h"

#include <stdlib.h>
#include <string.h>

/* ns::weights is _ZN2ns7weightsE to the linker. A name outside any namespace is left as it is. */
const char *cuda_linker_name(const char *name, Arena *arena)
{
    if (!strstr(name, "::"))
        return name;
    Text mangled = {0};
    text_add(&mangled, "_ZN");
    for (name += strspn(name, ":"); *name; name += strspn(name, ":")) {
        size_t length = strcspn(name, ":");
        text_printf(&mangled, "%zu%.*s", length, (int)length, name);
        name += length;
    }
    text_add(&mangled, "E");
    return text_finish(&mangled, arena);
}

Status cuda_find_variable(Program *program, const char *name, size_t bytes, Buffer **made,
                          Error *error)
{
    CUdeviceptr address;
    size_t size;
    cuda_select(program->device);
    CUresult code = cuModuleGetGlobal(&address, &size, program->module,
                                      cuda_linker_name(name, &program->arena));
    if (code == CUDA_ERROR_NOT_FOUND)
        return FAIL(error, STATUS_USAGE, "the code has no variable %s", name);
    TRY(cuda_driver_status(code, "cuModuleGetGlobal", error));
    if (bytes > size)
        return FAIL(error, STATUS_USAGE, "the symbol %s has %zu bytes, but its data has %zu", name,
                    size, bytes);
    *made = reallocate(NULL, 1, sizeof **made);
    **made = (Buffer){program->device,
                      MEMORY_VARIABLE,
                      {.bytes = bytes},
                      .middle = (void *)(uintptr_t)address}; // NOLINT(performance-no-int-to-ptr)
    return STATUS_OK;
}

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
