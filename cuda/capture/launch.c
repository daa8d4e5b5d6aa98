/* Launches. CUDA passes the arguments with the launch, as bytes with no types, so a pointer is
 * known only by where it points. */
#include "capture.h"

#include <string.h>

typedef struct {
    CUfunction kernel;
    CUlaunchConfig config;
    void **pointers, **extra; /* the two ways to pass arguments */
} Request;

enum { PLAIN, COOPERATIVE, CONFIGURED }; /* the details */

static Request request_of(const Call *call)
{
    if (call->watched->detail == CONFIGURED) {
        const cuLaunchKernelEx_params *given = call->parameters;
        return (Request){given->f, given->config ? *given->config : (CUlaunchConfig){0},
                         given->kernelParams, given->extra};
    }
    /* A cooperative launch has the same parameters, but for the last. */
    const cuLaunchKernel_params *given = call->parameters;
    return (Request){given->f,
                     {given->gridDimX, given->gridDimY, given->gridDimZ, given->blockDimX,
                      given->blockDimY, given->blockDimZ, .sharedMemBytes = given->sharedMemBytes},
                     given->kernelParams,
                     call->watched->detail == PLAIN ? given->extra : NULL};
}

/* NULL if it was not passed. */
static const void *argument_bytes(const Request *request, size_t index, DriverParameter parameter)
{
    if (request->pointers)
        return request->pointers[index];
    const char *packed = NULL;
    const size_t *size = NULL;
    for (void **at = request->extra; at && (uintptr_t)*at != CU_LAUNCH_PARAM_END_AS_INT; at += 2)
        if ((uintptr_t)*at == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            packed = at[1];
        else if ((uintptr_t)*at == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = at[1];
    return packed && size && parameter.offset + parameter.size <= *size ? packed + parameter.offset
                                                                        : NULL;
}

static void add_argument(CapturedLaunch *launch, const char *bytes, size_t size)
{
    uint64_t word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        Location place = size == sizeof word ? find_pointer(word) : find_memory(word, false);
        if (place.allocation.number && size == sizeof word) {
            launch_pointer(launch, place, place.allocation.size - place.offset);
            return;
        }
        if (place.allocation.number) {
            launch_reaches(launch, place.allocation);
            launch_uses(launch, FEATURE_POINTERS_IN_STRUCTS);
        } else if (is_texture(word)) {
            launch_uses(launch, FEATURE_IMAGES);
        } else if (size == sizeof word && is_pageable(word)) {
            capture_unfollowed("pointers to pageable host memory in kernels");
        }
    }
    launch_value(launch, bytes, size);
}

static void describe_kernel(CapturedLaunch *launch, const KnownKernel *kernel,
                            const Request *request)
{
    launch->kernel = kernel->captured;
    bool seen = kernel->parameters_known;
    for (size_t i = 0; seen && i < kernel->parameter_count; i++)
        seen = argument_bytes(request, i, kernel->parameters[i]) != NULL;
    if (!seen)
        launch_uses(launch, FEATURE_UNSEEN_ARGUMENTS);
    for (size_t i = 0; seen && i < kernel->parameter_count; i++)
        add_argument(launch, argument_bytes(request, i, kernel->parameters[i]),
                     kernel->parameters[i].size);
    for (size_t i = 0; i < kernel->variable_count; i++)
        launch_reaches(launch, kernel->variables[i]);
}

static void describe_geometry(CapturedLaunch *launch, const CUlaunchConfig *config)
{
    launch->call = (CallRecord){.extent = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                .group = {config->blockDimX, config->blockDimY, config->blockDimZ},
                                .shared_bytes = config->sharedMemBytes};
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttribute *at = &config->attrs[i];
        if ((at->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && at->value.cooperative) ||
            at->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            launch_uses(launch, FEATURE_COOPERATIVE);
    }
}

static void launching(Call *call)
{
    Request request = request_of(call);
    CapturedLaunch *launch = &call->launch;
    if (!request.kernel)
        return;
    describe_geometry(launch, &request.config);
    if (call->watched->detail == COOPERATIVE)
        launch_uses(launch, FEATURE_COOPERATIVE);
    describe_kernel(launch, find_kernel(call, request.kernel, false), &request);
    launch_before(launch, &call->capture);
}

/* CUDA loads a module as late as its first launch, and only then shows its code. */
static void launched(Call *call)
{
    if (!call->launch.kernel || call->loaded)
        call->launch.kernel = find_kernel(call, request_of(call).kernel, true)->captured;
    launch_after(&call->launch, &call->capture, CUDA_SUCCESS);
    launch_release(&call->launch);
}

static void refused(Call *call)
{
    launch_after(&call->launch, &call->capture, (int)call->code);
    launch_release(&call->launch);
}

const Watched LAUNCH_CALLS[] = {
    {"cuLaunchKernel", EVENT_LAUNCH, launched, STREAM_IN(cuLaunchKernel_params), PLAIN, launching,
     refused},
    {"cuLaunchCooperativeKernel", EVENT_LAUNCH, launched,
     STREAM_IN(cuLaunchCooperativeKernel_params), COOPERATIVE, launching, refused},
    {"cuLaunchKernelEx", EVENT_LAUNCH, launched, STREAM_IN_CONFIG, CONFIGURED, launching, refused},
    {0}};
