/* Graphs. A command buffer has calls of its own to add each command, so no library can add to one.
 */
#include "private.h"

/* The extension is provisional, and its headers come and go. These parts have never changed. */
enum {
    QUERY_CAPABILITIES = 0x12A9,
    CAN_BE_SIMULTANEOUS = 1 << 2,
    FLAGS = 0x1293,
    SIMULTANEOUS = 1
};

struct CommandBuffer {
    void *handle;
    void *(*create)(cl_uint queue_count, const cl_command_queue *queues, const cl_ulong *properties,
                    cl_int *code);
    cl_int (*add_kernel)(void *buffer, cl_command_queue queue, const cl_ulong *properties,
                         cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                         const size_t *global, const size_t *local, cl_uint wait_count,
                         const cl_uint *waits, cl_uint *point, void *mutable_command);
    cl_int (*finalize)(void *buffer);
    cl_int (*enqueue)(cl_uint queue_count, cl_command_queue *queues, void *buffer,
                      cl_uint wait_count, const cl_event *waits, cl_event *event);
    cl_int (*release)(void *buffer);
};

static Status find_calls(const Device *device, struct CommandBuffer *calls, Error *error)
{
#define FIND(call, name)                                                                           \
    (*(void **)&calls->call = clGetExtensionFunctionAddressForPlatform(device->platform, name))
    if (opencl_has_extension(device->id, "cl_khr_command_buffer") &&
        FIND(create, "clCreateCommandBufferKHR") && FIND(add_kernel, "clCommandNDRangeKernelKHR") &&
        FIND(finalize, "clFinalizeCommandBufferKHR") &&
        FIND(enqueue, "clEnqueueCommandBufferKHR") && FIND(release, "clReleaseCommandBufferKHR"))
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE,
                "the device lacks cl_khr_command_buffer, which is OpenCL's form of a graph");
}

static Status enqueue_graph(Job *job, Queue *queue, Error *error)
{
    cl_int code = job->graph->enqueue(1, &queue->commands, job->graph->handle, 0, NULL,
                                      opencl_event_for(job, queue));
    if (code == CL_INVALID_OPERATION)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the device cannot enqueue a command buffer that is still running, so its "
                    "launches cannot be timed back to back");
    return opencl_status(code, "clEnqueueCommandBufferKHR", error);
}

/* Each kernel waits for the one before, since not every version keeps the queue's order. */
static Status add_kernels(const struct CommandBuffer *graph, Job *const *jobs, size_t count,
                          Error *error)
{
    cl_uint point = 0;
    for (size_t i = 0; i < count; i++) {
        const Job *job = jobs[i];
        cl_uint before = point;
        if (!job->kernel)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "only kernels are timed as a command buffer, and this is %s",
                        job->facts.library ? "a library's call" : "a copy");
        TRY(opencl_status(graph->add_kernel(graph->handle, NULL, NULL, job->kernel, job->dimensions,
                                            job->offset, job->global,
                                            job->facts.launch.group_auto ? NULL : job->local, i > 0,
                                            i > 0 ? &before : NULL, &point, NULL),
                          "clCommandNDRangeKernelKHR", error));
    }
    return STATUS_OK;
}

Status opencl_record(Queue *queue, Job *const *jobs, size_t count, Job **made, Error *error)
{
    Job *job = *made = reallocate(NULL, 1, sizeof *job);
    /* PoCL's event is that of a barrier behind the last kernel. */
    *job = (Job){.device = queue->device, .enqueue = enqueue_graph, .event_is_part = true};
    struct CommandBuffer *graph = job->graph = arena_allocate(&job->arena, 1, sizeof *graph);
    TRY(find_calls(job->device, graph, error));
    bool asks = opencl_device_number(job->device->id, QUERY_CAPABILITIES) & CAN_BE_SIMULTANEOUS;
    const cl_ulong properties[] = {FLAGS, SIMULTANEOUS, 0};
    cl_int code;
    graph->handle = graph->create(1, &queue->commands, asks ? properties : NULL, &code);
    TRY(opencl_status(code, "clCreateCommandBufferKHR", error));
    TRY(add_kernels(graph, jobs, count, error));
    return opencl_status(graph->finalize(graph->handle), "clFinalizeCommandBufferKHR", error);
}

void opencl_release_graph(Job *job)
{
    if (job->graph && job->graph->handle)
        job->graph->release(job->graph->handle);
}
