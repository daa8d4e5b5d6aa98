/* One way of using OpenCL for each word. usage: calls_opencl WORD [COUNT] */
#include "opencl_host.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ITEMS = 16, BYTES = ITEMS * sizeof(int), THREADS = 4 };

static const char SOURCE[] =
    "__kernel void add(__global int *a, int value) { a[get_global_id(0)] += value; }\n"
    "__kernel void mixed(__global int *a, __global int *none, __local int *room, long2 pair)\n"
    "{ a[0] = none ? 0 : pair.y; }\n";

static cl_program program;
static cl_command_queue queue;
static cl_kernel add;
static cl_mem buffer;
static long count = 3;

static cl_mem zeros(cl_mem_flags flags)
{
    return new_buffer(flags | CL_MEM_COPY_HOST_PTR, BYTES, (int[ITEMS]){0});
}

static void launch(cl_command_queue on, cl_kernel kernel, cl_mem memory, int value,
                   const cl_event *gate)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof memory, (void *)&memory));
    CHECK(clSetKernelArg(kernel, 1, sizeof value, &value));
    CHECK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){ITEMS}, NULL, gate != NULL, gate,
                                 NULL));
}

static void *add_in_turn(void *unused)
{
    cl_command_queue own = new_queue();
    cl_kernel kernel = new_kernel(program, "add");
    cl_mem memory = zeros(0);
    for (long i = 0; i < count; i++)
        launch(own, kernel, memory, 1, NULL);
    CHECK(clFinish(own));
    return unused;
}

static void threads(void)
{
    pthread_t started[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&started[i], NULL, add_in_turn, NULL));
    for (int i = 0; i < THREADS; i++)
        pthread_join(started[i], NULL);
}

static void crash(void)
{
    for (long i = 0; i < count; i++)
        launch(queue, add, buffer, 1, NULL);
    raise(SIGKILL);
}

static void hang(void)
{
    add_in_turn(NULL);
    puts("ready");
    fflush(stdout);
    getchar();
}

/* A child that exits must leave its parent's log alone. */
static void forks(void)
{
    launch(queue, add, buffer, 1, NULL);
    CHECK(clFinish(queue));
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    launch(queue, add, buffer, 2, NULL);
}

/* A recorder that waited for the first launch would never return. */
static void gate(void)
{
    cl_event event = made(clCreateUserEvent(context, NULL), "an event");
    launch(queue, add, buffer, 1, &event);
    CHECK(clSetUserEventStatus(event, CL_COMPLETE));
    launch(queue, add, buffer, 2, NULL);
}

static void transfers(void)
{
    int host[ITEMS] = {1, 2, 3, 4};
    cl_mem hidden = zeros(CL_MEM_HOST_NO_ACCESS);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 4, 16, host, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, buffer, &(int){9}, 4, 32, 8, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, buffer, hidden, 4, 8, 12, 0, NULL, NULL));
    launch(queue, add, hidden, 10, NULL);
    int *mapped = made(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 8,
                                          0, NULL, NULL, NULL),
                       "a mapping");
    mapped[0] = 7;
    CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 12, host, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, (size_t[]){4, 1, 0}, (size_t[]){0, 0, 0},
                                  (size_t[]){8, 2, 1}, 16, 0, 0, 0, host, 0, NULL, NULL));
}

static void arguments(void)
{
    cl_kernel mixed = new_kernel(program, "mixed");
    CHECK(clSetKernelArg(mixed, 0, sizeof buffer, (void *)&buffer));
    CHECK(clSetKernelArg(mixed, 1, sizeof buffer, NULL));
    CHECK(clSetKernelArg(mixed, 2, 256, NULL));
    CHECK(clSetKernelArg(mixed, 3, sizeof(cl_long2), &(cl_long2){{5, 6}}));
    cl_int refused = clEnqueueNDRangeKernel(queue, mixed, 1, NULL, &(size_t){1 << 20},
                                            &(size_t){1 << 20}, 0, NULL, NULL);
    CHECK(clEnqueueNDRangeKernel(queue, mixed, 2, (size_t[]){0, 3}, (size_t[]){4, 2},
                                 (size_t[]){2, 1}, 0, NULL, NULL));
    cl_command_queue_properties properties;
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    printf("refused with %d, on a queue with properties %d\n", refused, (int)properties);
}

/* Of the working folder. */
static void headers(void)
{
    const char *source = "#include \"lib/outer.h\"\n"
                         "__kernel void add(__global int *a, int value) { a[0] = VALUE; }";
    launch(queue, new_kernel(build(source, "-I include -DBASE=40"), "add"), buffer, 0, NULL);
}

static void unreplayable(void)
{
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
    made(clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL), "an image");
    CHECK(clSetKernelArgSVMPointer(add, 0,
                                   made(clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0), "SVM")));
    CHECK(clSetKernelArg(add, 1, sizeof(int), &(int){1}));
    CHECK(clEnqueueNDRangeKernel(queue, add, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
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
    launch(queue, add, buffer, 0, NULL);
    CHECK(clFinish(queue));
    double start_ns = now_ns();
    for (long i = 1; i < count; i++) {
        launch(queue, add, buffer, (int)i, NULL);
        if (i % WAIT_EVERY == 0)
            CHECK(clFinish(queue));
    }
    CHECK(clFinish(queue));
    printf("%.0f ns a launch\n", (now_ns() - start_ns) / (double)(count - 1));
}

static const struct {
    const char *word;
    void (*run)(void);
} WAYS[] = {{"threads", threads},
            {"crash", crash},
            {"hang", hang},
            {"forks", forks},
            {"gate", gate},
            {"transfers", transfers},
            {"arguments", arguments},
            {"headers", headers},
            {"unreplayable", unreplayable},
            {"many", many}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof WAYS / sizeof *WAYS; i++) {
        if (strcmp(argv[1], WAYS[i].word) != 0)
            continue;
        count = argc > 2 ? strtol(argv[2], NULL, 10) : count;
        open_device();
        queue = new_queue();
        program = build(SOURCE, NULL);
        add = new_kernel(program, "add");
        buffer = zeros(0);
        WAYS[i].run();
        int first;
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
        printf("%d\n", first);
        return 0;
    }
    fputs("usage: calls_opencl WORD [COUNT]\n", stderr);
    return 2;
}
