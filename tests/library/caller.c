/* A caller of libtwinbench, whose callbacks behave as they are told to. nvcc adds CUDA to it.
 * usage: caller RESULT.json SAMPLES API:HABIT:AMOUNT...    with `and` between benches, which then
 * run at once, each on a thread and in an OpenCL context of its own. It prints what it was told.
 * With COLD in the environment the cache is cold, and with DAWDLE=N each work after the first
 * takes N microseconds more on the host. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <twinbench.h>

enum { MOST = 16, CALLS_BEFORE_WAITING = 400, PENDING_CALLS = 5 };

/* `work` takes `amount` steps, and counts its launches. */
static const char WORK[] =
    "kernel void work(global ulong *out, ulong amount, uint unused) {"
    "    uint state = 1;"
    "    for (ulong i = 0; i < amount; i++) state = (state ^ (state >> 15)) * 1664525u + 1u;"
    "    out[0] += 1, out[1] = state; }";

#ifdef __CUDACC__
#include "../../kernels/spin.cu"
__global__ void work(unsigned long long *out, unsigned long long amount, unsigned unused)
{
    unsigned state = 1;
    for (unsigned long long i = 0; i < amount; i++)
        state = (state ^ (state >> 15)) * 1664525u + 1u;
    out[0] += 1, out[1] = state;
}
#endif

typedef struct Work {
    char api[8], habit[16];
    unsigned long long amount;
    int is_cuda, calls;
    twinbench *bench;
    cl_event earlier[PENDING_CALLS];
    void *yours, *third, *out;
    cl_kernel kernel;
    const struct Work *decoy; /* the first work, whose buffer is another */
} Work;

typedef struct {
    Work works[MOST];
    size_t count, samples;
    cl_device_id device;
    cl_context context;
    twinbench *bench;
    twinbench_status status;
    pthread_t thread;
} Bench;

static int has(const Work *work, const char *habit)
{
    return strcmp(work->habit, habit) == 0;
}

static int launch(const Work *on, void *queue, unsigned long long amount)
{
#ifdef __CUDACC__
    if (on->is_cuda) {
        (has(on, "spin") ? spin : work)<<<1, 1, 0, (cudaStream_t)queue>>>(
            (unsigned long long *)on->out, amount, 0);
        return cudaGetLastError();
    }
#endif
    const size_t one = 1;
    clSetKernelArg(on->kernel, 1, sizeof amount, &amount);
    return clEnqueueNDRangeKernel((cl_command_queue)queue, on->kernel, 1, NULL, &one, &one, 0, NULL,
                                  NULL);
}

/* Reads or writes the count of launches, and waits. */
static int move_count(const Work *on, void *queue, cl_ulong *count, int writes)
{
#ifdef __CUDACC__
    if (on->is_cuda)
        return cudaMemcpyAsync(writes ? on->out : count, writes ? count : on->out, sizeof *count,
                               cudaMemcpyDefault, (cudaStream_t)queue) ||
               cudaStreamSynchronize((cudaStream_t)queue);
#endif
    cl_command_queue commands = (cl_command_queue)queue;
    cl_mem out = (cl_mem)on->out;
    return writes ? clEnqueueWriteBuffer(commands, out, 1, 0, sizeof *count, count, 0, NULL, NULL)
                  : clEnqueueReadBuffer(commands, out, 1, 0, sizeof *count, count, 0, NULL, NULL);
}

/* Launches on a queue that twinbench does not know. The given queue then gets a marker, which waits
 * for that launch if `joins` is set. */
static int launch_privately(const Work *on, void *queue, int joins)
{
    int failed = launch(on, on->third, on->amount);
#ifdef __CUDACC__
    if (on->is_cuda) {
        cudaEvent_t done;
        return failed || cudaEventCreate(&done) ||
               cudaEventRecord(done, (cudaStream_t)(joins ? on->third : queue)) ||
               cudaStreamWaitEvent((cudaStream_t)queue, done, 0) || cudaEventDestroy(done);
    }
#endif
    cl_event done;
    cl_command_queue third = (cl_command_queue)on->third;
    return failed || clEnqueueMarkerWithWaitList(third, 0, NULL, &done) || clFlush(third) ||
           clEnqueueMarkerWithWaitList((cl_command_queue)queue, (cl_uint)joins,
                                       joins ? &done : NULL, NULL) ||
           clReleaseEvent(done);
}

static int finish(const Work *on, void *queue)
{
#ifdef __CUDACC__
    if (on->is_cuda)
        return cudaStreamSynchronize((cudaStream_t)queue);
#endif
    (void)on;
    return clFinish((cl_command_queue)queue);
}

/* OpenCL only. It waits for an earlier call, as PyOpenCL's arrays do. */
static int launch_and_throttle(Work *work, void *queue)
{
    cl_event *oldest = &work->earlier[work->calls % PENDING_CALLS];
    return (*oldest && (clWaitForEvents(1, oldest) || clReleaseEvent(*oldest))) ||
           launch(work, queue, work->amount) ||
           clEnqueueMarkerWithWaitList((cl_command_queue)queue, 0, NULL, oldest);
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int behave(void *queue, Work *work)
{
    cl_ulong count;
    if (has(work, "interrupts") && work->calls == (int)work->amount)
        twinbench_interrupt(work->bench);
    if (has(work, "throttles"))
        return launch_and_throttle(work, queue);
    if (has(work, "fails"))
        return 7;
    if (has(work, "idle"))
        return 0;
    if (has(work, "split"))
        return launch(work, queue, 1) || launch(work, work->yours, work->amount);
    if (has(work, "marks") || has(work, "joins"))
        return launch_privately(work, queue, has(work, "joins"));
    if (has(work, "decoy"))
        return launch_privately(work, queue, 0) || launch(work->decoy, queue, 1);
    if (has(work, "finishes"))
        return launch_privately(work, queue, 0) || finish(work, work->third);
    if (has(work, "syncs"))
        return launch(work, queue, work->amount) || finish(work, queue);
    if (has(work, "marks-waits"))
        return launch_privately(work, queue, 0) || finish(work, queue);
    void *chosen = has(work, "yours") ? work->yours : has(work, "third") ? work->third : queue;
    int waits =
        has(work, "waits") || (has(work, "waits-once") && work->calls == CALLS_BEFORE_WAITING);
    return launch(work, chosen, work->amount) || (waits && move_count(work, queue, &count, 0));
}

static int enqueue(void *queue, Work *work)
{
    const char *dawdle = work == work->decoy ? NULL : getenv("DAWDLE");
    work->calls++;
    int failed = behave(queue, work);
    for (double end = dawdle ? now_us() + strtod(dawdle, NULL) : 0; dawdle && now_us() < end;)
        continue;
    return failed;
}

static int reset(void *queue, Work *work)
{
    cl_ulong zero = 0;
    return move_count(work, queue, &zero, 1);
}

static int check(void *queue, Work *work)
{
    cl_ulong count = 0;
    return move_count(work, queue, &count, 0) || count != (has(work, "wrong") ? 2 : 1);
}

#define FOR_BOTH_APIS(name)                                                                        \
    static int name##_cuda(struct CUstream_st *stream, void *work)                                 \
    {                                                                                              \
        return name(stream, (Work *)work);                                                         \
    }                                                                                              \
    static int name##_opencl(cl_command_queue queue, void *work)                                   \
    {                                                                                              \
        return name(queue, (Work *)work);                                                          \
    }
FOR_BOTH_APIS(enqueue)
FOR_BOTH_APIS(reset)
FOR_BOTH_APIS(check)

static void open_cuda(Work *work)
{
#ifdef __CUDACC__
    cudaMalloc(&work->out, 16);
    cudaMemset(work->out, 0, 16);
    cudaStreamCreateWithFlags((cudaStream_t *)&work->third, cudaStreamNonBlocking);
#endif
    work->is_cuda = 1;
}

/* `api` is gpu or cpu. The source of `spin` comes on standard input. */
static void open_opencl(Bench *bench, Work *work)
{
    static char spin_source[4096];
    cl_platform_id platforms[MOST];
    cl_uint count = 0, no_record = 0;
    cl_ulong zeros[2] = {0};
    cl_device_type type = strcmp(work->api, "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    clGetPlatformIDs(MOST, platforms, &count);
    for (cl_uint i = 0; i < count && !bench->context; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &bench->device, NULL) == CL_SUCCESS)
            bench->context = clCreateContext(NULL, 1, &bench->device, NULL, NULL, NULL);
    if (has(work, "spin") && !*spin_source && !fread(spin_source, 1, sizeof spin_source - 1, stdin))
        exit(EXIT_FAILURE);
    const char *source = has(work, "spin") ? spin_source : WORK;
    cl_program program = clCreateProgramWithSource(bench->context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    work->kernel = clCreateKernel(program, has(work, "spin") ? "spin" : "work", NULL);
    work->out = clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    work->yours = clCreateCommandQueue(bench->context, bench->device, 0, NULL);
    work->third = clCreateCommandQueue(bench->context, bench->device, 0, NULL);
    clSetKernelArg(work->kernel, 0, sizeof work->out, &work->out);
    clSetKernelArg(work->kernel, 2, sizeof no_record, &no_record);
}

static void *run(void *context)
{
    Bench *own = (Bench *)context;
    twinbench *bench = own->bench = twinbench_create("caller");
    twinbench_stop_at(bench, 0, 0, own->samples);
    twinbench_cold_cache(bench, getenv("COLD") != NULL);
    for (Work *work = own->works; work < own->works + own->count; work++) {
        int resets = has(work, "resets"),
            checks = resets || has(work, "adds") || has(work, "wrong");
        work->bench = bench;
        if (work->is_cuda)
            twinbench_add_cuda(bench, work->habit, 0, enqueue_cuda, resets ? reset_cuda : NULL,
                               checks ? check_cuda : NULL, work);
        else
            twinbench_add_opencl(bench, work->habit, (cl_command_queue)work->yours, enqueue_opencl,
                                 resets ? reset_opencl : NULL, checks ? check_opencl : NULL, work);
    }
    own->status = twinbench_run(bench);
    return NULL;
}

static void tell(const Bench *own)
{
    printf("run %d %s\n", own->status, twinbench_error(own->bench));
    for (size_t i = 0; i < own->count; i++) {
        twinbench_estimate found;
        twinbench_verdict verdict;
        for (int clock = TWINBENCH_DEVICE; clock <= TWINBENCH_FIRST; clock++) {
            int status = twinbench_time(own->bench, i, (twinbench_clock)clock, &found);
            printf("time %d %.3f %.3f %.3f\n", status, found.median, found.low, found.high);
        }
        int status = twinbench_compare(own->bench, i, &found, &verdict);
        printf("ratio %d %.6f %d\n", status, found.median, verdict);
        printf("calls %d\n", own->works[i].calls);
        const char *code;
        for (size_t note = 0; twinbench_note(own->bench, i, note, &code); note++)
            printf("note %zu %s\n", i, code);
    }
    FILE *page = fopen("page.html", "w");
    fputs(twinbench_report_html(own->bench), page);
    fclose(page);
    printf("report\n%s", twinbench_report(own->bench));
}

int main(int count, char **words)
{
    static Bench benches[MOST];
    Bench *last = benches;
    for (int i = 3; i < count; i++) {
        Work *work = &last->works[last->count];
        if (sscanf(words[i], "%7[^:]:%15[^:]:%llu", work->api, work->habit, &work->amount) != 3) {
            last++;
            continue;
        }
        work->decoy = last->works;
        last->count++;
        last->samples = strtoul(words[2], NULL, 10);
        strcmp(work->api, "cuda") == 0 ? open_cuda(work) : open_opencl(last, work);
    }
    for (Bench *each = benches + 1; each <= last; each++)
        pthread_create(&each->thread, NULL, run, each);
    run(benches);
    for (Bench *each = benches + 1; each <= last; each++)
        pthread_join(each->thread, NULL);
    for (Bench *each = benches; each <= last; each++) {
        tell(each);
        twinbench_save(each->bench, words[1]);
        twinbench_destroy(each->bench);
        for (size_t i = 0; i < each->count; i++)
            finish(&each->works[i], each->works[i].third);
    }
    return 0;
}
