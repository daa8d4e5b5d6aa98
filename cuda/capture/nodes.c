/* Reading a graph's nodes from the driver. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion): only as deep as the program nests its graphs

void node_set_kernel(Call *call, Node *node, const void *given, CUkernel kernel)
{
    CUDA_KERNEL_NODE_PARAMS_v1 parameters;
    memcpy(&parameters, given, sizeof parameters);
    node->kernel = find_kernel(call, parameters.func ? parameters.func : (CUfunction)kernel, true);
    read_request(&node->request, node->kernel, &parameters);
}

void node_set_operations(Node *node, const CUstreamBatchMemOpParams *operations, size_t count)
{
    node->operations = reallocate(node->operations, count + 1, sizeof *operations);
    node->operation_count = count;
    if (count)
        memcpy(node->operations, operations, count * sizeof *operations);
}

static CUresult read_kernel(Call *call, Node *node)
{
    static const CUlaunchAttributeID ATTRIBUTES[] = {
        CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
        CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE};
    CUDA_KERNEL_NODE_PARAMS given = {0};
    CUresult code = driver()->cuGraphKernelNodeGetParams(node->handle, &given);
    if (code != CUDA_SUCCESS)
        return code;
    node_set_kernel(call, node, &given, given.kern);
    for (size_t i = 0; i < COUNT_OF(ATTRIBUTES); i++) {
        CUlaunchAttribute attribute = {.id = ATTRIBUTES[i]};
        if (driver()->cuGraphKernelNodeGetAttribute(node->handle, attribute.id, &attribute.value) !=
            CUDA_SUCCESS)
            continue;
        read_attribute(&node->request, &attribute);
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
            attribute.value.deviceUpdatableKernelNode.deviceUpdatable)
            node->unfollowed = "a graph's node that kernels can update";
    }
    return CUDA_SUCCESS;
}

static CUresult read_allocation(Node *node)
{
    CUDA_MEM_ALLOC_NODE_PARAMS given = {0};
    CUresult code = driver()->cuGraphMemAllocNodeGetParams(node->handle, &given);
    node->memory.address = given.dptr;
    node->memory.size = given.bytesize;
    return code;
}

static CUresult read_operations(Node *node)
{
    CUDA_BATCH_MEM_OP_NODE_PARAMS given = {0};
    CUresult code = driver()->cuGraphBatchMemOpNodeGetParams(node->handle, &given);
    node_set_operations(node, given.paramArray, code == CUDA_SUCCESS ? given.count : 0);
    return code;
}

static CUresult read_child(Call *call, Node *node)
{
    CUgraph child;
    CUresult code = driver()->cuGraphChildGraphNodeGetGraph(node->handle, &child);
    node->child = code == CUDA_SUCCESS ? graph_read(call, child) : NULL;
    return code;
}

static CUresult read_node(Call *call, Node *node)
{
    CUresult code = driver()->cuGraphNodeGetType(node->handle, &node->type);
    if (code != CUDA_SUCCESS)
        return code;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel(call, node);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return driver()->cuGraphMemcpyNodeGetParams(node->handle, &node->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return driver()->cuGraphMemsetNodeGetParams(node->handle, &node->fill);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return read_child(call, node);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return driver()->cuGraphEventWaitNodeGetEvent(node->handle, &node->event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return driver()->cuGraphEventRecordNodeGetEvent(node->handle, &node->event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return read_allocation(node);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return driver()->cuGraphMemFreeNodeGetParams(node->handle, &node->memory.address);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return read_operations(node);
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        node->unfollowed = "a graph's conditional node";
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

/* An edge that lets a kernel start early is taken as a whole dependency. */
static bool read_dependencies(Graph *graph, Node *node, Arena *scratch)
{
    size_t count = 0;
    if (driver()->cuGraphNodeGetDependencies_v2(node->handle, NULL, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (!count)
        return true;
    CUgraphNode *handles = (CUgraphNode *)arena_allocate(scratch, count, sizeof(CUgraphNode));
    CUgraphEdgeData *edges = arena_allocate(scratch, count, sizeof *edges);
    if (driver()->cuGraphNodeGetDependencies_v2(node->handle, handles, edges, &count) !=
        CUDA_SUCCESS)
        return false;
    node->dependencies = arena_allocate(&graph->arena, count, sizeof *node->dependencies);
    for (size_t i = 0; i < count; i++) {
        size_t place = table_get(&graph->places, (uintptr_t)handles[i]).number;
        if (!place)
            return false;
        node->dependencies[node->dependency_count++] = place - 1;
        graph->nodes[place - 1].has_dependents = true;
    }
    return true;
}

/* Depth first, so the nodes keep the order in which they were added wherever that is allowed. */
static void sort_nodes(Graph *graph, Arena *scratch)
{
    size_t *path = arena_allocate(scratch, graph->count + 1, sizeof *path), sorted = 0;
    size_t *steps = arena_allocate(scratch, graph->count + 1, sizeof *steps); /* 0 until reached */
    graph->order = arena_allocate(&graph->arena, graph->count + 1, sizeof *graph->order);
    for (size_t first = 0; first < graph->count; first++) {
        size_t depth = 0;
        if (!steps[first])
            steps[path[depth++] = first] = 1;
        while (depth) {
            size_t at = path[depth - 1], step = steps[at]++ - 1;
            const Node *node = &graph->nodes[at];
            if (step == node->dependency_count)
                graph->order[sorted++] = path[--depth];
            else if (!steps[node->dependencies[step]])
                steps[path[depth++] = node->dependencies[step]] = 1;
        }
    }
}

static void index_nodes(Graph *graph)
{
    table_release(&graph->places);
    for (size_t i = 0; i < graph->count; i++)
        table_place(&graph->places, (uintptr_t)graph->nodes[i].handle)->number = i + 1;
}

/* CUPTI's records name the copy of a node that instantiating made. A child graph's nodes are then
 * moved into its parent, and get new ids, so those are asked for only at the end. */
static uint64_t executed_id(const Call *call, CUgraphNode handle)
{
    CUgraphNode copy = table_get(&call->clones, (uintptr_t)handle).pointer;
    uint64_t id = 0;
    if (copy && table_get(&call->clones, (uintptr_t)copy).pointer)
        cuptiGetGraphNodeId(copy, &id);
    return id;
}

static bool read_nodes(Call *call, Graph *graph, CUgraph handle, Arena *scratch)
{
    size_t count = 0;
    if (driver()->cuGraphGetNodes(handle, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *handles = (CUgraphNode *)arena_allocate(scratch, count + 1, sizeof(CUgraphNode));
    if (count && driver()->cuGraphGetNodes(handle, handles, &count) != CUDA_SUCCESS)
        return false;
    graph->nodes = arena_allocate(&graph->arena, count + 1, sizeof *graph->nodes);
    graph->count = count;
    for (size_t i = 0; i < count; i++)
        graph->nodes[i].handle = handles[i];
    index_nodes(graph);
    for (Node *node = graph->nodes; node < graph->nodes + count; node++) {
        if (!read_dependencies(graph, node, scratch))
            return false;
        if (read_node(call, node) != CUDA_SUCCESS)
            node->unfollowed = "a graph's node of an unknown kind";
        else if (node->type <= CU_GRAPH_NODE_TYPE_MEMSET) /* a kernel, a copy or a fill */
            node->id = executed_id(call, node->handle);
    }
    sort_nodes(graph, scratch);
    return true;
}

Graph *graph_read(Call *call, CUgraph handle)
{
    Graph *graph = reallocate(NULL, 1, sizeof *graph);
    *graph = (Graph){0};
    Arena scratch = {0};
    bool is_whole = read_nodes(call, graph, handle, &scratch);
    arena_release(&scratch);
    if (!is_whole)
        graph_release(graph);
    return is_whole ? graph : NULL;
}

void graph_release(Graph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < graph->count; i++) {
        text_release(&graph->nodes[i].request.arguments);
        free(graph->nodes[i].operations);
        graph_release(graph->nodes[i].child);
    }
    table_release(&graph->places);
    arena_release(&graph->arena);
    free(graph);
}

Node *graph_find(const Graph *graph, CUgraphNode handle)
{
    size_t place = graph ? table_get(&graph->places, (uintptr_t)handle).number : 0;
    if (place)
        return &graph->nodes[place - 1];
    Node *node = NULL;
    for (size_t i = 0; graph && !node && i < graph->count; i++)
        node = graph_find(graph->nodes[i].child, handle);
    return node;
}

/* The driver pairs the last nodes in the order that they were added, and then each pair's
 * dependencies in order. A node keeps its handle, its id and whether it is enabled. */
static bool inherit(Graph *fresh, const Graph *old)
{
    if (!fresh || !old || fresh->count != old->count)
        return false;
    const Node **twins =
        (const Node **)arena_allocate(&fresh->arena, old->count + 1, sizeof(Node *));
    for (size_t i = 0, next = 0; i < fresh->count; i++) {
        while (next < old->count && old->nodes[next].has_dependents)
            next++;
        if (!fresh->nodes[i].has_dependents && next < old->count)
            twins[i] = &old->nodes[next++];
    }
    for (size_t i = fresh->count; i-- > 0;) {
        Node *node = &fresh->nodes[fresh->order[i]];
        const Node *twin = twins[fresh->order[i]];
        if (!twin || twin->type != node->type || twin->dependency_count != node->dependency_count ||
            (node->child && !inherit(node->child, twin->child)))
            return false;
        node->handle = twin->handle;
        node->id = twin->id;
        node->is_disabled = twin->is_disabled;
        for (size_t k = 0; k < node->dependency_count; k++)
            twins[node->dependencies[k]] = &old->nodes[twin->dependencies[k]];
    }
    fresh->written = old->written;
    index_nodes(fresh);
    return true;
}

void graph_update(Call *call, Graph **graph, CUgraph handle)
{
    Graph *fresh = graph_read(call, handle);
    if (!inherit(fresh, *graph)) {
        graph_release(fresh);
        fresh = NULL;
    }
    graph_release(*graph);
    *graph = fresh;
}

// NOLINTEND(misc-no-recursion)
