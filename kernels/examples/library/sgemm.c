/* cuBLAS against CLBlast for SGEMM, timed by libtwinbench. It is both C and C++.
 *
 *   cc -O2 sgemm.c -o sgemm $(pkg-config --cflags --libs twinbench clblast OpenCL)
 *   ./sgemm [N [RESULT.json]]
 *
 * For cuBLAS, add -DWITH_CUBLAS -I/usr/local/cuda/include -L/usr/local/cuda/lib64 -lcublas
 * -lcudart. CLBlast runs with the parameters that it ships for the device, and is not tuned here.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <twinbench.h>

/* Small whole numbers keep every sum exact in a float, in any order, up to this size. */
enum { LARGEST_N = 16384, LARGEST_VALUE = 8, MOST_PLATFORMS = 16 };
#define UNWRITTEN 0.5f /* no right answer has a fraction */

static size_t n = 1024, bytes;
static float *a, *b, *c; /* n by n, column by column */

#define REQUIRE(holds) require(holds, #holds)
static void require(int holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "sgemm: this failed: %s\n", what);
    exit(TWINBENCH_FAILED);
}

static void multiply(const float *matrix, const double *x, double *product)
{
    for (size_t column = 0; column < n; column++)
        for (size_t row = 0; row < n; row++)
            product[row] += matrix[column * n + row] * x[column];
}

/* Freivalds' check: C x must be A (B x). It finds any one wrong element, in n^2 steps. */
static int c_is_wrong(void)
{
    double *x = (double *)calloc(4 * n, sizeof *x);
    REQUIRE(x != NULL);
    double *bx = x + n, *abx = x + 2 * n, *cx = x + 3 * n;
    for (size_t i = 0; i < n; i++)
        x[i] = 1 + rand() % 1000;
    multiply(b, x, bx);
    multiply(a, bx, abx);
    multiply(c, x, cx);
    int wrong = 0;
    for (size_t i = 0; i < n; i++)
        wrong |= cx[i] != abx[i];
    free(x);
    return wrong;
}

#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

typedef struct {
    cublasHandle_t handle;
    float *a, *b, *c;
} Cublas;

static int cublas_sgemm(cudaStream_t stream, void *data)
{
    const Cublas *on = (const Cublas *)data;
    const float one = 1, zero = 0;
    int size = (int)n;
    cublasStatus_t status = cublasSetStream(on->handle, stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublasSgemm(on->handle, CUBLAS_OP_N, CUBLAS_OP_N, size, size, size, &one, on->a,
                             size, on->b, size, &zero, on->c, size);
    return (int)status;
}

static int cublas_check(cudaStream_t stream, void *data)
{
    return cudaMemcpyAsync(c, ((Cublas *)data)->c, bytes, cudaMemcpyDeviceToHost, stream) ||
           cudaStreamSynchronize(stream) || c_is_wrong();
}

static float *cuda_copy(const float *values)
{
    void *copy = NULL;
    REQUIRE(cudaMalloc(&copy, bytes) == cudaSuccess);
    REQUIRE(cudaMemcpy(copy, values, bytes, cudaMemcpyHostToDevice) == cudaSuccess);
    return (float *)copy;
}

static void add_cublas(twinbench *bench)
{
    static Cublas on;
    cudaError_t code = cudaSetDevice(0);
    if (code != cudaSuccess) {
        fprintf(stderr, "sgemm: cuBLAS is left out: %s\n", cudaGetErrorString(code));
        return;
    }
    REQUIRE(cublasCreate(&on.handle) == CUBLAS_STATUS_SUCCESS);
    on.a = cuda_copy(a), on.b = cuda_copy(b), on.c = cuda_copy(c);
    twinbench_add_cuda(bench, "cuBLAS", 0, cublas_sgemm, NULL, cublas_check, &on);
}
#endif

typedef struct {
    cl_mem a, b, c, scratch;
} Clblast;

/* CLBlastSgemm would allocate its scratch memory in every call. */
static int clblast_sgemm(cl_command_queue queue, void *data)
{
    const Clblast *on = (const Clblast *)data;
    return CLBlastSgemmWithTempBuffer(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo,
                                      n, n, n, 1, on->a, 0, n, on->b, 0, n, 0, on->c, 0, n, &queue,
                                      NULL, on->scratch);
}

static int clblast_check(cl_command_queue queue, void *data)
{
    return clEnqueueReadBuffer(queue, ((Clblast *)data)->c, CL_TRUE, 0, bytes, c, 0, NULL, NULL) ||
           c_is_wrong();
}

/* The first GPU, or else the first device. */
static cl_device_id opencl_device(void)
{
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (size_t type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    fputs("sgemm: there is no OpenCL device; see twinbench devices\n", stderr);
    exit(TWINBENCH_UNAVAILABLE);
}

static cl_mem opencl_buffer(cl_context context, size_t size, float *values)
{
    cl_mem buffer = clCreateBuffer(context, values ? CL_MEM_COPY_HOST_PTR : 0, size, values, NULL);
    REQUIRE(buffer != NULL);
    return buffer;
}

static void add_clblast(twinbench *bench)
{
    static Clblast on;
    cl_device_id device = opencl_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    REQUIRE(queue != NULL);
    size_t scratch = 0;
    REQUIRE(CLBlastSGemmTempBufferSize(CLBlastLayoutColMajor, CLBlastTransposeNo,
                                       CLBlastTransposeNo, n, n, n, 0, n, 0, n, 0, n, &queue,
                                       &scratch) == CLBlastSuccess);
    on.a = opencl_buffer(context, bytes, a);
    on.b = opencl_buffer(context, bytes, b);
    on.c = opencl_buffer(context, bytes, c);
    on.scratch = scratch ? opencl_buffer(context, scratch, NULL) : NULL;
    twinbench_add_opencl(bench, "CLBlast", queue, clblast_sgemm, NULL, clblast_check, &on);
}

int main(int count, char **words)
{
    char *end = NULL, name[32];
    n = count > 1 ? strtoul(words[1], &end, 10) : n;
    if (count > 3 || (end && *end) || n < 1 || n > LARGEST_N) {
        fprintf(stderr, "usage: sgemm [N [RESULT.json]], with N from 1 to %d\n", LARGEST_N);
        return TWINBENCH_USAGE;
    }
    bytes = n * n * sizeof(float);
    a = (float *)malloc(bytes), b = (float *)malloc(bytes), c = (float *)malloc(bytes);
    REQUIRE(a && b && c);
    for (size_t i = 0; i < n * n; i++) {
        a[i] = (float)(rand() % (2 * LARGEST_VALUE + 1) - LARGEST_VALUE);
        b[i] = (float)(rand() % (2 * LARGEST_VALUE + 1) - LARGEST_VALUE);
        c[i] = UNWRITTEN;
    }

    snprintf(name, sizeof name, "sgemm %zu", n);
    twinbench *bench = twinbench_create(name);
#ifdef WITH_CUBLAS
    add_cublas(bench);
#endif
    add_clblast(bench);
    twinbench_status status = twinbench_run(bench);
    fputs(twinbench_report(bench), stdout);
    if (status == TWINBENCH_OK && count > 2 && (status = twinbench_save(bench, words[2])))
        fprintf(stderr, "sgemm: %s\n", twinbench_error(bench));
    twinbench_destroy(bench);
    return (int)status;
}
