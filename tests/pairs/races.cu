/* Work on two streams. usage: races MODE PORT, where the port, 1, leaves out a wait. */
#include <cuda_runtime.h>
#include <stdio.h>
#include <string.h>

enum { ITEMS = 256, BYTES = ITEMS * sizeof(float) };

__global__ void make(float *x)
{
    x[threadIdx.x] = threadIdx.x + 1.5f;
}

__global__ void use(const float *x, float *y)
{
    y[threadIdx.x] += 2 * x[threadIdx.x];
}

__global__ void sum(float *y, float step)
{
    atomicAdd(y, step * (threadIdx.x + 1));
}

int main(int, char **argv)
{
    const char *mode = argv[1];
    bool port = *argv[2] == '1', is_graph = !strcmp(mode, "graph");
    float *x, *y, *host;
    cudaStream_t first, second;
    cudaEvent_t made;
    cudaMalloc(&x, BYTES);
    cudaMalloc(&y, BYTES);
    cudaMallocHost(&host, BYTES);
    cudaMemset(x, 0, BYTES);
    cudaMemset(y, 0, BYTES);
    cudaDeviceSynchronize();
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&made);
    if (!strcmp(mode, "streams") || is_graph) {
        if (is_graph) {
            cudaStreamBeginCapture(second, cudaStreamCaptureModeGlobal);
            cudaEventRecord(made, second);
            cudaStreamWaitEvent(first, made);
        }
        make<<<1, ITEMS, 0, first>>>(x);
        cudaEventRecord(made, first);
        if (!port)
            cudaStreamWaitEvent(second, made);
        use<<<1, ITEMS, 0, second>>>(x, y);
        if (is_graph) {
            cudaGraph_t graph;
            cudaGraphExec_t ready;
            cudaStreamWaitEvent(second, made);
            cudaStreamEndCapture(second, &graph);
            cudaGraphInstantiateWithFlags(&ready, graph, 0);
            cudaGraphLaunch(ready, second);
        }
    } else if (!strcmp(mode, "legacy")) {
        make<<<1, ITEMS, 0, first>>>(x);
        use<<<1, ITEMS, 0, port ? cudaStreamLegacy : first>>>(x, y);
    } else if (!strcmp(mode, "halves")) {
        make<<<1, ITEMS / 2, 0, first>>>(y);
        make<<<1, ITEMS / 2, 0, port ? second : first>>>(y + ITEMS / 2);
    } else if (!strcmp(mode, "atomics")) {
        sum<<<1, ITEMS, 0, first>>>(y, 0.1f);
        sum<<<1, ITEMS, 0, port ? second : first>>>(y, 0.37f);
    } else {
        for (int turn = 0; turn < 3; turn++) {
            for (int i = 0; i < ITEMS; i++)
                host[i] = turn + i;
            cudaMemcpyAsync(x, host, BYTES, cudaMemcpyHostToDevice, first);
            use<<<1, ITEMS, 0, first>>>(x, y);
            if (!port)
                cudaStreamSynchronize(first);
        }
    }
    cudaError_t code = cudaMemcpy(host, y, BYTES, cudaMemcpyDeviceToHost);
    printf("%g\n", host[0]);
    return code != cudaSuccess;
}
