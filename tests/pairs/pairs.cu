/* The CUDA pairs in tests/cli/test_diff_pairs.py. usage: pairs NAME 0|1, where 1 is the port. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 32, ROWS = 32, COUNT = WIDTH * ROWS, BYTES = COUNT * sizeof(float) };

static int port;
static float host[COUNT], *x;
static __device__ float table[COUNT];

static void check(cudaError_t code)
{
    if (code != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(code));
        exit(3);
    }
}

__global__ void add(float *values, float amount)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void add_to_table(const float *values)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    table[i] += values[i];
}

static void add_turns(float *values, int turns, cudaStream_t stream = 0)
{
    for (int turn = 0; turn < turns; turn++)
        add<<<ROWS, WIDTH, 0, stream>>>(values, 1);
}

static void download(size_t first, size_t count)
{
    check(cudaMemcpy(host + first, x + first, count * sizeof(float), cudaMemcpyDeviceToHost));
}

static void download_rows(size_t width)
{
    size_t pitch = WIDTH * sizeof(float);
    check(cudaMemcpy2D(host, pitch, x, pitch, width * sizeof(float), ROWS, cudaMemcpyDeviceToHost));
}

static void split(int)
{
    download(0, port ? COUNT / 2 : COUNT);
    if (port)
        download(COUNT / 2, COUNT / 2);
}

static void shortened(int)
{
    download(0, port ? COUNT / 4 : COUNT);
}

static void pinned(int turns)
{
    float *staging;
    add_turns(x, turns);
    check(cudaMallocHost(&staging, BYTES));
    check(cudaMemcpyAsync(port ? staging : host, x, BYTES, cudaMemcpyDeviceToHost));
}

static void rows(int turns)
{
    add_turns(x, turns);
    download_rows(WIDTH - 2);
}

static void symbol(int turns)
{
    for (int turn = 0; turn < turns; turn++)
        add_to_table<<<ROWS, WIDTH>>>(x);
    check(cudaMemcpyFromSymbol(host, table, BYTES));
}

static void mapped(int turns)
{
    float *shared;
    download(0, COUNT);
    check(cudaHostAlloc(&shared, BYTES, cudaHostAllocMapped));
    memset(shared, 0, BYTES);
    add_turns(shared, turns);
}

static void graph(int turns)
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t ready;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_turns(x, turns, stream);
    check(cudaStreamEndCapture(stream, &captured));
    check(cudaGraphInstantiateWithFlags(&ready, captured, 0));
    check(cudaGraphLaunch(ready, stream));
    download(0, COUNT);
}

/* A name that ends in "-wrong" makes the port run one turn too few. */
int main(int, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int turns);
    } PAIRS[] = {{"split", split},   {"short", shortened}, {"pinned", pinned}, {"rows", rows},
                 {"symbol", symbol}, {"mapped", mapped},   {"graph", graph}};
    port = atoi(argv[2]);
    for (int i = 0; i < COUNT; i++)
        host[i] = (float)i;
    check(cudaMalloc(&x, BYTES));
    check(cudaMemcpy(x, host, BYTES, cudaMemcpyHostToDevice));
    add_turns(x, 1);
    for (const auto &pair : PAIRS)
        if (strncmp(argv[1], pair.name, strlen(pair.name)) == 0)
            pair.run(3 - (port && strstr(argv[1], "-wrong")));
    check(cudaDeviceSynchronize());
}
