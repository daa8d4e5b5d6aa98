/* Kernels: kernel<<<grid, block, shared bytes>>>(arguments), spelled as the driver's C call. */
#include "private.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static Status enqueue_kernel(Job *job, Queue *queue, Error *error)
{
    TRY_DRIVER(cuLaunchKernel(job->function, job->grid[0], job->grid[1], job->grid[2],
                              job->block[0], job->block[1], job->block[2], job->shared_bytes,
                              queue->stream, job->arguments, NULL),
               error);
    return STATUS_OK;
}

/* ns::weights is _ZN2ns7weightsE to the linker. A name outside any namespace is left as it is. */
static const char *linker_name(const char *name, Arena *arena)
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

/* From the PTX, so that it needs no device. */
static Status check_symbols(Job *job, const KernelCall *call, Error *error)
{
    Strings defined = ptx_symbol_names(job->facts.ptx, &job->arena);
    for (size_t i = 0; i < call->symbol_count; i++)
        if (!strings_contain(&defined, linker_name(call->symbols[i].name, &job->arena)))
            return unknown_name(error, "__constant__ symbol", call->symbols[i].name, defined.items,
                                defined.count);
    return STATUS_OK;
}

/* A texture or a surface is a 64-bit handle to the compiler, so only its use shows it. */
static void mark_textures(const char *ptx, const KernelCall *call, Signature *parameters)
{
    static const char *const USES[] = {"\ttex.", "\ttld4.", "\tsuld.", "\tsust."};
    bool used = false;
    for (size_t i = 0; i < COUNT_OF(USES); i++)
        used |= strstr(ptx, USES[i]) != NULL;
    for (size_t i = 0; used && i < parameters->count && i < call->argument_count; i++) {
        Parameter *parameter = &parameters->items[i];
        if (parameter->kind == TAKES_VALUE && parameter->type.scalar == SCALAR_ULONG &&
            call->arguments[i].kind == ARGUMENT_BUFFER)
            parameter->kind = TAKES_IMAGE;
    }
}

/* __launch_bounds__ is the PTX's .maxntid, so that it too needs no device. */
static Status check_bounds(Job *job, const Launch *launch, Error *error)
{
    const char *head =
        strstr(job->facts.ptx, arena_printf(&job->arena, ".entry %s(", job->facts.entry));
    char *at = head ? memmem(head, strcspn(head, "{"), ".maxntid", strlen(".maxntid")) : NULL;
    if (!at)
        return STATUS_OK;
    uint64_t bound = strtoull(at + strlen(".maxntid"), &at, 10);
    while (*at == ',')
        bound *= strtoull(at + 1, &at, 10);
    if (shape_total(launch->group) > bound)
        return FAIL(error, STATUS_CHECK,
                    "this kernel allows %" PRIu64 " threads a block, not %" PRIu64
                    ", by its __launch_bounds__",
                    bound, shape_total(launch->group));
    return STATUS_OK;
}

static Status set_symbol(Job *job, const Argument *symbol, Error *error)
{
    CUdeviceptr address;
    size_t size;
    TRY_DRIVER(cuModuleGetGlobal(&address, &size, job->program->module,
                                 linker_name(symbol->name, &job->arena)),
               error);
    if (symbol->size > size)
        return FAIL(error, STATUS_USAGE, "the symbol %s has %zu bytes, but its data has %zu",
                    symbol->name, size, symbol->size);
    TRY_DRIVER(cuMemcpyHtoD(address, symbol->bytes, symbol->size), error);
    TRY_CUDA(cudaDeviceSynchronize(), error);
    return STATUS_OK;
}

/* CUDA takes the arguments at every launch, as an array of their addresses. */
static void set_arguments(Job *job, const KernelCall *call, Buffer *const *buffers)
{
    job->arguments = arena_allocate(&job->arena, call->argument_count, sizeof *job->arguments);
    for (size_t i = 0; i < call->argument_count; i++) {
        const Argument *argument = &call->arguments[i];
        job->arguments[i] = argument->kind == ARGUMENT_BUFFER
                                ? &buffers[argument->buffer]->middle
                                : arena_copy(&job->arena, argument->bytes, argument->size);
    }
}

/* CUDA counts blocks, in 32 bits. */
static void set_geometry(Job *job, const Launch *launch)
{
    job->shared_bytes = (unsigned)launch->shared_bytes;
    job->facts.launch = (Launch){.api = API_CUDA, .shared_bytes = job->shared_bytes};
    for (size_t i = 0; i < AXES; i++) {
        job->facts.launch.extent.axis[i] = job->grid[i] = (unsigned)launch->extent.axis[i];
        job->facts.launch.group.axis[i] = job->block[i] = (unsigned)launch->group.axis[i];
    }
}

static Status check_resources(Job *job, const Launch *launch, Error *error)
{
    int registers, stack, shared, threads, most_shared;
    TRY_DRIVER(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, job->function), error);
    TRY_DRIVER(cuFuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, job->function),
               error);
    TRY_DRIVER(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, job->function),
               error);
    TRY_CUDA(cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                    job->device->ordinal),
             error);
    TRY_DRIVER(cuFuncGetAttribute(&stack, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, job->function),
               error);
    job->facts.stack_bytes = (uint64_t)stack;
    job->facts.registers = (uint64_t)registers;
    job->facts.shared_bytes = (uint64_t)shared + launch->shared_bytes;
    if (shape_total(launch->group) > (uint64_t)threads)
        return FAIL(error, STATUS_CHECK, "this kernel allows %d threads a block, not %" PRIu64,
                    threads, shape_total(launch->group));
    if (launch->shared_bytes > INT_MAX || job->facts.shared_bytes > (uint64_t)most_shared)
        return FAIL(error, STATUS_CHECK,
                    "a block needs %" PRIu64 " bytes of shared memory, and the device has %d",
                    job->facts.shared_bytes, most_shared);
    /* More than this must be asked for. The function's other jobs may need more than this one. */
    if (job->facts.shared_bytes > 48 << 10)
        TRY_DRIVER(cuFuncSetAttribute(job->function,
                                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      most_shared - shared),
                   error);
    return STATUS_OK;
}

Status cuda_prepare_kernel(Job *job, const KernelCall *call, Buffer *const *buffers, Error *error)
{
    job->facts = job->program->facts;
    job->facts.notes = (Notes){0};
    notes_append(&job->facts.notes, &job->arena, &job->program->facts.notes);
    job->facts.entry = arena_string(&job->arena, call->kernel);
    set_geometry(job, &call->launch);
    if (job->program->binary.bytes) {
        TRY(binary_bind(job->program->binary, call, &job->arena, &job->facts, error));
    } else if (job->program->kernels.count && !call->checked) {
        Signature parameters;
        TRY(cuda_reflect(job, &parameters, error));
        mark_textures(job->facts.ptx, call, &parameters);
        TRY(parameters_check(&parameters, call, &job->arena, &job->facts, error));
        TRY(check_symbols(job, call, error));
        TRY(check_bounds(job, &call->launch, error));
    }
    if (!buffers)
        return STATUS_OK;
    TRY_DRIVER(cuModuleGetFunction(&job->function, job->program->module, job->facts.entry), error);
    for (size_t i = 0; i < call->symbol_count; i++)
        TRY(set_symbol(job, &call->symbols[i], error));
    TRY(cuda_keep_variables(job->program, error));
    job->facts.has_variables = job->program->variable_count > 0;
    set_arguments(job, call, buffers);
    job->enqueue = enqueue_kernel;
    return check_resources(job, &call->launch, error);
}
