/* Getting between the program and its runtime. A preloaded library sees every program that links
 * an ICD loader. A layer also sees those that open one by hand, but NVIDIA's loader has none. */
#include "capture.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

/* The rest of the dispatch table only queries, counts references, or makes objects of another API,
 * which must be acquired before any use. */
// clang-format off
#define WATCHED(X)                                                                                 \
    X(clCreateContext) X(clCreateContextFromType) X(clReleaseContext) X(clCreateCommandQueue)      \
    X(clCreateCommandQueueWithProperties) X(clGetCommandQueueInfo) X(clReleaseCommandQueue)        \
    X(clFinish) X(clWaitForEvents) X(clCreateUserEvent) X(clSetUserEventStatus)                    \
    X(clSetEventCallback) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clEnqueueMarker)          \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrier) X(clEnqueueBarrierWithWaitList)             \
    X(clEnqueueWaitForEvents) X(clEnqueueMigrateMemObjects) X(clCreateBuffer)                      \
    X(clCreateBufferWithProperties) X(clCreateSubBuffer) X(clRetainMemObject)                      \
    X(clReleaseMemObject) X(clCreateImage) X(clCreateImageWithProperties) X(clCreateImage2D)       \
    X(clCreateImage3D) X(clCreateSampler) X(clCreateSamplerWithProperties) X(clRetainSampler)      \
    X(clReleaseSampler) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer)      \
    X(clEnqueueFillBuffer) X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect)                  \
    X(clEnqueueCopyBufferRect) X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueCopyImage)  \
    X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) X(clEnqueueFillImage)              \
    X(clEnqueueMapBuffer) X(clEnqueueMapImage) X(clEnqueueUnmapMemObject) X(clSVMAlloc)            \
    X(clSVMFree) X(clEnqueueSVMFree) X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill)                  \
    X(clEnqueueSVMMap) X(clEnqueueSVMUnmap) X(clEnqueueSVMMigrateMem) X(clCreateProgramWithSource) \
    X(clCreateProgramWithBinary) X(clCreateProgramWithIL) X(clCreateProgramWithBuiltInKernels)     \
    X(clBuildProgram) X(clCompileProgram) X(clLinkProgram) X(clCreateKernel)                       \
    X(clCreateKernelsInProgram) X(clCloneKernel) X(clSetKernelArg) X(clSetKernelArgSVMPointer)     \
    X(clSetKernelExecInfo) X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clCreatePipe)              \
    X(clEnqueueNativeKernel) X(clSetProgramSpecializationConstant) X(clSetCommandQueueProperty)    \
    X(clEnqueueAcquireGLObjects) X(clEnqueueAcquireEGLObjectsKHR) X(clGetExtensionFunctionAddress) \
    X(clGetExtensionFunctionAddressForPlatform)
#define ONLY_CALLED(X)                                                                             \
    X(clGetPlatformIDs) X(clGetDeviceInfo) X(clGetProgramInfo) X(clGetKernelInfo)                  \
    X(clGetKernelArgInfo) X(clRetainEvent) X(clReleaseEvent) X(clGetContextInfo)
// clang-format on

static _Atomic(const cl_icd_dispatch *) next;
static cl_icd_dispatch loader;

/* A loader that came with a plug-in, such as PyOpenCL's, is in no scope that RTLD_NEXT searches. */
static int note_loader(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (!strstr(library->dlpi_name, "/libOpenCL"))
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

static void find_loader(void)
{
    const char *path = NULL;
    if (!dlsym(RTLD_NEXT, "clGetPlatformIDs"))
        dl_iterate_phdr(note_loader, (void *)&path);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT;
    /* A program that only looks whether OpenCL is there finds our calls, and no loader. */
    if (!path && !dlsym(RTLD_NEXT, "clGetPlatformIDs"))
        library = dlopen("libOpenCL.so.1", RTLD_LAZY);
#define FIND(name) *(void **)&loader.name = library ? dlsym(library, #name) : NULL;
    WATCHED(FIND) ONLY_CALLED(FIND)
}

const cl_icd_dispatch *driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const cl_icd_dispatch *below = next;
    if (!below)
        pthread_once(&once, find_loader);
    return below ? below : &loader;
}

/* The loader starts its layers during this call, so only the preloaded library can see it. */
cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (!driver()->clGetPlatformIDs)
        return CL_PLATFORM_NOT_FOUND_KHR;
    return TIMED(EVENT_SETUP, 0, clGetPlatformIDs(num_entries, platforms, num_platforms));
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

/* From here on the preloaded calls skip the loader too, or it would hand each back to us. */
cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
#define ENTRY(name) .name = (name),
    static const cl_icd_dispatch LAYER = {WATCHED(ENTRY)};
    cl_uint needed = offsetof(cl_icd_dispatch, clCreateImageWithProperties) / sizeof(void *) + 1;
    if (num_entries < needed)
        return CL_INVALID_VALUE;
    next = target_dispatch;
    *num_entries_ret = needed;
    *layer_dispatch_ret = &LAYER;
    return CL_SUCCESS;
}
