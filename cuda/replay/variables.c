/* A module's variables. The host finds them by name, and keeps what they held when it was loaded.
 */
#include "playback.h"

#include "source/cubin.h"

/* The recording may name some that look like the compiler's own. */
Status playback_keep_variables(const Playback *playback, Module *module, Error *error)
{
    Program *program = &module->program;
    CubinSymbols symbols = {0};
    cubin_read_symbols(module->code->bytes, module->code->size, &program->arena, &symbols);
    for (size_t i = 0; i < playback->recording->allocation_count; i++) {
        const Allocation *allocation = playback->recording->allocations[i];
        if (allocation->symbol && allocation->code &&
            allocation->code->hash == module->code->hash &&
            !strings_contain(&symbols.variables, allocation->symbol))
            strings_add(&symbols.variables, &program->arena, allocation->symbol);
    }
    program->variable_names = symbols.variables;
    return cuda_keep_variables(program, error);
}

Status playback_find_variable(Playback *playback, const Allocation *allocation,
                              CUdeviceptr *address, Error *error)
{
    Module *module;
    size_t size;
    if (!allocation->code)
        return FAIL(error, STATUS_UNAVAILABLE, "the recording lacks the code of the variable %s",
                    allocation->symbol);
    TRY(live_module(&playback->code, allocation->code, &module, error));
    if (cuModuleGetGlobal(address, &size, module->program.module, allocation->symbol) !=
            CUDA_SUCCESS ||
        size < allocation->size)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the recorded code has no variable %s of the recorded size",
                    allocation->symbol);
    return STATUS_OK;
}

Status playback_rewind(Playback *playback, Queue *queue, Error *error)
{
    cuda_select(playback->device);
    playback_free_idle(playback); /* so that the next pass may lie elsewhere on the card */
    for (const Module *module = playback->modules; module; module = module->next)
        for (size_t i = 0; i < module->program.variable_count; i++) {
            const Variable *variable = &module->program.variables[i];
            TRY_DRIVER(cuMemcpyHtoDAsync(variable->address, variable->loaded, variable->size,
                                         queue->stream),
                       error);
        }
    return cuda_wait(queue, error);
}
