/* Calls whose data is not recorded: graphs, arrays, memory of other APIs, and any that we do not
 * know. The log notes each that could hide a result, so that silence is never agreement. */
#include "capture.h"

/* The detail of each of these two is the feature that the call uses. */
static void launched_other(Call *call)
{
    write_other(call, WORK_KERNEL);
    capture_feature(call->watched->detail);
}

static void copied_array(Call *call)
{
    write_other(call, WORK_TRANSFER);
    capture_feature(call->watched->detail);
}

static void not_followed(Call *call)
{
    write_other(call, WORK_TRANSFER);
    capture_unfollowed(call->data->functionName);
}

/* Memory from these is later taken to be the device's, which the host cannot read by itself. */
static void made_memory(Call *call)
{
    const cuMemCreate_params *given = call->parameters;
    if (given->prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        not_followed(call);
}

static void made_pool(Call *call)
{
    const cuMemPoolCreate_params *given = call->parameters;
    if (given->poolProps->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        given->poolProps->allocType != CU_MEM_ALLOCATION_TYPE_PINNED)
        not_followed(call);
}

static void got_device_pointer(Call *call)
{
    const cuMemHostGetDevicePointer_v2_params *given = call->parameters;
    if (*given->pdptr != (uintptr_t)given->p)
        not_followed(call);
}

const Watched OPAQUE_CALLS[] = {
    {"cuGraphLaunch", EVENT_OTHER, launched_other, STREAM_IN(cuGraphLaunch_params),
     .detail = FEATURE_GRAPHS},
    {"cuLaunch?(Grid|GridAsync)", EVENT_OTHER, launched_other, .detail = FEATURE_UNSEEN_ARGUMENTS},
    {"cuMemcpyHtoA_v2", EVENT_OTHER, copied_array, DEFAULT_STREAM, .detail = FEATURE_IMAGES},
    {"cuMemcpyHtoAAsync_v2", EVENT_OTHER, copied_array, STREAM_IN(cuMemcpyHtoAAsync_v2_params),
     .detail = FEATURE_IMAGES},
    {"cuMemcpy[DA]toA_v2", EVENT_OTHER, copied_array, .detail = FEATURE_IMAGES},
    {"cuMemcpyAtoH_v2", EVENT_OTHER, copied_array, DEFAULT_STREAM, .detail = FEATURE_IMAGE_OUTPUTS},
    {"cuMemcpyAtoHAsync_v2", EVENT_OTHER, copied_array, STREAM_IN(cuMemcpyAtoHAsync_v2_params),
     .detail = FEATURE_IMAGE_OUTPUTS},
    {"cuMemcpyAtoD_v2", EVENT_OTHER, copied_array, .detail = FEATURE_IMAGE_OUTPUTS},
    {"cuMemCreate", EVENT_OTHER, .leave = made_memory},
    {"cuMemPoolCreate", EVENT_OTHER, .leave = made_pool},
    {"cuMemHostGetDevicePointer_v2", EVENT_OTHER, .leave = got_device_pointer},
    {0}};

// clang-format off
static const char *const HARMLESS[] = {
    /* These would match below, though they run work or give memory that others can reach. */
    "!cuGraphics*", "!cuGraphLaunch*", "!cuLibraryGetManaged", "!cuMemGet*MemPool", "!cuMemPool*port*",
    "!cuStreamWrite*", "!cuStreamBatch*", "!cuStreamWaitValue*", "!cuSurfRefSet*",
    /* Queries. */
    "cu*Get*", "cuOccupancy*", "cuPointer*",
    /* Setting up, and ordering work. */
    "cuInit", "cuDev*", "cuCtx*", "cuGreenCtx*", "cuStream*", "cuEvent*", "cuThread*", "cuIpcOpenEvent*",
    "cuUserObject*", "cuProfiler*", "cuLogs*", "cuCoredump*", "cuFlushGPUDirect*",
    /* Code, and the building of graphs, which matter once they are launched. */
    "cuModule*", "cuLibrary*", "cuLink*", "cuFunc*", "cuKernel*", "cuParam*", "cuGraph*",
    /* Describing and placing memory, which leaves its contents alone. */
    "cuArray*", "cuMipmappedArray*", "cuTex*", "cuSurf*", "cuTensorMap*", "cuMemPool*", "cuMemAddress*",
    "cuMemAdvise*", "cuMemPrefetch*", "cuMemRelease", "cuMemRetain*", "cuMemSet[A-Z]*",
    NULL};
// clang-format on

const Watched *find_unfollowed(const char *name)
{
    static const Watched UNKNOWN = {"", EVENT_OTHER, .leave = not_followed};
    return name_matches(name, HARMLESS) ? NULL : &UNKNOWN;
}
