/* Our copy of a CUDA graph. The program may change or destroy a graph once it has instantiated it,
 * and the driver cannot be asked about an executable one, so the copy is made then. nodes.c reads
 * it, and graph.c keeps it up to date and writes it out at each launch. */
#ifndef TWINBENCH_CUDA_CAPTURE_GRAPH_H
#define TWINBENCH_CUDA_CAPTURE_GRAPH_H

#include "capture.h"

typedef struct Graph Graph;

typedef struct {
    CUgraphNode handle; /* in the graph that was instantiated */
    uint64_t id;        /* in CUPTI's records; or 0 */
    bool is_disabled, has_dependents;
    size_t *dependencies, dependency_count; /* places in Graph.nodes, in the driver's order */
    uint32_t written;                       /* its event, in the latest launch */

    CUgraphNodeType type;
    const char *unfollowed; /* what it is, if it is not followed; or NULL */
    const KnownKernel *kernel;
    Request request;
    Graph *child;
    CUstreamBatchMemOpParams *operations;
    size_t operation_count;
    union {
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUevent event;
        struct {
            CUdeviceptr address;
            size_t size;
        } memory;
    };
} Node;

struct Graph {
    Node *nodes;   /* in the order that they were added */
    size_t *order; /* of their places, each after its dependencies */
    size_t count;
    Table places; /* by handle, from 1 */
    Arena arena;
    uint32_t written; /* the event that ended its latest launch */
};

/* NULL if the driver would not tell. */
Graph *graph_read(Call *call, CUgraph handle);
void graph_release(Graph *graph);

/* In the graph or any child; or NULL. */
Node *graph_find(const Graph *graph, CUgraphNode handle);

/* Gives `*graph` the parameters of another with the same shape, or makes it NULL if it cannot. */
void graph_update(Call *call, Graph **graph, CUgraph handle);

/* `given` is either version of a kernel node's parameters. Only the later one has a `kernel`. */
void node_set_kernel(Call *call, Node *node, const void *given, CUkernel kernel);
void node_set_operations(Node *node, const CUstreamBatchMemOpParams *operations, size_t count);

#endif
