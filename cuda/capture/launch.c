/* Launches. CUDA passes the arguments with the launch, as bytes with no types, so a pointer is
 * known only by where it points, and a texture only by its number. */
#include "capture.h"

#include <string.h>

enum { PLAIN, COOPERATIVE, CONFIGURED }; /* the details */

/* The second way to pass arguments, already laid out. It may leave out the padding at their end. */
static bool unpack(void **extra, char *arguments, size_t length)
{
    const char *packed = NULL;
    const size_t *size = NULL;
    for (void **at = extra; at && (uintptr_t)*at != CU_LAUNCH_PARAM_END_AS_INT; at += 2)
        if ((uintptr_t)*at == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            packed = at[1];
        else if ((uintptr_t)*at == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = at[1];
    if (packed && size)
        memcpy(arguments, packed, *size < length ? *size : length);
    return packed && size;
}

static bool read_arguments(Text *arguments, const KnownKernel *kernel, void **pointers,
                           void **extra)
{
    static const char ZEROS[256];
    arguments->length = 0;
    while (arguments->length <= kernel->argument_bytes)
        text_append(arguments, ZEROS, sizeof ZEROS);
    if (!pointers)
        return !kernel->parameter_count || unpack(extra, arguments->bytes, kernel->argument_bytes);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (!pointers[i])
            return false;
        memcpy(arguments->bytes + kernel->parameters[i].offset, pointers[i],
               kernel->parameters[i].size);
    }
    return true;
}

void read_request(Request *request, const KnownKernel *kernel,
                  const CUDA_KERNEL_NODE_PARAMS_v1 *given)
{
    request->call = (CallRecord){.extent = {given->gridDimX, given->gridDimY, given->gridDimZ},
                                 .group = {given->blockDimX, given->blockDimY, given->blockDimZ},
                                 .shared_bytes = given->sharedMemBytes,
                                 .attributes = request->call.attributes};
    request->has_arguments =
        kernel->parameters_known &&
        read_arguments(&request->arguments, kernel, given->kernelParams, given->extra);
}

void read_attribute(Request *request, const CUlaunchAttribute *attribute)
{
    LaunchAttributes *attributes = &request->call.attributes;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        attributes->is_cooperative = attribute->value.cooperative != 0;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        attributes->cluster[0] = attribute->value.clusterDim.x;
        attributes->cluster[1] = attribute->value.clusterDim.y;
        attributes->cluster[2] = attribute->value.clusterDim.z;
    }
    /* These events are set before the kernel ends, so they tell nothing about its results. */
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
        set_event(attribute->value.programmaticEvent.event, 0);
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
        set_event(attribute->value.launchCompletionEvent.event, 0);
}

/* A pointer may also lie just past the end of its allocation. */
static Location find_pointer(uint64_t address)
{
    Region region = find_region(address);
    if (!region.allocation.number)
        region = find_region(address - 1);
    return place_in(region.allocation.number ? region : find_memory(address), address);
}

static void add_word(CapturedLaunch *launch, uint64_t word)
{
    Location place = word ? find_pointer(word) : (Location){0};
    KnownView view = place.allocation.number ? (KnownView){0} : find_view(word);
    if (place.allocation.number) {
        launch_pointer(launch, place, place.allocation.size - place.offset);
        reach_pieces(launch, place.allocation);
    } else if (view.number) {
        launch_view(launch, view.number, view.allocation);
    } else {
        launch_value(launch, &word, sizeof word);
        if (is_pageable(word))
            capture_unfollowed("pointers to pageable host memory in kernels");
    }
}

static void describe_launch(Call *call, const Request *request)
{
    CapturedLaunch *launch = &call->launch;
    launch->call = request->call;
    add_limits(&launch->call.attributes, call->data->context);
    if (!request->has_arguments)
        launch_uses(launch, FEATURE_UNSEEN_ARGUMENTS);
    for (size_t i = 0; request->has_arguments && i < call->kernel->parameter_count; i++) {
        const char *bytes = request->arguments.bytes + call->kernel->parameters[i].offset;
        size_t size = call->kernel->parameters[i].size;
        uint64_t word;
        if (size == sizeof word) {
            memcpy(&word, bytes, sizeof word);
            add_word(launch, word);
            continue;
        }
        launch_value(launch, bytes, size);
        if (size > sizeof word) {
            reach_pointers(launch, bytes, size);
            reach_views(launch, bytes, size);
        }
    }
    launch_before(launch, &call->capture);
}

static void finish_launch(Call *call)
{
    CapturedLaunch *launch = &call->launch;
    const KnownKernel *kernel = call->kernel;
    launch->kernel = kernel->captured;
    launch->call.code = kernel->code;
    if (!launch->call.attributes.cluster[0])
        memcpy(launch->call.attributes.cluster, kernel->cluster, sizeof kernel->cluster);
    for (size_t i = 0; i < kernel->variable_count; i++)
        launch_reaches(launch, kernel->variables[i]);
    call->written = launch_after(launch, &call->capture, CUDA_SUCCESS);
    launch_release(launch);
}

void write_launch(Call *call, const KnownKernel *kernel, const Request *request)
{
    call->kernel = kernel;
    describe_launch(call, request);
    capture_end(&call->capture);
    finish_launch(call);
}

/* A cooperative launch has a plain one's parameters, but for the last. */
static CUDA_KERNEL_NODE_PARAMS_v1 parameters_of(const Call *call)
{
    if (call->watched->detail == CONFIGURED) {
        const cuLaunchKernelEx_params *given = call->parameters;
        CUlaunchConfig in = given->config ? *given->config : (CUlaunchConfig){0};
        return (CUDA_KERNEL_NODE_PARAMS_v1){
            given->f,     in.gridDimX,  in.gridDimY,       in.gridDimZ,         in.blockDimX,
            in.blockDimY, in.blockDimZ, in.sharedMemBytes, given->kernelParams, given->extra};
    }
    const cuLaunchKernel_params *in = call->parameters;
    return (CUDA_KERNEL_NODE_PARAMS_v1){in->f,
                                        in->gridDimX,
                                        in->gridDimY,
                                        in->gridDimZ,
                                        in->blockDimX,
                                        in->blockDimY,
                                        in->blockDimZ,
                                        in->sharedMemBytes,
                                        in->kernelParams,
                                        call->watched->detail == PLAIN ? in->extra : NULL};
}

static void launching(Call *call)
{
    CUDA_KERNEL_NODE_PARAMS_v1 given = parameters_of(call);
    if (!given.func)
        return;
    Request request = {.call.attributes.is_cooperative = call->watched->detail == COOPERATIVE};
    const CUlaunchConfig *config = call->watched->detail == CONFIGURED
                                       ? ((const cuLaunchKernelEx_params *)call->parameters)->config
                                       : NULL;
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        read_attribute(&request, &config->attrs[i]);
    call->kernel = find_kernel(call, given.func, false);
    read_request(&request, call->kernel, &given);
    describe_launch(call, &request);
    text_release(&request.arguments);
}

static void launched(Call *call)
{
    if (!call->kernel->captured)
        call->kernel = find_kernel(call, parameters_of(call).func, true);
    finish_launch(call);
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
