/* Graphs, from stream capture and built by hand. */
#include "ways.h"

#include <vector>

typedef std::vector<cudaGraphNode_t> Nodes;

template <class Calls> static cudaGraph_t captured(cudaStream_t stream, Calls calls)
{
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    calls();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0)
{
    cudaGraphExec_t ready;
    CHECK(cudaGraphInstantiateWithFlags(&ready, graph, flags));
    return ready;
}

static void run(cudaGraphExec_t ready, cudaStream_t stream = 0)
{
    CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaStreamSynchronize(stream));
}

struct Mix {
    unsigned *to, *from, value;
    void *arguments[3] = {&to, &from, &value};
    cudaKernelNodeParams node = {(void *)mix, 1, ITEMS, 0, arguments};
};

static cudaGraphNode_t add_mix(cudaGraph_t graph, const Nodes &after, const Mix &kernel)
{
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel.node));
    return node;
}

/* Two streams fork and join. The graph is destroyed before its launches. */
WAY(graph_captured, 9)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *c = new_buffer(3);
    unsigned *in = new_pinned(4), *out = new_pinned(5);
    cudaStream_t stream = new_stream(), side = new_stream();
    cudaEvent_t fork = new_event(), join = new_event();
    cudaGraph_t graph = captured(stream, [&] {
        CHECK(cudaMemcpyAsync(c, in, BYTES, cudaMemcpyHostToDevice, stream));
        CHECK(cudaMemsetAsync(c + 8, 3, 40, stream));
        CHECK(cudaEventRecord(fork, stream));
        CHECK(cudaStreamWaitEvent(side, fork));
        mix<<<1, ITEMS, 0, stream>>>(a, c, 1);
        mix<<<1, ITEMS, 0, side>>>(b, c, 2);
        CHECK(cudaEventRecord(join, side));
        CHECK(cudaStreamWaitEvent(stream, join));
        mix<<<1, ITEMS, 0, stream>>>(a, b, 3);
        CHECK(cudaMemcpyAsync(out, a, BYTES, cudaMemcpyDeviceToHost, stream));
    });
    cudaGraphExec_t ready = instantiate(graph);
    CHECK(cudaGraphDestroy(graph));
    for (unsigned i = 0; i < 3; i++) {
        set_values(in, 6 + i);
        run(ready, stream);
        show_host(out);
    }
}

/* The nodes are added in another order than they run, and the graph changes after instantiation. */
WAY(graph_built, 8)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2);
    cudaGraph_t graph = new_graph(), child = new_graph();
    add_mix(child, {add_mix(child, {}, {a, b, 1})}, {b, a, 2});
    cudaGraphNode_t last = add_mix(graph, {}, {a, b, 3}), first = add_mix(graph, {}, {b, a, 4});
    cudaGraphNode_t inner, copy, empty;
    CHECK(cudaGraphAddChildGraphNode(&inner, graph, &first, 1, child));
    CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &inner, 1, a, b + 9, 64, cudaMemcpyDefault));
    CHECK(cudaGraphAddEmptyNode(&empty, graph, &copy, 1));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddDependencies(graph, &empty, &last, NULL, 1));
#else
    CHECK(cudaGraphAddDependencies(graph, &empty, &last, 1));
#endif
    cudaGraphExec_t ready = instantiate(graph);
    Mix unused = {a, a, 5};
    CHECK(cudaGraphKernelNodeSetParams(first, &unused.node));
    run(ready);
    run(ready);
    show(a);
}

WAY(graph_memory, 4)
{
    unsigned *a = new_buffer(1), *brief, *lasting;
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = captured(stream, [&] {
        CHECK(cudaMallocAsync(&brief, BYTES, stream));
        CHECK(cudaMemsetAsync(brief, 5, BYTES, stream));
        mix<<<1, ITEMS, 0, stream>>>(a, brief, 1);
        CHECK(cudaFreeAsync(brief, stream));
        CHECK(cudaMallocAsync(&lasting, BYTES, stream));
        CHECK(cudaMemsetAsync(lasting, 6, BYTES, stream));
        mix<<<1, ITEMS, 0, stream>>>(lasting, a, 2);
    });
    cudaGraphExec_t ready = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    for (int i = 0; i < 2; i++) {
        run(ready, stream);
        show(lasting);
    }
}

WAY(graph_events, 3)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *host = new_pinned(3);
    cudaStream_t before = new_stream(), during = new_stream(), after = new_stream();
    cudaEvent_t start = new_event(), end = new_event();
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t wait, record;
    CHECK(cudaGraphAddEventWaitNode(&wait, graph, NULL, 0, start));
    cudaGraphNode_t kernel = add_mix(graph, {wait}, {b, a, 2});
    CHECK(cudaGraphAddEventRecordNode(&record, graph, &kernel, 1, end));
    cudaGraphExec_t ready = instantiate(graph);
    mix<<<1, ITEMS, 0, before>>>(a, b, 1);
    CHECK(cudaEventRecord(start, before));
    CHECK(cudaGraphLaunch(ready, during));
    CHECK(cudaStreamWaitEvent(after, end));
    mix<<<1, ITEMS, 0, after>>>(a, b, 3);
    CHECK(cudaMemcpyAsync(host, a, BYTES, cudaMemcpyDeviceToHost, after));
    CHECK(cudaStreamSynchronize(after));
    show_host(host);
}

struct Chain {
    cudaGraph_t graph = new_graph(), child = new_graph();
    cudaMemsetParams how;
    cudaGraphNode_t fill, copy, kernel, inner;

    Chain(unsigned *a, unsigned *b, unsigned value) : how{b, 0, value, 4, 16, 1}
    {
        add_mix(child, {}, {b, a, value});
        CHECK(cudaGraphAddMemsetNode(&fill, graph, NULL, 0, &how));
        CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, a, b + value, 64,
                                       cudaMemcpyDeviceToDevice));
        kernel = add_mix(graph, {copy}, {a, b, value});
        CHECK(cudaGraphAddChildGraphNode(&inner, graph, &kernel, 1, child));
    }
};

/* A node stays disabled through an update, and is still known by the first graph's handle. */
WAY(graph_updated, 8)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2);
    Chain first(a, b, 1), second(a, b, 2), third(a, b, 3);
    cudaGraphExec_t ready = instantiate(first.graph);
    run(ready);
    Mix changed = {a, b, 4};
    CHECK(cudaGraphExecKernelNodeSetParams(ready, first.kernel, &changed.node));
    CHECK(cudaGraphExecMemsetNodeSetParams(ready, first.fill, &third.how));
    CHECK(cudaGraphExecMemcpyNodeSetParams1D(ready, first.copy, a + 32, b, 64,
                                             cudaMemcpyDeviceToDevice));
    CHECK(cudaGraphExecChildGraphNodeSetParams(ready, first.inner, third.child));
    run(ready);
    CHECK(cudaGraphNodeSetEnabled(ready, first.kernel, 0));
    run(ready);
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(ready, second.graph, &result));
    run(ready);
    CHECK(cudaGraphNodeSetEnabled(ready, first.kernel, 1));
    cudaGraphNodeParams general = {cudaGraphNodeTypeKernel};
    changed.value = 5;
    general.kernel = {(void *)mix, {1, 1, 1}, {ITEMS, 1, 1}, 0, changed.arguments};
    CHECK(cudaGraphExecNodeSetParams(ready, first.kernel, &general));
    run(ready);
    show(a);
    show(b);
}

WAY(unfollowed_condition, 1)
{
    unsigned *a = new_buffer(1);
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t kernel = add_mix(graph, {}, {a, a, 1}), node;
    cudaGraphNodeParams branch = {cudaGraphNodeTypeConditional};
    CHECK(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    branch.conditional.type = cudaGraphCondTypeIf;
    branch.conditional.size = 1;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, &kernel, NULL, 1, &branch));
#else
    CHECK(cudaGraphAddNode(&node, graph, &kernel, 1, &branch));
#endif
    add_mix(branch.conditional.phGraph_out[0], {}, {a, a, 2});
    run(instantiate(graph));
    show(a);
}
