/* A small program for each kind of OpenCL work, whose result depends on all that it did. It prints
 * the sum of the integers that it received. usage: kinds_opencl WORD */
#include "opencl_host.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum { SIDE = 4, ITEMS = SIDE * SIDE * SIDE, BYTES = ITEMS * sizeof(int), EXIT_UNSUPPORTED = 77 };

#define CL(...) #__VA_ARGS__
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define AT(...) ((const size_t[3]){__VA_ARGS__})
#define ALONE 0, NULL, NULL /* no wait list, and no event */

static cl_command_queue queue;
static cl_program basics;
static int ramp[ITEMS]; /* 0, 1, 2... */
static _Atomic long total;

static void require(bool present)
{
    if (!present)
        exit(EXIT_UNSUPPORTED);
}

static bool lists(cl_device_info what, const char *word)
{
    static char text[1 << 14];
    return clGetDeviceInfo(device, what, sizeof text, text, NULL) == CL_SUCCESS &&
           strstr(text, word);
}

static cl_mem new_ramp(void)
{
    return new_buffer(CL_MEM_COPY_HOST_PTR, BYTES, ramp);
}

/* Multiplies by 2 and adds `value`, so that the order of launches shows. */
static cl_kernel step_of(cl_mem memory, int value)
{
    cl_kernel kernel = new_kernel(basics, "advance");
    SET(kernel, 0, memory);
    SET(kernel, 1, value);
    return kernel;
}

static void run(cl_kernel kernel)
{
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, AT(ITEMS), NULL, ALONE));
}

static void add_up(const int *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        total += values[i];
}

static void receive(cl_mem memory)
{
    int values[ITEMS];
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, BYTES, values, ALONE));
    add_up(values, ITEMS);
}

static void run_on_ramp(cl_program program, int times)
{
    cl_mem memory = new_ramp();
    cl_kernel kernel = new_kernel(program, "f");
    SET(kernel, 0, memory);
    for (int i = 0; i < times; i++)
        run(kernel);
    receive(memory);
}

/* A cube of side 2 goes from the host's corner to the middle of a buffer, to the far corner of
 * another, and back. */
static void boxes(void)
{
    enum { ROW = SIDE * sizeof(int), SLICE = SIDE * ROW };
    const size_t *box = AT(2 * sizeof(int), 2, 2), *middle = AT(sizeof(int), 1, 1),
                 *corner = AT(2 * sizeof(int), 2, 2);
    cl_mem first = new_buffer(0, BYTES, NULL), second = new_ramp();
    int values[8];
    CHECK(clEnqueueWriteBufferRect(queue, first, CL_FALSE, middle, AT(0), box, ROW, SLICE, ROW,
                                   SLICE, ramp, ALONE));
    CHECK(clEnqueueCopyBufferRect(queue, first, second, middle, corner, box, ROW, SLICE, ROW, SLICE,
                                  ALONE));
    run(step_of(second, 1));
    CHECK(clEnqueueReadBufferRect(queue, second, CL_TRUE, corner, AT(0), box, ROW, SLICE, 0, 0,
                                  values, ALONE));
    add_up(values, 8);
}

static void sub_buffer(void)
{
    enum { ORIGIN = 4096 }; /* aligned on any device */
    cl_mem parent = new_buffer(0, ORIGIN + BYTES, NULL);
    cl_mem part = made(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                         &(cl_buffer_region){ORIGIN, BYTES}, NULL),
                       "a sub-buffer");
    CHECK(clEnqueueFillBuffer(queue, parent, (int[]){1, 3}, 8, 0, ORIGIN + BYTES, ALONE));
    CHECK(clEnqueueNDRangeKernel(queue, step_of(part, 5), 1, AT(ITEMS - 4), AT(4), NULL, ALONE));
    receive(part);
}

static int *new_svm(cl_device_svm_capabilities needed, cl_svm_mem_flags flags)
{
    cl_device_svm_capabilities has = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof has, &has, NULL);
    require(has & needed);
    return made(clSVMAlloc(context, CL_MEM_READ_WRITE | flags, BYTES, 0), "SVM");
}

/* The kernel reaches one array through a struct, and the other through a pointer in memory. */
static void pointers(void)
{
    const char *source = CL(
        typedef struct { ulong to; } Box; kernel void f(global ulong * table, Box box) {
            size_t i = get_global_id(0);
            ((global int *)box.to)[i] += ((global int *)table[1])[i % 8];
        });
    int *arrays[3], values[ITEMS];
    for (size_t i = 0; i < 3; i++)
        arrays[i] = new_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 0);
    int *from = arrays[0], *to = arrays[1], **table = (int **)arrays[2];
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, from, ramp, BYTES, ALONE));
    CHECK(clEnqueueSVMMemFill(queue, to, &(int){100}, sizeof(int), BYTES, ALONE));
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, (void *)table, BYTES, ALONE));
    table[1] = from + 10;
    CHECK(clEnqueueSVMUnmap(queue, (void *)table, ALONE));
    cl_kernel kernel = new_kernel(build(source, NULL), "f");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, (void *)table));
    SET(kernel, 1, to);
    /* PoCL 3.1 refuses this, and does not need it. */
    clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof arrays, (void *)arrays);
    run(kernel);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, values, to, BYTES, ALONE));
    add_up(values, ITEMS);
}

/* The host and the kernel take turns on the same memory, with no transfer. */
static void shared(void)
{
    int *values = new_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    cl_kernel kernel = step_of(NULL, 1);
    memcpy(values, ramp, BYTES);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, values));
    for (int turn = 0; turn < 2; turn++) {
        values[turn] = 1000;
        run(kernel);
        CHECK(clFinish(queue));
    }
    add_up(values, ITEMS);
}

/* One kernel keeps a pointer to shared memory, and only that leads the next one there. */
static void kept_pointer(void)
{
    const char *source = CL(
        kernel void keep(global ulong * table, global int *a) {
            table[0] = (ulong)a;
        } kernel void use(global ulong * table) {
            ((global int *)table[0])[get_global_id(0)] += 1;
        });
    int *values = new_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    cl_program program = build(source, NULL);
    cl_kernel keep = new_kernel(program, "keep"), use = new_kernel(program, "use");
    cl_mem table = new_buffer(0, BYTES, NULL);
    memcpy(values, ramp, BYTES);
    SET(keep, 0, table);
    CHECK(clSetKernelArgSVMPointer(keep, 1, values));
    run(keep);
    CHECK(clFinish(queue));
    SET(use, 0, table);
    run(use);
    CHECK(clFinish(queue));
    add_up(values, ITEMS);
}

static void variables(void)
{
    const char *source = CL(global int calls[64] = {7}; kernel void f(global int *a) {
        a[get_global_id(0)] += ++calls[get_global_id(0)];
    });
    cl_program program = made(clCreateProgramWithSource(context, 1, &source, NULL, NULL), "source");
    require(clBuildProgram(program, 1, &device, "-cl-std=CL2.0", NULL, NULL) == CL_SUCCESS ||
            clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL) == CL_SUCCESS);
    run_on_ramp(program, 3);
}

static cl_mem new_image(cl_channel_type type, cl_image_desc shape, void *pixels)
{
    return made(clCreateImage(context, pixels ? CL_MEM_COPY_HOST_PTR : 0,
                              &(cl_image_format){CL_RGBA, type}, &shape, pixels, NULL),
                "an image");
}

/* Four pixels pass through each kind of image, by each kind of copy, over a fill of ones. */
static void images(void)
{
    const char *source = CL(kernel void f(read_only image3d_t in, write_only image2d_t out) {
        int x = get_global_id(0) % 4, y = get_global_id(0) / 4;
        write_imagei(out, (int2)(x, y), 2 * read_imagei(in, (int4)(x, y % 4, y / 4, 0)));
    });
    cl_channel_type type = CL_SIGNED_INT32;
    cl_mem layers = new_image(
        type, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, .image_array_size = 3}, NULL);
    cl_mem cube =
        new_image(type, (cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 4, 4, .image_depth = 4}, NULL);
    cl_mem flat =
        new_image(type, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, .image_height = 16}, NULL);
    cl_mem line = new_image(type, (cl_image_desc){CL_MEM_OBJECT_IMAGE1D, .image_width = 4}, NULL);
    cl_mem between = new_buffer(0, BYTES, NULL);
    const size_t *square = AT(2, 2, 1), *row = AT(4, 1, 1);
    size_t pitch;
    CHECK(clEnqueueWriteImage(queue, layers, CL_FALSE, AT(0, 0, 2), square, 64, 0, ramp, ALONE));
    CHECK(clEnqueueCopyImageToBuffer(queue, layers, between, AT(0, 0, 2), square, 32, ALONE));
    CHECK(clEnqueueCopyBufferToImage(queue, between, line, 32, AT(0), row, ALONE));
    CHECK(clEnqueueFillImage(queue, cube, (int[]){1, 1, 1, 1}, AT(0), AT(4, 4, 4), ALONE));
    CHECK(clEnqueueCopyImage(queue, line, cube, AT(0), AT(0, 1, 2), row, ALONE));
    cl_kernel kernel = new_kernel(build(source, NULL), "f");
    SET(kernel, 0, cube);
    SET(kernel, 1, flat);
    run(kernel);
    int values[16];
    CHECK(clEnqueueReadImage(queue, flat, CL_TRUE, AT(0, 8), row, 0, 0, values, ALONE));
    add_up(values, 16);
    add_up(made(clEnqueueMapImage(queue, flat, CL_TRUE, CL_MAP_READ, AT(0, 9), row, &pitch, NULL,
                                  ALONE, NULL),
                "a mapping"),
           16);
}

/* Halfway between two pixels of 0 and 100, and beyond the edge: each mode gives another value. */
static void samplers(void)
{
    const char *source = CL(kernel void f(global int *a, read_only image2d_t in, sampler_t how) {
        float x = get_global_id(0) % 2 ? 1.0f : 9.5f;
        a[get_global_id(0)] = rint(read_imagef(in, how, (float2)(x, 0.5f)).x);
    });
    cl_mem memory = new_ramp(),
           image = new_image(CL_FLOAT, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, .image_height = 1},
                             (float[8]){[4] = 100});
    cl_kernel kernel = new_kernel(build(source, NULL), "f");
    SET(kernel, 0, memory);
    SET(kernel, 1, image);
    for (int turn = 0; turn < 2; turn++) { /* the second may get the first's handle */
        cl_sampler how = made(clCreateSampler(context, CL_FALSE,
                                              turn ? CL_ADDRESS_CLAMP : CL_ADDRESS_CLAMP_TO_EDGE,
                                              turn ? CL_FILTER_NEAREST : CL_FILTER_LINEAR, NULL),
                              "a sampler");
        SET(kernel, 2, how);
        run(kernel);
        receive(memory);
        CHECK(clReleaseSampler(how));
    }
}

static void find(const char *name, void *function)
{
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, (void *)&platform, NULL));
    void *address = made(clGetExtensionFunctionAddressForPlatform(platform, name), name);
    memcpy(function, (void *)&address, sizeof address);
}

/* Two kernels, run twice. Not every version of the headers declares these calls. */
static void command_buffer(void)
{
    void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *);
    cl_int (*add)(void *, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *,
                  const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void *);
    cl_int (*finalize)(void *);
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);
    require(lists(CL_DEVICE_EXTENSIONS, "cl_khr_command_buffer"));
    find("clCreateCommandBufferKHR", (void *)&create);
    find("clCommandNDRangeKernelKHR", (void *)&add);
    find("clFinalizeCommandBufferKHR", (void *)&finalize);
    find("clEnqueueCommandBufferKHR", (void *)&enqueue);
    cl_mem memory = new_ramp();
    void *commands = made(create(1, &queue, NULL, NULL), "a command buffer");
    cl_uint first;
    CHECK(add(commands, NULL, NULL, step_of(memory, 1), 1, NULL, AT(ITEMS), AT(1), 0, NULL, &first,
              NULL));
    CHECK(add(commands, NULL, NULL, step_of(memory, 5), 1, NULL, AT(ITEMS), AT(1), 1, &first, NULL,
              NULL));
    CHECK(finalize(commands));
    for (int turn = 0; turn < 2; turn++) {
        CHECK(enqueue(0, NULL, commands, ALONE));
        CHECK(clFinish(queue));
    }
    receive(memory);
}

static cl_program compile(const char *source, const char *flags)
{
    const char *text = "#define BASE 10\n", *name = "base.h";
    cl_program header = made(clCreateProgramWithSource(context, 1, &text, NULL, NULL), "a header");
    cl_program part = made(clCreateProgramWithSource(context, 1, &source, NULL, NULL), "a part");
    CHECK(clCompileProgram(part, 1, &device, flags, 1, &header, &name, NULL, NULL));
    return part;
}

/* Each part has options of its own, and one includes a header that is no file. */
static void linked(void)
{
    cl_program parts[] = {
        compile("#include \"base.h\"\nint extra(void) { return BASE * N; }", "-DN=2"),
        compile(CL(int extra(void);
                   kernel void f(global int *a) { a[get_global_id(0)] += extra() + N; }),
                "-DN=3")
    };
    run_on_ramp(
        made(clLinkProgram(context, 1, &device, NULL, 2, parts, NULL, NULL, NULL), "a program"), 1);
}

/* kernel void f(global uint *a) { *a = 1000; } */
static void spir_v(void)
{
    // clang-format off
    static const cl_uint WORDS[] = {
        0x07230203, 0x10000, 0, 9, 0, /* version 1.0, with identifiers below 9 */
        0x20011, 4, 0x20011, 6,       /* Capability Addresses, and Kernel */
        0x3000e, 2, 2,                /* MemoryModel Physical64 OpenCL */
        0x4000f, 6, 6, 'f',           /* EntryPoint Kernel %6 "f" */
        0x20013, 1,                   /* %1 = TypeVoid */
        0x40015, 2, 32, 0,            /* %2 = TypeInt 32 */
        0x40020, 3, 5, 2,             /* %3 = TypePointer CrossWorkgroup %2 */
        0x40021, 4, 1, 3,             /* %4 = TypeFunction %1 %3 */
        0x4002b, 2, 5, 1000,          /* %5 = Constant %2 1000 */
        0x50036, 1, 6, 0, 4,          /* %6 = Function %1 None %4 */
        0x30037, 3, 7,                /* %7 = FunctionParameter %3 */
        0x200f8, 8,                   /* %8 = Label */
        0x3003e, 7, 5,                /* Store %7 %5 */
        0x100fd, 0x10038};            /* Return, FunctionEnd */
    // clang-format on
    require(lists(CL_DEVICE_IL_VERSION, "SPIR-V"));
    cl_program program = made(clCreateProgramWithIL(context, WORDS, sizeof WORDS, NULL), "SPIR-V");
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    run_on_ramp(program, 1);
}

/* The launch that is enqueued first runs last, since it waits for the host. */
static void queues(void)
{
    cl_mem memory = new_ramp();
    cl_command_queue other = new_queue();
    cl_event gate = made(clCreateUserEvent(context, NULL), "an event"), late;
    CHECK(clEnqueueNDRangeKernel(other, step_of(memory, 5), 1, NULL, AT(ITEMS), NULL, 1, &gate,
                                 &late));
    run(step_of(memory, 1));
    CHECK(clFinish(queue));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFlush(other));
    CHECK(clEnqueueBarrierWithWaitList(queue, 1, &late, NULL));
    receive(memory);
}

static void *take_steps(void *unused)
{
    cl_mem memory = new_ramp();
    for (int i = 0; i < 3; i++)
        run(step_of(memory, 1));
    receive(memory);
    return unused;
}

/* They share one queue. */
static void threads(void)
{
    pthread_t started[4];
    for (size_t i = 0; i < 4; i++)
        CHECK(pthread_create(&started[i], NULL, take_steps, NULL));
    for (size_t i = 0; i < 4; i++)
        pthread_join(started[i], NULL);
}

/* Launch 3 of 4 has a path for Intel's runtime, which leaves out element 63. */
static void vendor_path(void)
{
    const char *source = "kernel void negate(global int *a) {\n"
                         "#ifdef cl_intel_subgroups\n"
                         "    if (get_global_id(0) < get_global_size(0) - 1)\n"
                         "#endif\n"
                         "    a[get_global_id(0)] *= -1;\n"
                         "}";
    cl_mem memory = new_ramp();
    cl_kernel negate = new_kernel(build(source, NULL), "negate"), step = step_of(memory, 1);
    SET(negate, 0, memory);
    for (int launch = 1; launch <= 4; launch++)
        run(launch == 3 ? negate : step);
    receive(memory);
}

static const struct {
    const char *word;
    void (*run)(void);
} KINDS[] = {{"boxes", boxes},
             {"sub-buffer", sub_buffer},
             {"pointers", pointers},
             {"shared", shared},
             {"kept-pointer", kept_pointer},
             {"variables", variables},
             {"images", images},
             {"samplers", samplers},
             {"command-buffer", command_buffer},
             {"linked", linked},
             {"spir-v", spir_v},
             {"queues", queues},
             {"threads", threads},
             {"vendor-path", vendor_path}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof KINDS / sizeof *KINDS; i++) {
        if (strcmp(argv[1], KINDS[i].word) != 0)
            continue;
        for (int at = 0; at < ITEMS; at++)
            ramp[at] = at;
        open_device();
        queue = new_queue();
        basics = build(CL(kernel void advance(global int *a, int value) {
                           a[get_global_id(0)] = 2 * a[get_global_id(0)] + value;
                       }),
                       NULL);
        KINDS[i].run();
        printf("%ld\n", total);
        return 0;
    }
    fputs("usage: kinds_opencl WORD\n", stderr);
    return 2;
}
