/* Executable graphs. Each launch of one is written as its nodes' commands. */
#include "graph.h"

#include <string.h>

/* Under the lock. A program may use each graph in only one thread at a time. */
static Table executables;

/* Of a call that has its executable graph first. NULL for one that could not be read. */
static Graph *graph_of(const Call *call)
{
    HOLD_LOCK();
    return table_get(&executables, (uintptr_t) * (const CUgraphExec *)call->parameters).pointer;
}

static void keep_graph(CUgraphExec executable, Graph *graph)
{
    HOLD_LOCK();
    table_place(&executables, (uintptr_t)executable)->pointer = graph;
}

static void instantiated(Call *call);

void note_node(Call *call, const CUpti_GraphData *data, bool is_destroyed)
{
    if (call->watched->leave != instantiated || !data)
        return;
    table_place(&call->clones, (uintptr_t)data->node)->pointer = is_destroyed ? NULL : data->node;
    if (!is_destroyed)
        table_place(&call->clones, (uintptr_t)data->originalNode)->pointer = data->node;
}

static void release_clones(Call *call)
{
    table_release(&call->clones);
}

/* Each such call starts with where the executable graph goes, and the graph. */
static void instantiated(Call *call)
{
    const cuGraphInstantiateWithFlags_params *given = call->parameters;
    cuuint64_t flags = 0;
    driver()->cuGraphExecGetFlags(*given->phGraphExec, &flags);
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        capture_unfollowed("a graph that kernels can launch");
    capture_write(&call->capture, 0);
    keep_graph(*given->phGraphExec, graph_read(call, given->hGraph));
    release_clones(call);
    capture_pause(call->capture.record.end_ns);
}

static void updated(Call *call)
{
    const cuGraphExecUpdate_v2_params *given = call->parameters;
    Graph *graph = graph_of(call);
    graph_update(call, &graph, given->hGraph);
    keep_graph(given->hGraphExec, graph);
}

/* Beforehand, since another thread may be given the handle as soon as it is free. */
static void destroy(Call *call)
{
    graph_release(graph_of(call));
    keep_graph(*(const CUgraphExec *)call->parameters, NULL);
}

/* `given` points to what the node's own kind of call takes. */
static void set_parameters(Call *call, Node *node, const void *given, bool is_first_version)
{
    const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch = given;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        node_set_kernel(call, node, given,
                        is_first_version ? NULL : ((const CUDA_KERNEL_NODE_PARAMS *)given)->kern);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        memcpy(&node->copy, given, sizeof node->copy);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        memcpy(&node->fill, given, sizeof node->fill);
        break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        graph_update(call, &node->child, *(const CUgraph *)given);
        break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        node->event = *(const CUevent *)given;
        break;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        node_set_operations(node, batch->paramArray, batch->count);
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
        break;
    default:
        node->unfollowed = node->unfollowed ? node->unfollowed : "a change to a graph's node";
    }
}

/* The details of the calls that change one node: what their third parameter is. */
enum { POINTS_TO_PARAMETERS, POINTS_TO_FIRST_VERSION, POINTS_TO_ANY_KIND, IS_HANDLE, IS_ENABLED };

static void changed_node(Call *call)
{
    const cuGraphExecNodeSetParams_params *given = call->parameters;
    Node *node = graph_find(graph_of(call), given->hNode);
    unsigned third = call->watched->detail;
    if (!node)
        capture_unfollowed(call->data->functionName);
    else if (third == IS_ENABLED)
        node->is_disabled = !((const cuGraphNodeSetEnabled_params *)call->parameters)->isEnabled;
    else if (third == IS_HANDLE)
        set_parameters(call, node, (const void *)&given->nodeParams, false);
    else if (third != POINTS_TO_ANY_KIND)
        set_parameters(call, node, given->nodeParams, third == POINTS_TO_FIRST_VERSION);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        set_parameters(call, node, &given->nodeParams->memcpy.copyParams, false);
    else
        set_parameters(call, node, &given->nodeParams->kernel, false); /* the union's start */
}

static void follow_node_transfer(Call *command, const Node *node)
{
    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        follow_copy(command, &node->copy);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMSET)
        follow_fill(command, &node->fill);
    else
        follow_operations(command, node->operations, node->operation_count);
}

// NOLINTBEGIN(misc-no-recursion): only as deep as the program nests its graphs

static void write_nodes(Call *whole, Graph *graph);

/* One that leaves `written` at 0 only orders others. */
static void write_command(Call *command, const Node *node)
{
    EventRecord *record = &command->capture.record;
    uint64_t key = node->id ? span_key(command->data->correlationId, node->id) : 0;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        record->kind = EVENT_LAUNCH;
        record->key = key;
        write_launch(command, node->kernel, &node->request);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        record->kind = EVENT_TRANSFER;
        record->key = key;
        follow_node_transfer(command, node);
        capture_end(&command->capture);
        command->has_returned = true;
        follow_node_transfer(command, node);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        record->kind = EVENT_ALLOCATE;
        write_pooled(command, node->memory.address, node->memory.size);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        record->kind = EVENT_FREE;
        write_free(command, node->memory.address);
        break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        write_nodes(command, node->child);
        break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        capture_after(&command->capture, find_event(node->event));
        break;
    default:
        command->capture.is_host_function = node->type == CU_GRAPH_NODE_TYPE_HOST;
    }
}

static void write_node(const Call *whole, const Graph *graph, Node *node)
{
    Call command = *whole;
    command.capture.record.flags = EVENT_IN_GRAPH;
    command.capture.record.start_ns = host_now_ns();
    for (size_t i = 0; i < node->dependency_count; i++)
        capture_after(&command.capture, graph->nodes[node->dependencies[i]].written);
    if (node->unfollowed)
        write_unfollowed(&command, node->unfollowed);
    else if (!node->is_disabled)
        write_command(&command, node);
    command.capture.record.kind = EVENT_MARK;
    command.capture.record.key = 0;
    node->written = command.written ? command.written : capture_write(&command.capture, 0);
    if (node->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
        set_event(node->event, node->written);
}

/* Leaves `whole` as a mark that waits for them all. */
static void write_nodes(Call *whole, Graph *graph)
{
    if (!graph) {
        capture_unfollowed("a graph that the driver would not describe");
        return;
    }
    for (size_t i = 0; i < graph->count; i++)
        write_node(whole, graph, &graph->nodes[graph->order[i]]);
    for (size_t i = 0; i < graph->count; i++)
        if (!graph->nodes[i].has_dependents)
            capture_after(&whole->capture, graph->nodes[i].written);
    whole->capture.record.start_ns = host_now_ns();
}

// NOLINTEND(misc-no-recursion)

/* Beforehand, since the graph may overwrite the host memory that it uploads. A launch also follows
 * the graph's previous one, on whatever stream that was. */
static void launching(Call *call)
{
    Graph *graph = graph_of(call);
    capture_after(&call->capture, graph ? graph->written : 0);
    write_nodes(call, graph);
}

static void launched(Call *call)
{
    Graph *graph = graph_of(call);
    call->capture.record.flags = EVENT_IN_GRAPH;
    uint32_t written = capture_write(&call->capture, 0);
    if (graph)
        graph->written = written;
}

static void refused(Call *call)
{
    capture_unfollowed("a graph's launch that failed");
    launched(call);
}

const Watched GRAPH_CALLS[] = {
    {"cuGraphInstantiate?(_v2|WithFlags|WithParams)", EVENT_BUILD, instantiated,
     .fail = release_clones},
    {"cuGraphExecUpdate?(_v2)", EVENT_OTHER, .leave = updated},
    {"cuGraphExecDestroy", EVENT_OTHER, .enter = destroy},
    {"cuGraphExec@(KernelNodeSetParams_v2|@(Memcpy|Memset|BatchMemOp)NodeSetParams)", EVENT_OTHER,
     changed_node, .detail = POINTS_TO_PARAMETERS},
    {"cuGraphExecKernelNodeSetParams", EVENT_OTHER, changed_node,
     .detail = POINTS_TO_FIRST_VERSION},
    {"cuGraphExecNodeSetParams", EVENT_OTHER, changed_node, .detail = POINTS_TO_ANY_KIND},
    {"cuGraphExec@(ChildGraphNodeSetParams|Event@(Record|Wait)NodeSetEvent)", EVENT_OTHER,
     changed_node, .detail = IS_HANDLE},
    {"cuGraphNodeSetEnabled", EVENT_OTHER, changed_node, .detail = IS_ENABLED},
    {"cuGraphLaunch", EVENT_MARK, launched, STREAM_IN(cuGraphLaunch_params), .enter = launching,
     .fail = refused},
    {0}};
