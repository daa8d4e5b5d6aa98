/* A host clock around building a graph and launching it, and around a launch alone. */
#include "setup_cuda.h"

__global__ void empty()
{
}

static cudaGraphExec_t build_graph(cudaStream_t stream, int kernels)
{
    cudaGraph_t captured;
    cudaGraphExec_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kernels; i++)
        empty<<<1, 1, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&graph, captured, 0));
    CHECK(cudaGraphDestroy(captured));
    return graph;
}

int main()
{
    cudaStream_t stream;
    cudaGraphExec_t graph;
    double begin, us;
    CHECK(cudaStreamCreate(&stream));
    empty<<<1, 1, 0, stream>>>(); // loads the kernel
    CHECK(cudaStreamSynchronize(stream));

    /* wrong */
    begin = now_us();
    graph = build_graph(stream, 50); // captures and instantiates
    CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    us = now_us() - begin;
    /* end */
    printf("wrong: %.2f us\n", us);

    /* right */
    begin = now_us(); // once it is built, and has run
    CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    us = now_us() - begin;
    /* end */
    printf("right: %.2f us\n", us);
    return 0;
}
