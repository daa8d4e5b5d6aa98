/* A libcuda.so.1 that runs calls_cuda.c on the host, with the part of CUPTI that the capture
 * library uses. It follows the headers, so it tests our logic, and proves nothing about the real
 * driver. */
#include <cupti.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_CUBIN = 1 << 20, MOST_RECORDS = 64, KERNEL_NS = 1000, LARGEST_BLOCK = 1024 };

/* The driver's handles. Each kernel has both kinds. */
struct CUfunc_st {
    const char *name;
    bool is_kernel;
    size_t sizes[2];
};
static struct CUfunc_st handles[] = {
    {"add", false, {8, 4}}, {"add", true, {8, 4}}, {"add_indirectly", false, {16}}};
static char the_context, the_module, the_stream, cubin[LARGEST_CUBIN];
static size_t cubin_size;
static bool module_loaded, capturing, spoiled;
static int bias;

/* The one launch that a capture keeps, which is the graph's only node. */
static struct {
    CUDA_KERNEL_NODE_PARAMS kernel;
    char bytes[2][16];
    void *pointers[2];
} node = {.pointers = {node.bytes[0], node.bytes[1]}};
enum { NODE_ID = 77 };

static CUpti_CallbackFunc subscribed;
static bool enabled[CUPTI_DRIVER_TRACE_CBID_SIZE];
static void *freed; /* which the next allocation gets, as it is */
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static CUpti_ActivityKernel9 records[MOST_RECORDS];
static size_t record_count;
static uint32_t correlation;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters,
// performance-no-int-to-ptr)
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *user)
{
    if (getenv("SIMULATED_PROFILER"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscribed = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (id >= CUPTI_DRIVER_TRACE_CBID_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    enabled[id] |= domain == CUPTI_CB_DOMAIN_DRIVER_API;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    return_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return CUPTI_SUCCESS;
}

/* A clock that stands still, far from the host's. */
CUptiResult cuptiGetTimestamp(uint64_t *stamp)
{
    *stamp = (uint64_t)1 << 60;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    uint8_t *buffer;
    size_t size, most, used = record_count * sizeof *records;
    request_buffer(&buffer, &size, &most);
    memcpy(buffer, records, used);
    record_count = 0;
    return_buffer(NULL, 0, buffer, size, used);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof *records : buffer;
    *record = (void *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode handle, uint64_t *id)
{
    *id = handle == (void *)node.bytes ? NODE_ID : 1;
    return CUPTI_SUCCESS;
}

static void tell(CUpti_CallbackId id, CUpti_CallbackData *data, CUpti_ApiCallbackSite site)
{
    data->callbackSite = site;
    if (enabled[id])
        subscribed(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, data);
}

/* The body of a call: `work` between its two callbacks. It may set `code`. */
#define CALL(name, symbol, work, ...)                                                              \
    CUresult code = CUDA_SUCCESS;                                                                  \
    CUpti_CallbackData data = {.functionParams = &(name##_params){__VA_ARGS__},                    \
                               .functionReturnValue = &code,                                       \
                               .functionName = #name,                                              \
                               .symbolName = (symbol),                                             \
                               .context = (void *)&the_context,                                    \
                               .correlationId = ++correlation};                                    \
    tell(CUPTI_DRIVER_TRACE_CBID_##name, &data, CUPTI_API_ENTER);                                  \
    (void)(work);                                                                                  \
    tell(CUPTI_DRIVER_TRACE_CBID_##name, &data, CUPTI_API_EXIT);                                   \
    return code

/* PTX is compiled by reading the cubin that lies beside it. */
static bool read_cubin(const char *path)
{
    char beside[4096];
    snprintf(beside, sizeof beside, "%s.cubin", path);
    FILE *file = fopen(strstr(path, ".cubin") ? path : beside, "rb");
    cubin_size = file ? fread(cubin, 1, sizeof cubin, file) : 0;
    return file && fclose(file) == 0;
}

static CUmodule load_module(void)
{
    CUpti_ModuleResourceData module = {1, cubin_size, cubin};
    if (subscribed && !module_loaded)
        subscribed(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
                   &(CUpti_ResourceData){.resourceDescriptor = &module});
    module_loaded = true;
    return (void *)&the_module;
}

static CUgraphExec instantiate(void)
{
    CUpti_GraphData cloned = {.originalNode = (void *)&node, .node = (void *)node.bytes};
    if (subscribed)
        subscribed(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                   &(CUpti_ResourceData){.resourceDescriptor = &cloned});
    return (void *)&node;
}

static CUresult run(CUfunction kernel, unsigned items, void **pointers, void **extra, uint32_t id)
{
    load_module();
    if (items > LARGEST_BLOCK)
        return CUDA_ERROR_INVALID_VALUE;
    if (capturing) {
        node.kernel =
            (CUDA_KERNEL_NODE_PARAMS){kernel, 1, 1, 1, items, 1, 1, .kernelParams = node.pointers};
        for (size_t i = 0; i < 2; i++)
            memcpy(node.bytes[i], pointers[i], kernel->sizes[i]);
        return CUDA_SUCCESS;
    }
    const char *first = pointers ? pointers[0] : extra[1];
    bool direct = kernel->sizes[1];
    int *a = *(int *const *)first,
        value = *(const int *)(direct && pointers ? pointers[1] : first + 8);
    for (unsigned i = 0; i < items; i++)
        a[i] += value + (direct ? bias : 0);
    uint64_t now;
    cuptiGetTimestamp(&now);
    records[record_count] =
        (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                .start = now,
                                .end = now + KERNEL_NS,
                                .correlationId = id,
                                .graphNodeId = pointers == node.pointers ? NODE_ID : 0};
    if (return_buffer && ++record_count == MOST_RECORDS)
        cuptiActivityFlushAll(0);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    int (*initialise)(void) = NULL;
    if (path)
        *(void **)&initialise = dlsym(dlopen(path, RTLD_NOW), "InitializeInjection");
    if (initialise && initialise() && subscribed)
        subscribed(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
                   &(CUpti_ResourceData){0});
    return CUDA_SUCCESS;
}

/* NVRTC asks for the driver's cache. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult parameter(CUfunction handle, bool as_kernel, size_t index, size_t *offset,
                          size_t *size)
{
    if (handle->is_kernel != as_kernel)
        return CUDA_ERROR_INVALID_HANDLE;
    if (index > 1 || !handle->sizes[index])
        return CUDA_ERROR_INVALID_VALUE;
    *offset = index * handle->sizes[0];
    *size = handle->sizes[index];
    return CUDA_SUCCESS;
}

static bool fill(CUdeviceptr to, unsigned value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned *)to)[i] = value;
    return true;
}

/* calls_cuda.c frees and allocates only one size. */
static CUdeviceptr allocate(size_t size)
{
    void *memory = freed ? freed : calloc(size, 1);
    freed = NULL;
    return (CUdeviceptr)memory;
}

static void download_rows(const CUDA_MEMCPY2D *in)
{
    for (size_t row = 0; row < in->Height; row++)
        memcpy((char *)in->dstHost + in->dstXInBytes + (in->dstY + row) * in->dstPitch,
               (char *)in->srcDevice + in->srcXInBytes + (in->srcY + row) * in->srcPitch,
               in->WidthInBytes);
}

static inline void copy_each(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes,
                             size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy((void *)to[i], (void *)from[i], sizes[i]);
}

/* A call that the capture library does not watch. */
#define PLAIN(work) return (void)(work), CUDA_SUCCESS

// clang-format off
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{ CALL(cuDevicePrimaryCtxRetain, NULL, *context = (void *)&the_context, context, device); }
CUresult cuCtxSetCurrent(CUcontext context) { PLAIN(0); }
CUresult cuCtxGetDevice(CUdevice *device) { PLAIN(*device = 0); }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device)
{ PLAIN(*value = which == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS); }
CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{ PLAIN(snprintf(name, (size_t)size, "a simulated GPU")); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{ CALL(cuStreamCreate, NULL, *stream = (void *)&the_stream, stream, flags); }
CUresult cuStreamGetFlags(CUstream stream, unsigned *flags) { PLAIN(*flags = 0); }
CUresult cuStreamSynchronize(CUstream stream)
{ CALL(cuStreamSynchronize, NULL, spoiled |= capturing, stream); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{ PLAIN(*status = capturing && stream == (void *)&the_stream); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{ CALL(cuStreamBeginCapture_v2, NULL, capturing = true, stream, mode); }
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{ CALL(cuStreamEndCapture, NULL,
       (capturing = false, code = spoiled ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : code),
       stream, graph); }
CUresult cuGraphInstantiate(CUgraphExec *ready, CUgraph graph, unsigned long long flags)
{ CALL(cuGraphInstantiateWithFlags, NULL, *ready = instantiate(), ready, graph, flags); }
CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream)
{ CALL(cuGraphLaunch, NULL,
       run(node.kernel.func, node.kernel.blockDimX, node.pointers, NULL, data.correlationId),
       ready, stream); }
CUresult cuGraphExecGetFlags(CUgraphExec ready, cuuint64_t *flags) { PLAIN(*flags = 0); }
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{ PLAIN((*count = 1, nodes && (*nodes = (void *)&node))); }
CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type)
{ PLAIN(*type = CU_GRAPH_NODE_TYPE_KERNEL); }
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode handle, CUgraphNode *nodes,
                                       CUgraphEdgeData *edges, size_t *count) { PLAIN(*count = 0); }
CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *kernel)
{ PLAIN(*kernel = node.kernel); }
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID which,
                                       CUkernelNodeAttrValue *value) { PLAIN(0); }

CUresult cuMemAlloc(CUdeviceptr *at, size_t size)
{ CALL(cuMemAlloc_v2, NULL, *at = allocate(size), at, size); }
CUresult cuMemHostAlloc(void **at, size_t size, unsigned flags)
{ CALL(cuMemHostAlloc, NULL, *at = calloc(size, 1), at, size, flags); }
CUresult cuMemAllocManaged(CUdeviceptr *at, size_t size, unsigned flags)
{ CALL(cuMemAllocManaged, NULL, *at = allocate(size), at, size, flags); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr *at, void *host, unsigned flags)
{ PLAIN(*at = (CUdeviceptr)host); }
CUresult cuMemFree(CUdeviceptr at) { CALL(cuMemFree_v2, NULL, freed = (void *)at, at); }
CUresult cuMemGetInfo(size_t *left, size_t *all) { CALL(cuMemGetInfo_v2, NULL, *left = *all = 1, left, all); }
CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr at)
{ return CUDA_ERROR_NOT_FOUND; }
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{ CALL(cuMemcpy, NULL, memcpy((void *)to, (void *)from, size), to, from, size); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{ CALL(cuMemcpyHtoD_v2, NULL, memcpy((void *)to, from, size), to, from, size); }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{ CALL(cuMemcpyDtoH_v2, NULL, memcpy(to, (void *)from, size), to, from, size); }
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{ CALL(cuMemcpyDtoHAsync_v2, NULL, memcpy(to, (void *)from, size), to, from, size, stream); }
CUresult cuMemcpy2D(const CUDA_MEMCPY2D *in) { CALL(cuMemcpy2D_v2, NULL, download_rows(in), in); }
#if CUDA_VERSION >= 13000
CUresult cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                            CUmemcpyAttributes *how, size_t *firsts, size_t kinds, CUstream stream)
{ CALL(cuMemcpyBatchAsync_v2, NULL, copy_each(to, from, sizes, count),
       to, from, sizes, count, how, firsts, kinds, stream); }
#endif
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr at, cuuint32_t value, unsigned flags)
{ CALL(cuStreamWaitValue32_v2, NULL, 0, stream, at, value, flags); }
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count)
{ CALL(cuMemsetD32_v2, NULL, fill(to, value, count), to, value, count); }

CUresult cuModuleLoad(CUmodule *module, const char *path)
{ CALL(cuModuleLoad, NULL, (read_cubin(path), *module = load_module()), module, path); }
CUresult cuModuleGetFunction(CUfunction *found, CUmodule module, const char *name)
{ CALL(cuModuleGetFunction, NULL, *found = &handles[strcmp(name, "add") != 0 ? 2 : 0],
       found, module, name); }
CUresult cuModuleGetGlobal(CUdeviceptr *at, size_t *size, CUmodule module, const char *name)
{ CALL(cuModuleGetGlobal_v2, NULL, (*at = (CUdeviceptr)&bias, *size = sizeof bias),
       at, size, module, name); }
CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *a, void **b,
                               unsigned c, CUlibraryOption *d, void **e, unsigned f)
{ CALL(cuLibraryLoadFromFile, NULL, read_cubin(path), library, path, a, b, c, d, e, f); }
CUresult cuLibraryGetKernel(CUkernel *found, CUlibrary library, const char *name)
{ CALL(cuLibraryGetKernel, NULL, *found = (CUkernel)&handles[1], found, library, name); }
CUresult cuKernelGetFunction(CUfunction *found, CUkernel kernel)
{ CALL(cuKernelGetFunction, NULL, (load_module(), *found = &handles[0]), found, kernel); }
CUresult cuFuncGetModule(CUmodule *module, CUfunction function) { PLAIN(*module = load_module()); }
CUresult cuFuncGetName(const char **name, CUfunction function) { PLAIN(*name = function->name); }
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function)
{ PLAIN(*value = 0); }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{ return parameter(function, false, index, offset, size); }
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{ return parameter((CUfunction)kernel, true, index, offset, size); }

CUresult cuLaunchKernel(CUfunction kernel, unsigned a, unsigned b, unsigned c, unsigned x,
                        unsigned y, unsigned z, unsigned shared, CUstream stream, void **pointers,
                        void **extra)
{ CALL(cuLaunchKernel, kernel->name, code = run(kernel, x, pointers, extra, data.correlationId),
       kernel, a, b, c, x, y, z, shared, stream, pointers, extra); }
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **pointers,
                          void **extra)
{ CALL(cuLaunchKernelEx, kernel->name,
       code = run(kernel, config->blockDimX, pointers, extra, data.correlationId),
       config, kernel, pointers, extra); }
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters,
// performance-no-int-to-ptr)
