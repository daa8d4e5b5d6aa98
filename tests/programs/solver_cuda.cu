/* A small solver, with faults to plant. solver.h has its words. */
#include "solver.h"

enum Variant { PLAIN, WRONG, REORDERED, SLOW };

template <Variant VARIANT> __device__ float diffused(const float *in, int i, int n)
{
    float left = in[i > 0 ? i - 1 : i], right = in[i < n - 1 ? i + 1 : i];
    float value = VARIANT == REORDERED ? 0.3f * (left + right) + 0.4f * in[i]
                                       : 0.3f * left + 0.4f * in[i] + 0.3f * right;
    if (VARIANT == SLOW) {
        float again = value;
        for (int turn = 0; turn < 1000; turn++)
            again = again * 0.5f + 1.0f;
        value = again > 1e30f ? again : value;
    }
    return VARIANT == WRONG && i == n - 1 ? 0 : value;
}

#define FOR_EACH_ITEM(statement)                                                                   \
    int i = blockIdx.x * blockDim.x + threadIdx.x;                                                 \
    if (i < n)                                                                                     \
    statement

__global__ void scale(float *a, const float *w, int n)
{
    FOR_EACH_ITEM(a[i] *= w[i]);
}

__global__ void scale_port(int n, const float *w, float *a)
{
    FOR_EACH_ITEM(a[i] *= w[i]);
}

template <Variant VARIANT> __global__ void diffuse(const float *in, float *out, int n, int step)
{
    FOR_EACH_ITEM(out[i] = diffused<VARIANT>(in, i, n));
}

template <Variant VARIANT>
__global__ void diffuse_port(int step, int n, float *out, const float *in, float unused)
{
    FOR_EACH_ITEM(out[i] = diffused<VARIANT>(in, i, n));
}

/* Compiled code cannot hold the step that the user names, so here that is one more argument. */
__global__ void diffuse(const float *in, float *out, int n, int step, int wrong_step)
{
    FOR_EACH_ITEM(out[i] = diffused<PLAIN>(in, i, n) + (step == wrong_step && i == 7));
}

__global__ void square(const float *in, float *out, int n)
{
    FOR_EACH_ITEM(out[i] = in[i] * in[i]);
}

__global__ void touch(int *marks, int n)
{
    FOR_EACH_ITEM(marks[i] = i);
}

__device__ void add_up(const float *in, float *out, int n, bool squared)
{
    if (blockIdx.x != 0 || threadIdx.x != 0)
        return;
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += squared ? in[i] * in[i] : in[i];
    *out = sum;
}

__global__ void total(const float *in, float *out, int n)
{
    add_up(in, out, n, false);
}

__global__ void square_total(const float *in, float *out, int n)
{
    add_up(in, out, n, true);
}

static Options options;

#define CHECK(call) check(call, #call)

static void check(cudaError_t code, const char *call)
{
    if (code != cudaSuccess) {
        fprintf(stderr, "%s failed: %s\n", call, cudaGetErrorString(code));
        exit(3);
    }
}

template <typename... Types>
static void launch(void (*kernel)(Types...), int items, Types... arguments)
{
    kernel<<<padded_items(&options, items) / GROUP, GROUP>>>(arguments...);
    CHECK(options.wait ? cudaDeviceSynchronize() : cudaGetLastError());
}

template <Variant VARIANT> static void launch_step(const float *in, float *out, int n, int step)
{
    if (options.late)
        launch<const float *, float *, int, int, int>(diffuse, n, in, out, n, step,
                                                      options.late - 2);
    else if (options.port)
        launch(diffuse_port<VARIANT>, n, step, n, out, in, 2.5f);
    else
        launch(diffuse<VARIANT>, n, in, out, n, step);
}

static float *new_buffer(size_t bytes)
{
    float *buffer;
    CHECK(cudaMalloc(&buffer, bytes));
    return buffer;
}

struct Buffers {
    float *a, *b, *w, *squares, *sum;
};

static Buffers make_buffers(size_t bytes)
{
    if (!options.port)
        return {new_buffer(bytes), new_buffer(bytes), new_buffer(bytes), new_buffer(bytes),
                new_buffer(sizeof(float))};
    Buffers on;
    on.sum = new_buffer(sizeof(float));
    on.squares = new_buffer(bytes);
    on.w = new_buffer(bytes);
    on.b = new_buffer(pool_offset(bytes) + bytes);
    on.a = on.b + pool_offset(bytes) / sizeof(float);
    return on;
}

static void run_steps(Buffers *on, float *host, int n)
{
    auto step_once = options.kernel     ? launch_step<WRONG>
                     : options.rounding ? launch_step<REORDERED>
                     : options.slow     ? launch_step<SLOW>
                                        : launch_step<PLAIN>;
    for (int step = 0; step < options.steps; step++) {
        step_once(on->a, on->b, n, step);
        float *written = on->b;
        on->b = on->a;
        on->a = written;
        if (options.roundtrip) {
            CHECK(cudaMemcpy(host, written, n * sizeof *host, cudaMemcpyDeviceToHost));
            CHECK(cudaMemcpy(written, host, n * sizeof *host, cudaMemcpyHostToDevice));
        }
    }
}

int main(int argc, char **argv)
{
    options = read_options(argc, argv);
    int n = options.n;
    size_t bytes = n * sizeof(float);
    Buffers on = make_buffers(bytes);
    float *host = options.pinned ? NULL : (float *)malloc(2 * bytes);
    if (!host)
        CHECK(cudaMallocHost(&host, 2 * bytes));
    fill_input(host, n);
    CHECK(cudaMemcpy(on.a, host, bytes, cudaMemcpyHostToDevice));
    if (options.transfer)
        CHECK(cudaMemset(on.w, 0, bytes));
    CHECK(cudaMemcpy(on.w, host + n, options.transfer ? n / 2 * sizeof(float) : bytes,
                     cudaMemcpyHostToDevice));

    if (options.port)
        launch(scale_port, n, n, (const float *)on.w, on.a);
    else
        launch(scale, n, on.a, (const float *)on.w, n);
    if (options.extra)
        launch(touch, n, (int *)new_buffer(bytes), n);
    run_steps(&on, host, n);
    if (!options.fused)
        launch(square, n, (const float *)on.a, on.squares, n);
    launch(options.fused ? square_total : total, 1,
           (const float *)(options.fused ? on.a : on.squares), on.sum, n);
    CHECK(cudaMemcpy(host, on.sum, sizeof *host, cudaMemcpyDeviceToHost));
    printf("%.9g\n", *host);
    return 0;
}
