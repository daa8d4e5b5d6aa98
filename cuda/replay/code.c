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

Status playback_module(Playback *playback, const Code *code, Module **found, Error *error)
{
    Module *module = playback->module_of[code->index];
    for (Module *other = playback->modules; other && !module; other = other->next)
        if (other->code->hash == code->hash && !other->program.variable_names.count)
            module = other;
    if (!module) {
        module = arena_allocate(&playback->arena, 1, sizeof *module);
        *module = (Module){playback->modules, code, {.device = playback->device}};
        TRY(load_module(playback, module, error));
        playback->modules = module;
        TRY(playback_keep_variables(playback, module, error));
    }
    *found = playback->module_of[code->index] = module;
    return STATUS_OK;
}

Status playback_kernel(Playback *playback, const RecordedCall *call, LiveKernel **found,
                       Error *error)
{
    const Code *code = call->code ? call->code : call->kernel->code;
    Module *module;
    if (!code)
        return FAIL(error, STATUS_UNAVAILABLE, "the recording lacks the code of %s",
                    call->kernel->name);
    TRY(playback_module(playback, code, &module, error));
    LiveKernel **first = &playback->kernels[call->kernel->index];
    for (*found = *first; *found; *found = (*found)->next_build)
        if ((*found)->module == module)
            return STATUS_OK;
    LiveKernel kernel = {.next_build = *first, .module = module};
    cuda_select(playback->device);
    TRY_DRIVER(cuModuleGetFunction(&kernel.handle, module->program.module, call->kernel->name),
               error);
    *found = *first = arena_copy(&playback->arena, &kernel, sizeof kernel);
    return STATUS_OK;
}

void playback_close_code(Playback *playback)
{
    for (Module *module = playback->modules; module; module = module->next) {
        cuModuleUnload(module->program.module);
        arena_release(&module->program.arena);
    }
}
