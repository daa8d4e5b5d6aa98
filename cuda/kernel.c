/* Kernels: kernel<<<grid, block, shared bytes>>>(arguments), spelled as the driver's C call. */
#include "private.h"

#include "source/reflection.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static Status enqueue_kernel(Job *job, Queue *queue, Error *error)
{
    const unsigned *grid = job->grid, *block = job->block;
    for (const Pointer *at = job->pointers; at && at < job->pointers + job->pointer_count; at++)
        memcpy(at->at, &(uint64_t){(uintptr_t)at->buffer->middle + at->offset}, sizeof(uint64_t));
    if (!job->attributes.is_cooperative && !job->attributes.cluster[0]) {
        CUresult code =
            cuLaunchKernel(job->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                           job->shared_bytes, queue->stream, job->arguments, NULL);
        if (code != CUDA_ERROR_INVALID_CLUSTER_SIZE) /* which the code itself may have fixed */
            return cuda_driver_status(code, "cuLaunchKernel", error);
    }
    CUlaunchConfig config = {grid[0],  grid[1],  grid[2],           block[0],
                             block[1], block[2], job->shared_bytes, .hStream = queue->stream};
    return cuda_launch(job->function, config, &job->attributes, job->arguments, error);
}

/* From the PTX, so that it needs no device. */
static Status check_symbols(Job *job, const KernelCall *call, Error *error)
{
    Strings defined = ptx_symbol_names(job->facts.ptx, &job->arena);
    for (size_t i = 0; i < call->symbol_count; i++)
        if (!strings_contain(&defined, cuda_linker_name(call->symbols[i].name, &job->arena)))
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
    Buffer *variable = NULL;
    TRY(cuda_find_variable(job->program, symbol->name, symbol->size, &variable, error));
    CUdeviceptr address = (uintptr_t)variable->middle;
    cuda_destroy(variable);
    TRY_DRIVER(cuMemcpyHtoD(address, symbol->bytes, symbol->size), error);
    TRY_CUDA(cudaDeviceSynchronize(), error);
    return STATUS_OK;
}

static Status set_link(Job *job, char *value, Link link, Buffer *const *buffers, Error *error)
{
    uint64_t handle;
    if (!link.view) {
        *ARENA_PUSH(&job->arena, job->pointers, job->pointer_count) =
            (Pointer){value + link.at, buffers[link.buffer], link.offset};
        return STATUS_OK;
    }
    TRY(cuda_open_view(buffers[link.buffer], link.view, &handle, error));
    memcpy(value + link.at, &handle, sizeof handle);
    return STATUS_OK;
}

/* CUDA takes the arguments at every launch, as an array of their addresses. A pointer, a texture
 * and a surface are values like any other. */
static Status set_arguments(Job *job, const KernelCall *call, Buffer *const *buffers, Error *error)
{
    job->arguments = arena_allocate(&job->arena, call->argument_count, sizeof *job->arguments);
    for (size_t i = 0; i < call->argument_count; i++) {
        const Argument *given = &call->arguments[i];
        bool is_link = given->kind == ARGUMENT_BUFFER || given->kind == ARGUMENT_VIEW;
        char *value = job->arguments[i] = is_link
                                              ? arena_allocate(&job->arena, 1, sizeof(uint64_t))
                                              : arena_copy(&job->arena, given->bytes, given->size);
        Link own = {0, given->view ? given->view->buffer : given->buffer, given->offset,
                    given->view};
        for (size_t j = 0; j < (is_link ? 1 : given->link_count); j++)
            TRY(set_link(job, value, is_link ? own : given->links[j], buffers, error));
    }
    return STATUS_OK;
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
        if (job->facts.ptx)
            TRY(check_bounds(job, &call->launch, error));
    } else if (job->program->kernels.count && !call->checked) {
        Signature parameters;
        TRY(reflection_read(&job->program->kernels, &job->arena, &job->facts, &parameters, error));
        mark_textures(job->facts.ptx, call, &parameters);
        TRY(parameters_check(&parameters, call, &job->arena, &job->facts, error));
        TRY(check_symbols(job, call, error));
        TRY(check_bounds(job, &call->launch, error));
    }
    if (!buffers)
        return STATUS_OK;
    TRY_DRIVER(cuModuleGetFunction(&job->function, job->program->module, job->facts.entry), error);
    for (size_t i = 0; i < call->symbol_count; i++)
        if (!call->symbols[i].is_bound)
            TRY(set_symbol(job, &call->symbols[i], error));
    TRY(cuda_keep_variables(job->program, error));
    job->facts.has_variables = job->program->variable_count > 0;
    TRY(set_arguments(job, call, buffers, error));
    job->attributes = call->attributes;
    TRY(cuda_raise_limits(&job->attributes, error));
    job->enqueue = enqueue_kernel;
    return check_resources(job, &call->launch, error);
}
