/* Calls that are not recorded: memory of other APIs and processes, and any that we do not know. The
 * log names each that could hide a result, so that silence is never agreement. */
#include "capture.h"

void write_unfollowed(Call *call, const char *name)
{
    Capture other = call->capture;
    other.record.kind = EVENT_OTHER;
    capture_after(&other, call->written);
    call->written = capture_write(&other, 0);
    capture_unfollowed(name);
}

static void not_followed(Call *call)
{
    write_unfollowed(call, call->data->functionName);
}

/* Memory from these is later taken to be the device's, which the host cannot read by itself. */
static void made_memory(Call *call)
{
    const cuMemCreate_params *given = call->parameters;
    forget_mapping(*given->handle);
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

const Watched OPAQUE_CALLS[] = {{"cuMemCreate", EVENT_OTHER, .leave = made_memory},
                                {"cuMemPoolCreate", EVENT_OTHER, .leave = made_pool},
                                {0}};

// clang-format off
static const char *const HARMLESS[] = {
    /* These would match below, though they run work or give memory that others can reach. */
    "!cuGraphics*", "!cuGraphLaunch*", "!cuLibraryGetManaged", "!cuMemGet*MemPool", "!cuMemPool*port*",
    "!cuStreamWrite*", "!cuStreamBatch*", "!cuStreamWaitValue*", "!cuSurfRefSet*",
    "!cuTexRefSetA@(rray|ddress?(2D)?(_v*))", "!cuTexRefSetMipmappedArray", "!cuIpcGetMemHandle",
    "!cuMemGetHandle*", "!cu*Ctx@(Record|Wait)Event", "!cuGraphExec!(Get*|Host*)",
    /* Queries. */
    "cu*Get*", "cuOccupancy*", "cuPointer*",
    /* Setting up, and ordering work. */
    "cuInit", "cuDev*", "cuCtx*", "cuGreenCtx*", "cuStream*", "cuEvent*", "cuThread*", "cuIpcOpenEvent*",
    "cuUserObject*", "cuProfiler*", "cuLogs*", "cuCoredump*", "cuFlushGPUDirect*",
    /* Code, and the building of graphs, which are read when they are instantiated. */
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
