/* A small solver, with faults to plant. solver.h has its words. */
#include "opencl_host.h"
#include "solver.h"

/* The port differs from the original as a real one does: in its text, and by no macro. */
static const char SOURCE[] =
    "__kernel void scale%1$s(%2$s)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    if (i < n)\n"
    "        a[i] *= w[i];\n"
    "}\n"
    "__kernel void diffuse%1$s(%3$s)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    if (i >= n)\n"
    "        return;\n"
    "    float left = in[i > 0 ? i - 1 : i], right = in[i < n - 1 ? i + 1 : i];\n"
    "    float value = %4$s;\n"
    "%5$s%6$s%7$s"
    "    out[i] = value;\n"
    "}\n"
    "__kernel void square%1$s(__global const float *in, __global float *out, int n)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    if (i < n)\n"
    "        out[i] = in[i] * in[i];\n"
    "}\n"
    "__kernel void %8$stotal%1$s(__global const float *in, __global float *out, int n)\n"
    "{\n"
    "    if (get_global_id(0) != 0)\n"
    "        return;\n"
    "    float sum = 0;\n"
    "    for (int i = 0; i < n; i++)\n"
    "        sum += %9$s;\n"
    "    *out = sum;\n"
    "}\n"
    "__kernel void touch%1$s(__global int *marks, int n)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    if (i < n)\n"
    "        marks[i] = i;\n"
    "}\n";

static const char SLOW[] = "    float again = value;\n"
                           "    for (int turn = 0; turn < 1000; turn++)\n"
                           "        again = again * 0.5f + 1.0f;\n"
                           "    value = again > 1e30f ? again : value;\n";

static Options options;
static cl_command_queue queue;
static cl_kernel scale, diffuse, square, total, touch;

static void replace_kernel(cl_kernel *kernel, cl_program program, const char *name)
{
    char full_name[32];
    snprintf(full_name, sizeof full_name, "%s%s", name, options.port ? "_port" : "");
    if (*kernel)
        CHECK(clReleaseKernel(*kernel));
    *kernel = new_kernel(program, full_name);
}

static void build_kernels(void)
{
    char source[4096], late[96] = "";
    if (options.late)
        snprintf(late, sizeof late, "    if (step == %d && i == 7)\n        value += 1;\n",
                 options.late - 2);
    snprintf(source, sizeof source, SOURCE, options.port ? "_port" : "",
             options.port ? "int n, __global const float *w, __global float *a"
                          : "__global float *a, __global const float *w, int n",
             options.port
                 ? "int step, int n, __global float *out, __global const float *in, float unused"
                 : "__global const float *in, __global float *out, int n, int step",
             options.rounding ? "0.3f * (left + right) + 0.4f * in[i]"
                              : "0.3f * left + 0.4f * in[i] + 0.3f * right",
             options.kernel ? "    if (i == n - 1)\n        value = 0;\n" : "", late,
             options.slow ? SLOW : "", options.fused ? "square_" : "",
             options.fused ? "in[i] * in[i]" : "in[i]");
    cl_program program = build(source, NULL);
    replace_kernel(&scale, program, "scale");
    replace_kernel(&diffuse, program, "diffuse");
    replace_kernel(&square, program, "square");
    replace_kernel(&total, program, options.fused ? "square_total" : "total");
    replace_kernel(&touch, program, "touch");
    CHECK(clReleaseProgram(program));
}

typedef struct {
    size_t size;
    const void *value;
} Argument;

#define ARG(variable) ((Argument){sizeof(variable), &(variable)})
#define LAUNCH(kernel, items, ...) launch(kernel, items, (Argument[]){__VA_ARGS__, {0}})

static void launch(cl_kernel kernel, int items, const Argument *arguments)
{
    for (cl_uint i = 0; arguments[i].size; i++)
        CHECK(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
    size_t global = padded_items(&options, items), local = GROUP;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    if (options.wait)
        CHECK(clFinish(queue));
}

static cl_mem part_of(cl_mem pool, size_t offset, size_t size)
{
    cl_buffer_region region = {offset, size};
    return made(clCreateSubBuffer(pool, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL),
                "a sub-buffer");
}

static float *host_memory(size_t bytes)
{
    if (!options.pinned)
        return made(malloc(bytes), "memory");
    return made(clEnqueueMapBuffer(queue, new_buffer(CL_MEM_ALLOC_HOST_PTR, bytes, NULL), CL_TRUE,
                                   CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL),
                "pinned memory");
}

static void upload(cl_mem to, const float *from, size_t bytes)
{
    CHECK(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, bytes, from, 0, NULL, NULL));
}

static void download(float *to, cl_mem from, size_t bytes)
{
    CHECK(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, bytes, to, 0, NULL, NULL));
}

typedef struct {
    cl_mem a, b, w, squares, sum;
} Buffers;

static Buffers make_buffers(size_t bytes)
{
    Buffers on;
    if (options.port) {
        on.sum = new_buffer(0, sizeof(float), NULL);
        on.squares = new_buffer(0, bytes, NULL);
        on.w = new_buffer(0, bytes, NULL);
        cl_mem pool = new_buffer(0, pool_offset(bytes) + bytes, NULL);
        on.b = part_of(pool, 0, bytes);
        on.a = part_of(pool, pool_offset(bytes), bytes);
    } else {
        on.a = new_buffer(0, bytes, NULL);
        on.b = new_buffer(0, bytes, NULL);
        on.w = new_buffer(0, bytes, NULL);
        on.squares = new_buffer(0, bytes, NULL);
        on.sum = new_buffer(0, sizeof(float), NULL);
    }
    return on;
}

static void run_steps(Buffers *on, float *host, int n)
{
    float unused = 2.5F;
    for (int step = 0; step < options.steps; step++) {
        if (options.rebuild)
            build_kernels();
        if (options.port)
            LAUNCH(diffuse, n, ARG(step), ARG(n), ARG(on->b), ARG(on->a), ARG(unused));
        else
            LAUNCH(diffuse, n, ARG(on->a), ARG(on->b), ARG(n), ARG(step));
        cl_mem written = on->b;
        on->b = on->a;
        on->a = written;
        if (options.roundtrip) {
            download(host, written, (size_t)n * sizeof *host);
            upload(written, host, (size_t)n * sizeof *host);
        }
    }
}

int main(int argc, char **argv)
{
    options = read_options(argc, argv);
    int n = options.n;
    size_t bytes = (size_t)n * sizeof(float);
    open_device();
    queue = new_queue();
    build_kernels();
    Buffers on = make_buffers(bytes);
    static float *host;
    host = host_memory(2 * bytes);
    fill_input(host, n);
    upload(on.a, host, bytes);
    if (options.transfer)
        CHECK(
            clEnqueueFillBuffer(queue, on.w, &(float){0}, sizeof(float), 0, bytes, 0, NULL, NULL));
    upload(on.w, host + n, options.transfer ? (size_t)(n / 2) * sizeof(float) : bytes);

    if (options.port)
        LAUNCH(scale, n, ARG(n), ARG(on.w), ARG(on.a));
    else
        LAUNCH(scale, n, ARG(on.a), ARG(on.w), ARG(n));
    if (options.extra) {
        cl_mem marks = new_buffer(0, bytes, NULL);
        LAUNCH(touch, n, ARG(marks), ARG(n));
    }
    run_steps(&on, host, n);
    if (!options.fused)
        LAUNCH(square, n, ARG(on.a), ARG(on.squares), ARG(n));
    LAUNCH(total, 1, options.fused ? ARG(on.a) : ARG(on.squares), ARG(on.sum), ARG(n));
    download(host, on.sum, sizeof *host);
    printf("%.9g\n", (double)*host);
    return 0;
}
