/* Programs: a user's file, which source/cuda_compiler.c compiles, or code that is compiled already.
 */
#include "private.h"

#include "source/cuda_compiler.h"

#include <stdlib.h>
#include <string.h>

static const char *rounding_under(const char *flags)
{
    if (strstr(flags, "use_fast_math"))
        return "fast";
    bool approximate = strstr(flags, "prec-div=false") || strstr(flags, "prec-sqrt=false");
    return approximate ? "approximate" : "ieee";
}

static Status compile(Program *program, const Source *source, const void **code, Error *error)
{
    int architecture = program->device ? program->device->architecture : 0;
    Compiled compiled;
    TRY(cuda_compile(source, architecture, &program->arena, &compiled, error));
    JobFacts *facts = &program->facts;
    Strings shown = cuda_flags(source, architecture, &program->arena);
    *code = compiled.binary;
    if (source->is_rebuilt)
        program->binary = (Binary){compiled.binary, compiled.binary_size};
    facts->flags = strings_join(&shown, " ", &program->arena);
    facts->ptx = compiled.ptx;
    facts->cubin = compiled.binary;
    facts->cubin_size = compiled.binary_size;
    facts->notes = compiled.notes;
    facts->cached = compiled.was_cached;
    facts->files_hash = compiled.files_hash;
    facts->rounding = rounding_under(facts->flags);
    return STATUS_OK;
}

Status cuda_build(Device *device, const Source *source, Program **made, Error *error)
{
    Program *program = *made = reallocate(NULL, 1, sizeof *program);
    *program = (Program){.device = device};
    const void *code = source->code;
    for (size_t i = 0; i < source->kernels.count; i++)
        strings_add(&program->kernels, &program->arena, source->kernels.items[i]);
    if (source->path && path_is_binary(source->path)) {
        TRY(binary_read(source, &program->arena, &program->binary, &program->facts, error));
        code = program->binary.bytes;
        program->variable_names =
            binary_variables(program->binary, source->path, &program->arena, &program->facts);
    } else if (source->path) {
        TRY(compile(program, source, &code, error));
        program->variable_names = ptx_variable_names(program->facts.ptx, &program->arena);
    }
    if (!code)
        return FAIL(error, STATUS_UNAVAILABLE, "the program was built without nvcc; run make");
    if (!device || !device->started)
        return STATUS_OK;
    cuda_select(program->device);
    TRY_DRIVER(cuModuleLoadDataEx(&program->module, code, 0, NULL, NULL), error);
    return STATUS_OK;
}

void cuda_release_program(Program *program)
{
    if (program->module) {
        cuda_select(program->device);
        cuModuleUnload(program->module);
    }
    arena_release(&program->arena);
    free(program);
}
