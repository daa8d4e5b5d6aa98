/* A program's variables. The host cannot reach them, so only a new build has them as they were. */
#include "playback.h"

#include "replay/declarations.h"

/* NVIDIA's program binary is PTX, which lists them. */
static bool ptx_has_variables(cl_program built)
{
    Arena arena = {0};
    size_t size = 0;
    clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    char *ptx = arena_allocate(&arena, size + 2, 1);
    clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof ptx, &ptx, NULL);
    bool found = ptx_variable_names(ptx, &arena).count > 0;
    arena_release(&arena);
    return found;
}

bool playback_has_variables(const Playback *playback, const Module *module)
{
    enum { BUILD_GLOBAL_VARIABLE_TOTAL_SIZE = 0x1185 }; /* a query of OpenCL 2.0 */
    size_t size = 0;
    if (playback->device->is_nvidia)
        return ptx_has_variables(module->built);
    clGetProgramBuildInfo(module->built, playback->device->id, BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof size, &size, NULL);
    return size > 0 || code_may_have_variables(module->code);
}

Status playback_rewind(Playback *playback, Queue *queue, Error *error)
{
    (void)queue;
    for (Module *module = playback->modules; module; module = module->next) {
        if (module->has_variables && module->was_launched)
            TRY(playback_rebuild(playback, module, error));
        module->was_launched = false;
    }
    return STATUS_OK;
}
