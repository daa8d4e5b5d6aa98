/* One way of using CUDA's driver API for each word. It runs on the real driver and on
 * simulated_cuda.c. usage: calls_cuda CODE_FILE WORD [COUNT] */
#include <cuda.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ITEMS = 16, BYTES = ITEMS * sizeof(int) };

static const char *code_path;
static CUmodule module;
static CUfunction add;
static CUdeviceptr buffer;
static long count = 3;

#define CHECK(call) check(call, #call)

static void check(CUresult code, const char *call)
{
    if (code != CUDA_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", call, code);
        exit(3);
    }
}

static void load(void)
{
    CHECK(cuModuleLoad(&module, code_path));
    CHECK(cuModuleGetFunction(&add, module, "add"));
}

static void launch(CUstream stream, CUdeviceptr memory, unsigned items, int value)
{
    CHECK(cuLaunchKernel(add, 1, 1, 1, items, 1, 1, 0, stream, (void *[]){&memory, &value}, NULL));
}

/* As cudart does it: the module is loaded late, and the handle is a CUkernel. */
static void library(void)
{
    CUlibrary loaded;
    CUkernel kernel;
    CHECK(cuLibraryLoadFromFile(&loaded, code_path, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryGetKernel(&kernel, loaded, "add"));
    add = (CUfunction)kernel;
    launch(NULL, buffer, ITEMS, 1);
    launch(NULL, buffer, ITEMS, 2);
}

static void arguments(void)
{
    load();
    CUdeviceptr bias;
    CHECK(cuModuleGetGlobal(&bias, &(size_t){0}, module, "bias"));
    CHECK(cuMemcpyHtoD(bias, &(int){100}, sizeof(int)));
    launch(NULL, buffer + 8, 2, 1);

    struct {
        CUdeviceptr a;
        int value, padding;
    } packed = {buffer, 5, 0};
    CHECK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 32, NULL, NULL,
                         (void *[]){CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                                    CU_LAUNCH_PARAM_BUFFER_SIZE, &(size_t){12},
                                    CU_LAUNCH_PARAM_END})); // NOLINT(performance-no-int-to-ptr)
    if (cuLaunchKernel(add, 1, 1, 1, 4096, 1, 1, 0, NULL, (void *[]){&buffer, &packed.value},
                       NULL) == CUDA_SUCCESS)
        exit(3);
    CUfunction indirectly;
    CHECK(cuModuleGetFunction(&indirectly, module, "add_indirectly"));
    CUlaunchConfig config = {1, 1, 1, 1, 1, .blockDimZ = 1};
    CHECK(cuLaunchKernelEx(&config, indirectly, (void *[]){&packed}, NULL));
}

static void transfers(void)
{
    int host[ITEMS] = {1, 2, 3, 4}, *pinned;
    CUstream stream;
    CUdeviceptr other;
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuMemHostAlloc((void **)&pinned, BYTES, 0));
    CHECK(cuMemAlloc(&other, BYTES));
    CHECK(cuMemcpy(buffer + 4, (CUdeviceptr)host, 16));
    CHECK(cuMemsetD32(buffer + 32, 9, 2));
    CHECK(cuMemcpy(other + 8, buffer + 4, 12));
    CHECK(cuMemcpyDtoHAsync(pinned, buffer, 12, stream));
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuMemFree(other));
    CHECK(cuMemAlloc(&other, BYTES)); /* often the same address */
    CHECK(cuMemcpyHtoD(other, &buffer, sizeof buffer));
    load();
    launch(stream, other, 1, 0);
}

/* A recorder that waited during the capture would spoil it. */
static void graph(void)
{
    CUstream stream;
    CUgraph captured;
    CUgraphExec ready;
    load();
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(stream, buffer, ITEMS, 5);
    CHECK(cuStreamEndCapture(stream, &captured));
    CHECK(cuGraphInstantiate(&ready, captured, 0));
    CHECK(cuGraphLaunch(ready, stream));
    CHECK(cuGraphLaunch(ready, stream));
    launch(stream, buffer, ITEMS, 2);
}

/* A capture in this mode lets the program allocate, and the recorder must not touch that memory. */
static void allocated_in_capture(void)
{
    CUstream stream;
    CUdeviceptr memory;
    load();
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    CHECK(cuMemAlloc(&memory, BYTES));
    CHECK(cuStreamEndCapture(stream, &(CUgraph){0}));
    launch(stream, memory, ITEMS, 1);
}

static void crash(void)
{
    load();
    for (long i = 0; i < count; i++)
        launch(NULL, buffer, ITEMS, 1);
    raise(SIGKILL);
}

/* The host's side has rows of 3 values, and the rectangle starts at its second row and column. */
static void rectangle(void)
{
    int host[ITEMS] = {1, 2, 3, 4, 5, 6, 7, 8};
    load();
    CHECK(cuMemcpyHtoD(buffer, host, BYTES));
    launch(NULL, buffer, ITEMS, 10);
    CHECK(cuMemcpy2D(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                      .srcDevice = buffer,
                                      .srcXInBytes = 4,
                                      .srcPitch = 16,
                                      .dstMemoryType = CU_MEMORYTYPE_HOST,
                                      .dstHost = host,
                                      .dstXInBytes = 4,
                                      .dstY = 1,
                                      .dstPitch = 12,
                                      .WidthInBytes = 8,
                                      .Height = 2}));
}

static int *new_pinned(void)
{
    void *pinned = NULL;
    CHECK(cuMemHostAlloc(&pinned, BYTES, CU_MEMHOSTALLOC_DEVICEMAP));
    return memset(pinned, 0, BYTES);
}

/* Prints whether the toolkit has the call. */
static void batch(void)
{
    load();
    launch(NULL, buffer, ITEMS, 7);
#if CUDA_VERSION >= 13000
    CUstream stream;
    CUdeviceptr pinned = (CUdeviceptr)new_pinned();
    CUmemcpyAttributes how = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuMemcpyBatchAsync((CUdeviceptr[]){pinned, pinned + 16},
                             (CUdeviceptr[]){buffer, buffer + 8}, (size_t[]){4, 8}, 2, &how,
                             &(size_t){0}, 1, stream));
    CHECK(cuStreamSynchronize(stream));
    printf("batched ");
#endif
}

static void host_memory(void)
{
    load();
    launch(NULL, (CUdeviceptr)new_pinned(), ITEMS, 1);
}

/* The host changes it between two launches, and a copy reads it before any wait. */
static void managed(void)
{
    CUdeviceptr memory;
    load();
    CHECK(cuMemAllocManaged(&memory, BYTES, CU_MEM_ATTACH_GLOBAL));
    for (int i = 1; i <= 2; i++) {
        *(int *)memory = 10 * i; // NOLINT(performance-no-int-to-ptr)
        launch(NULL, memory, ITEMS, 1);
        CHECK(cuMemcpy(buffer, memory, BYTES));
        CHECK(cuStreamSynchronize(NULL));
    }
    CHECK(cuMemFree(memory));
}

static void host_pointer_in_buffer(void)
{
    int *pinned = new_pinned();
    load();
    CHECK(cuMemcpyHtoD(buffer + 8, (void *)&pinned, sizeof pinned));
    launch(NULL, buffer, 1, 1);
}

/* Only some devices can do this. */
static void pageable(void)
{
    load();
    launch(NULL, (CUdeviceptr)(int[ITEMS]){0}, ITEMS, 1);
}

static void unknown_call(void)
{
    load();
    launch(NULL, buffer, ITEMS, 1);
    CHECK(cuStreamWaitValue32(NULL, buffer, 1, CU_STREAM_WAIT_VALUE_EQ));
}

static void queries(void)
{
    load();
    CHECK(cuMemGetInfo(&(size_t){0}, &(size_t){0}));
    launch(NULL, buffer, ITEMS, 1);
}

/* The second allocation usually gets the first's memory. */
static void leftovers(void)
{
    CUdeviceptr memory;
    load();
    CHECK(cuMemAlloc(&memory, BYTES));
    CHECK(cuMemsetD32(memory, 0, ITEMS));
    CHECK(cuMemsetD32(memory, 0x21212121, ITEMS / 2));
    CHECK(cuMemFree(memory));
    CHECK(cuMemAlloc(&memory, BYTES));
    launch(NULL, memory, 1, 0);
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Prints the nanoseconds that each launch takes, its share of the waits included. */
static void many(void)
{
    enum { WAIT_EVERY = 100 };
    load();
    launch(NULL, buffer, ITEMS, 0);
    CHECK(cuStreamSynchronize(NULL));
    double start_ns = now_ns();
    for (long i = 1; i < count; i++) {
        launch(NULL, buffer, ITEMS, (int)i);
        if (i % WAIT_EVERY == 0)
            CHECK(cuStreamSynchronize(NULL));
    }
    CHECK(cuStreamSynchronize(NULL));
    printf("%.0f ns a launch\n", (now_ns() - start_ns) / (double)(count - 1));
}

static const struct {
    const char *word;
    void (*run)(void);
} WAYS[] = {{"library", library},
            {"arguments", arguments},
            {"transfers", transfers},
            {"graph", graph},
            {"allocated-in-capture", allocated_in_capture},
            {"crash", crash},
            {"many", many},
            {"rectangle", rectangle},
            {"batch", batch},
            {"host-memory", host_memory},
            {"managed", managed},
            {"pageable", pageable},
            {"host-pointer-in-buffer", host_pointer_in_buffer},
            {"unknown-call", unknown_call},
            {"queries", queries},
            {"leftovers", leftovers}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 2 && i < sizeof WAYS / sizeof *WAYS; i++) {
        if (strcmp(argv[2], WAYS[i].word) != 0)
            continue;
        code_path = argv[1];
        count = argc > 3 ? strtol(argv[3], NULL, 10) : count;
        CUcontext context;
        CHECK(cuInit(0));
        CHECK(cuDevicePrimaryCtxRetain(&context, 0));
        CHECK(cuCtxSetCurrent(context));
        CHECK(cuMemAlloc(&buffer, BYTES));
        CHECK(cuMemcpyHtoD(buffer, (int[ITEMS]){0}, BYTES));
        WAYS[i].run();
        int first;
        CHECK(cuMemcpyDtoH(&first, buffer, sizeof first));
        printf("%d\n", first);
        return 0;
    }
    fputs("usage: calls_cuda CODE_FILE WORD [COUNT]\n", stderr);
    return 2;
}
