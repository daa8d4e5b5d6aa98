/* Kernels: arguments set one by one, then a global and a local size. */
#include "private.h"

#include "source/span.h"

#include <inttypes.h>
#include <string.h>

/* OpenCL takes the arguments once, and the kernel object keeps them. */
static Status set_arguments(Job *job, Error *error)
{
    job->moves = job->device->moves;
    for (cl_uint i = 0; i < job->argument_count; i++) {
        const Argument *argument = &job->arguments[i];
        cl_int code = argument->kind == ARGUMENT_BUFFER
                          ? clSetKernelArg(job->kernel, i, sizeof(cl_mem),
                                           job->passed[i] ? &job->passed[i]->middle : NULL)
                          : clSetKernelArg(job->kernel, i, argument->size, argument->bytes);
        TRY(error_within(opencl_status(code, "clSetKernelArg", error), error,
                         "argument %u of %s: ", i + 1, job->facts.entry));
    }
    return STATUS_OK;
}

static Status enqueue_kernel(Job *job, Queue *queue, Error *error)
{
    TRY_OPENCL(clEnqueueNDRangeKernel(queue->commands, job->kernel, job->dimensions, NULL,
                                      job->global, job->facts.launch.group_auto ? NULL : job->local,
                                      0, NULL, opencl_event_for(job, queue)),
               error);
    return STATUS_OK;
}

static Status create_kernel(Job *job, Error *error)
{
    cl_int code;
    job->built = job->program->built;
    job->kernel = clCreateKernel(job->built, job->facts.entry, &code);
    if (code != CL_INVALID_KERNEL_NAME)
        return opencl_status(code, "clCreateKernel", error);
    char names[4096] = "";
    clGetProgramInfo(job->built, CL_PROGRAM_KERNEL_NAMES, sizeof names - 1, names, NULL);
    Strings known = words_of(names, ";", &job->arena);
    return error_within(unknown_name(error, "kernel", job->facts.entry, known.items, known.count),
                        error,
                        "%s: ", job->program->path ? job->program->path : "twinbench's own code");
}

Status opencl_update_kernel(Job *job, Error *error)
{
    if (job->built == job->program->built)
        return job->moves == job->device->moves ? STATUS_OK : set_arguments(job, error);
    opencl_release_kernel(job);
    job->was_enqueued = false;
    TRY(create_kernel(job, error));
    return set_arguments(job, error);
}

static void keep_arguments(Job *job, const KernelCall *call, Buffer *const *buffers)
{
    size_t count = job->argument_count = call->argument_count;
    job->arguments = arena_allocate(&job->arena, count, sizeof *job->arguments);
    job->passed = arena_allocate(&job->arena, count, sizeof *job->passed);
    for (size_t i = 0; i < count; i++) {
        const Argument *given = &call->arguments[i];
        job->arguments[i] = (Argument){given->kind, .size = given->size};
        if (given->kind == ARGUMENT_VALUE)
            job->arguments[i].bytes = arena_copy(&job->arena, given->bytes, given->size);
        else if (given->kind == ARGUMENT_BUFFER && buffers)
            job->passed[i] = buffers[given->buffer];
    }
}

/* OpenCL counts work-items, in size_t. */
static void set_geometry(Job *job, const Launch *launch)
{
    job->dimensions = (cl_uint)launch_rank(launch);
    job->facts.launch = (Launch){
        .api = API_OPENCL, .group_auto = launch->group_auto, .dimensions = (int)job->dimensions};
    for (cl_uint i = 0; i < AXES; i++) {
        job->facts.launch.extent.axis[i] = job->global[i] = launch->extent.axis[i];
        job->facts.launch.group.axis[i] = job->local[i] = launch->group.axis[i];
    }
}

/* CL_KERNEL_WORK_GROUP_SIZE is not checked: NVIDIA reports 256 for kernels that run with 1024. */
static Status check_resources(Job *job, const KernelCall *call, Error *error)
{
    cl_device_id id = job->device->id;
    cl_ulong needed = 0, most = opencl_device_number(id, CL_DEVICE_LOCAL_MEM_SIZE), dynamic = 0;
    size_t required[AXES] = {0};
    TRY_OPENCL(clGetKernelWorkGroupInfo(job->kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof needed,
                                        &needed, NULL),
               error);
    TRY_OPENCL(clGetKernelWorkGroupInfo(job->kernel, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof required, required, NULL),
               error);
    if (required[0] &&
        (call->launch.group_auto || memcmp(required, job->local, sizeof required) != 0))
        return FAIL(error, STATUS_CHECK, "this kernel requires local = %zu,%zu,%zu", required[0],
                    required[1], required[2]);
    /* Not every driver counts the __local arguments. */
    for (size_t i = 0; i < call->argument_count; i++)
        dynamic += call->arguments[i].kind == ARGUMENT_LOCAL ? call->arguments[i].size : 0;
    if (dynamic > most || needed > most)
        return FAIL(error, STATUS_CHECK,
                    "a group needs %" PRIu64 " bytes of local memory, and the device has %" PRIu64,
                    needed > dynamic ? needed : dynamic, most);
    return STATUS_OK;
}

Status opencl_prepare_kernel(Job *job, const KernelCall *call, Buffer *const *buffers, Error *error)
{
    job->facts = job->program->facts;
    job->facts.notes = (Notes){0};
    notes_append(&job->facts.notes, &job->arena, &job->program->facts.notes);
    job->facts.entry = arena_string(&job->arena, call->kernel);
    set_geometry(job, &call->launch);
    TRY(create_kernel(job, error));
    if (job->program->path && !call->checked) {
        Signature parameters;
        TRY(opencl_reflect(job, &parameters, error));
        TRY(parameters_check(&parameters, call, &job->arena, &job->facts, error));
    }
    keep_arguments(job, call, buffers);
    TRY(set_arguments(job, error));
    job->enqueue = enqueue_kernel;
    return check_resources(job, call, error);
}

void opencl_release_kernel(Job *job)
{
    if (job->kernel)
        clReleaseKernel(job->kernel);
}
