/* One way of using OpenCL for each word. usage: calls_opencl WORD [COUNT | SOURCE [FLAGS]] */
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
static char **operands;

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
    cl_command_queue other = new_queue();
    int seen;
    launch(queue, add, buffer, 1, &event);
    CHECK(clEnqueueReadBuffer(other, zeros(0), CL_TRUE, 0, sizeof seen, &seen, 0, NULL, NULL));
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
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 12, host + 8, 0, NULL, NULL));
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

static void from_source(void)
{
    launch(queue, new_kernel(build(operands[0], operands[1]), "add"), buffer, 0, NULL);
}

static void from_binary(void)
{
    cl_program built = build(operands[0], NULL);
    size_t size;
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = made(malloc(size), "room");
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    built = made(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL),
                 "a program");
    free((void *)binary);
    CHECK(clBuildProgram(built, 1, &device, NULL, NULL, NULL));
    launch(queue, new_kernel(built, "add"), buffer, 0, NULL);
}

/* The headers of the working folder and of -I include, whichever the compiler finds first. */
static void rival_headers(void)
{
    const char *source = "#include \"quoted.h\"\n#include <angled.h>\n#include \"outer.h\"\n"
                         "__kernel void add(__global int *a, int value)\n"
                         "{ a[0] = 100 * QUOTED + 10 * ANGLED + NEIGHBOUR; }";
    launch(queue, new_kernel(build(source, "-I include"), "add"), buffer, 0, NULL);
}

/* The host's side has rows of 3 values, and the rectangle starts at its second row and column. */
static void rectangle(void)
{
    int host[ITEMS] = {1, 2, 3, 4, 5, 6, 7, 8};
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    launch(queue, add, buffer, 10, NULL);
    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, (size_t[]){4, 0, 0}, (size_t[]){4, 1, 0},
                                  (size_t[]){8, 2, 1}, 16, 0, 12, 0, host, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void *map(cl_mem memory, cl_map_flags flags)
{
    return made(clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, BYTES, 0, NULL, NULL, NULL),
                "a mapping");
}

static void map_for_writing(void)
{
    cl_mem memory = zeros(0);
    CHECK(clEnqueueUnmapMemObject(queue, memory, map(memory, CL_MAP_WRITE), 0, NULL, NULL));
    launch(queue, add, memory, 5, NULL);
    map(memory, CL_MAP_WRITE);
}

/* Prints whether the platform has it. */
static void look_up(const char *name)
{
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, (void *)&platform, NULL));
    printf("%d ", clGetExtensionFunctionAddressForPlatform(platform, name) != NULL);
    launch(queue, add, buffer, 1, NULL);
}

static void extension(void)
{
    look_up(operands[0]);
}

static void queries(void)
{
    look_up("clGetCommandBufferInfoKHR");
    look_up("clNoSuchFunction");
    CHECK(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 0, NULL, NULL));
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
}

static void forked_call(void)
{
    launch(queue, add, buffer, 1, NULL);
    CHECK(clFinish(queue));
    if (fork() == 0)
        _exit(clGetPlatformIDs(0, NULL, &(cl_uint){0}));
    wait(NULL);
}

/* Frees text that OpenCL was never given, and then reads new buffers of which it wrote only part.
 */
static void leftovers(void)
{
    enum { BLOCKS = 200, SIZE = 50000 };
    static char *volatile blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = malloc(SIZE);
        for (size_t at = 0; at < SIZE; at++)
            ((volatile char *)blocks[i])[at] = "private!"[at % 8];
    }
    for (size_t i = 0; i < BLOCKS - 1; i++)
        free(blocks[i]);
    cl_mem_flags kinds[] = {0, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_ALLOC_HOST_PTR};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        launch(queue, add, new_buffer(kinds[i], SIZE, NULL), 1, NULL);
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

/* Launches each of `count` different kernels once. */
static void kernels(void)
{
    enum { LINE = 128 };
    char *source = made(calloc((size_t)count + 1, LINE), "a source"), *end = source, name[LINE];
    for (long i = 0; i < count; i++)
        end += snprintf(end, LINE, "__kernel void add%ld(__global int *a, int value) %s\n", i,
                        "{ a[get_global_id(0)] += value; }");
    cl_program all = build(source, NULL);
    free(source);
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "add%ld", i);
        launch(queue, new_kernel(all, name), buffer, 1, NULL);
    }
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
            {"rival-headers", rival_headers},
            {"rectangle", rectangle},
            {"map-for-writing", map_for_writing},
            {"extension", extension},
            {"queries", queries},
            {"forked-call", forked_call},
            {"leftovers", leftovers},
            {"source", from_source},
            {"binary", from_binary},
            {"kernels", kernels},
            {"many", many}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof WAYS / sizeof *WAYS; i++) {
        if (strcmp(argv[1], WAYS[i].word) != 0)
            continue;
        count = argc > 2 ? strtol(argv[2], NULL, 10) : count;
        operands = argv + 2;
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
    fputs("usage: calls_opencl WORD [COUNT | SOURCE [FLAGS]]\n", stderr);
    return 2;
}
