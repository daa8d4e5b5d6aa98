/* The library that `twinbench record` puts into a CUDA program. The driver loads it, and CUPTI
 * calls it before and after each driver call that it watches. common/capture does the writing. */
#ifndef TWINBENCH_CUDA_CAPTURE_H
#define TWINBENCH_CUDA_CAPTURE_H

#include <cupti.h>

#include "capture/recorder.h"

/* driver.c: the calls that we make. An old driver lacks the last two. */
// clang-format off
#define CALLED(X)                                                                                  \
    X(cuCtxGetDevice) X(cuDeviceGetName) X(cuStreamSynchronize) X(cuStreamIsCapturing)             \
    X(cuMemGetAddressRange) X(cuMemcpyDtoH) X(cuModuleGetGlobal) X(cuFuncGetModule)                \
    X(cuMemcpyHtoD) X(cuDeviceGetAttribute) X(cuKernelGetFunction) X(cuFuncGetParamInfo)           \
    X(cuKernelGetParamInfo)
// clang-format on

typedef struct {
#define MEMBER(name) __typeof__(name) *(name);
    CALLED(MEMBER)
} Driver;

const Driver *driver(void);

typedef struct Module Module;
typedef struct Call Call;

/* How some driver calls are watched. Their forms for a thread's own default stream are too. */
typedef struct {
    const char *name; /* a shell pattern */
    EventKind kind;
    void (*leave)(Call *call); /* on success; NULL writes the event, unless it is EVENT_OTHER */
    int stream_at;             /* one of the four below */
    unsigned detail;           /* for its functions */
    void (*enter)(Call *call), (*fail)(Call *call);
} Watched;

enum { NO_STREAM = 0, DEFAULT_STREAM = -1, STREAM_IN_CONFIG = -2 };
#define STREAM_IN(parameters) ((int)offsetof(parameters, hStream) + 1)

/* The call that a thread is in. */
struct Call {
    Capture capture;
    const Watched *watched;
    const CUpti_CallbackData *data;
    const void *parameters;
    CUstream stream; /* never NULL: a default stream has its own name */
    CapturedLaunch launch;
    const Module *loaded; /* during this call; or NULL */
    uint32_t subject;
    CUresult code;
};

/* Each list ends with a NULL name. */
extern const Watched CONTEXT_CALLS[], CODE_CALLS[], LAUNCH_CALLS[], MEMORY_CALLS[],
    TRANSFER_CALLS[], OPAQUE_CALLS[];

/* unfollowed.c: NULL for a call that is in none of those lists, and that can hide no result. */
const Watched *find_unfollowed(const char *name);

/* capture.c: a stream that is being captured into a graph runs nothing. */
bool is_captured(CUstream stream);

/* timer.c */
typedef enum { WORK_KERNEL = 1, WORK_TRANSFER } WorkKind;

/* The device's times of a launch or a transfer follow once it has done the work. */
void enqueue_begin(Call *call);

/* Writes work that is timed, and not taken apart. */
void write_other(Call *call, WorkKind kind);

CUptiResult start_timing(void);

/* Writes the device's times of the work that has ended. */
void collect_spans(void);

/* memory.c: zeros for an address in no allocation. With `ask`, the driver is asked about that. */
Location find_memory(uint64_t address, bool ask);

/* The same for an argument, which may also point just past the end. */
Location find_pointer(uint64_t address);

CapturedAllocation add_variable(CUcontext context, uint64_t address, uint64_t size,
                                const char *name);
bool is_texture(uint64_t handle);
bool is_pageable(uint64_t address); /* host memory that is not pinned, which kernels can reach */
void forget_memory(CUcontext context);

/* code.c */
typedef struct {
    size_t offset, size;
} DriverParameter;

/* It lasts as long as the process. */
typedef struct {
    CapturedKernel *captured; /* NULL while its module has yet to be loaded */
    bool parameters_known;
    DriverParameter *parameters;
    CapturedAllocation *variables;
    size_t parameter_count, variable_count;
} KnownKernel;

/* Once `launched`, it is always `captured`. */
const KnownKernel *find_kernel(const Call *call, CUfunction handle, bool launched);

/* `call` is NULL outside any that is watched. */
void add_module(Call *call, const CUpti_ModuleResourceData *loaded);
void forget_module(uint32_t id);
void forget_kernels(void);

#endif
