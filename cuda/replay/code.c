/* Modules and their kernels. A library has hundreds of modules, so each is loaded at its first use.
 */
#include "playback.h"

static Status load_module(Playback *playback, Module *module, Error *error)
{
    CUmodule *loaded = &module->program.module;
    cuda_select(playback->device);
    watch_compiling(true);
    CUresult code = cuModuleLoadDataEx(loaded, module->code->bytes, 0, NULL, NULL);
    if (code == CUDA_ERROR_OUT_OF_MEMORY) {
        playback_free_idle(playback);
        code = cuModuleLoadDataEx(loaded, module->code->bytes, 0, NULL, NULL);
    }
    watch_compiling(false);
    if (code == CUDA_ERROR_NO_BINARY_FOR_GPU || code == CUDA_ERROR_INVALID_SOURCE)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the recorded machine code is for %s, and this GPU (sm_%d) cannot run it; "
                    "record the program on this GPU",
                    *playback->recording->device ? playback->recording->device : "another GPU",
                    playback->device->architecture);
    if (code == CUDA_ERROR_INVALID_IMAGE)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this driver does not take the recorded machine code; it may be older than the "
                    "program's toolkit");
    return cuda_driver_status(code, "cuModuleLoadDataEx", error);
}

Status playback_load(Playback *playback, const Code *code, Module **made, bool *has_variables,
                     Error *error)
{
    Module *module = *made = arena_allocate(&playback->arena, 1, sizeof *module);
    *module = (Module){playback->modules, code, {.device = playback->device}};
    TRY(load_module(playback, module, error));
    playback->modules = module;
    TRY(playback_keep_variables(playback, module, error));
    *has_variables = module->program.variable_names.count > 0;
    return STATUS_OK;
}

Status playback_find(Playback *playback, Module *module, const char *name, LiveKernel **made,
                     Error *error)
{
    *made = arena_allocate(&playback->arena, 1, sizeof **made);
    cuda_select(playback->device);
    TRY_DRIVER(cuModuleGetFunction(&(*made)->handle, module->program.module, name), error);
    return STATUS_OK;
}

void playback_close_code(Playback *playback)
{
    live_code_release(&playback->code);
    for (Module *module = playback->modules; module; module = module->next) {
        cuModuleUnload(module->program.module);
        arena_release(&module->program.arena);
    }
}
