/* libtwinbench's back end. Every OpenCL call names its context, so none is ever current. */
#include "private.h"

#include "backend/borrowing.h"

#include <stdlib.h>

static Status locate(CallerQueue *caller, Error *error)
{
    if (!caller->queue)
        return FAIL(error, STATUS_USAGE, "the queue is NULL; give one of your own, %s",
                    "which names the context and the device");
    TRY_OPENCL(clGetCommandQueueInfo(caller->queue, CL_QUEUE_CONTEXT, sizeof caller->context,
                                     &caller->context, NULL),
               error);
    TRY_OPENCL(clGetCommandQueueInfo(caller->queue, CL_QUEUE_DEVICE, sizeof caller->device,
                                     &caller->device, NULL),
               error);
    return STATUS_OK;
}

/* Finding the device's index would start every driver that is installed. */
static Status open_device(const CallerQueue *caller, Device **made, DeviceInfo *info, size_t *index,
                          Error *error)
{
    (void)index;
    Device *device = *made = reallocate(NULL, 1, sizeof *device);
    *device = opencl_device(caller->device);
    TRY_OPENCL(clRetainContext(caller->context), error);
    device->context = caller->context;
    cl_command_queue_properties yours;
    TRY_OPENCL(
        clGetCommandQueueInfo(caller->queue, CL_QUEUE_PROPERTIES, sizeof yours, &yours, NULL),
        error);
    device->uses_events = caller->uses_events && device->is_nvidia;
    device->is_plain = device->uses_events && !(yours & CL_QUEUE_PROFILING_ENABLE);
    return opencl_describe_device(device->id, info, error);
}

static void close_device(Device *device)
{
    if (device->stamp)
        clReleaseKernel(device->stamp);
    if (device->stamps)
        clReleaseMemObject(device->stamps);
    opencl_close(device);
}

/* On an H200 an event adds 1.3 us to a launch, and as much again on a profiling queue. */
static Status enqueue(Job *job, Queue *queue, Error *error)
{
    cl_event event = NULL;
    queue->first_launch = queue->device->uses_events ? &event : NULL;
    Status status = opencl_enqueue(job, queue, error);
    queue->first_launch = NULL;
    if (event)
        clReleaseEvent(event);
    return status;
}

/* A plain queue's markers have no stamps, so a kernel reads the timer. Queues take turns at being
 * marked and read, so they can share its buffer. */
static Status prepare_stamps(Device *device, cl_program harness, Error *error)
{
    cl_int result;
    device->stamp = clCreateKernel(harness, "stamp", &result);
    TRY(opencl_status(result, "clCreateKernel", error));
    device->stamps = clCreateBuffer(device->context, CL_MEM_READ_WRITE,
                                    MARK_COUNT * sizeof(cl_ulong), NULL, &result);
    TRY(opencl_status(result, "clCreateBuffer", error));
    TRY_OPENCL(clSetKernelArg(device->stamp, 0, sizeof(cl_mem), &device->stamps), error);
    return STATUS_OK;
}

static Status mark(Queue *queue, unsigned index, Error *error)
{
    const Device *device = queue->device;
    const size_t one = 1;
    if (!device->is_plain)
        return opencl_mark(queue, index, error);
    if (queue->marks[index])
        clReleaseEvent(queue->marks[index]);
    queue->marks[index] = NULL;
    TRY_OPENCL(clSetKernelArg(device->stamp, 1, sizeof index, &index), error);
    TRY_OPENCL(clEnqueueNDRangeKernel(queue->commands, device->stamp, 1, NULL, &one, &one, 0, NULL,
                                      &queue->marks[index]),
               error);
    return STATUS_OK;
}

static Status span(Queue *queue, unsigned from, unsigned to, Reading *reading, Error *error)
{
    cl_ulong stamps_ns[MARK_COUNT];
    if (!queue->device->is_plain)
        return opencl_span(queue, from, to, reading, error);
    TRY_OPENCL(clEnqueueReadBuffer(queue->commands, queue->device->stamps, CL_TRUE, 0,
                                   sizeof stamps_ns, stamps_ns, 0, NULL, NULL),
               error);
    *reading = reading_from_stamps(stamps_ns[from], stamps_ns[to]);
    return STATUS_OK;
}

static void *current(void)
{
    return NULL;
}

static void make_current(void *context)
{
    (void)context;
}

static void *lend(Queue *queue)
{
    return queue->commands;
}

/* On PoCL and Rusticl, each command holds a reference to its queue. */
static size_t references(Queue *queue)
{
    cl_uint count = 0;
    clGetCommandQueueInfo(queue->commands, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

static Status wait_for_caller(Device *device, const CallerQueue *caller, Error *error)
{
    (void)device;
    TRY_OPENCL(clFinish(caller->queue), error);
    return STATUS_OK;
}

/* OpenCL has no call for this. NVIDIA's driver waits for the whole context before it frees a buffer
 * that has been used, and other runtimes do not. */
static Status wait_for_context(Device *device, const CallerQueue *caller, Error *error)
{
    if (!device->is_nvidia)
        return STATUS_OK;
    cl_int result, zero = 0;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE, sizeof zero, NULL, &result);
    TRY(opencl_status(result, "clCreateBuffer", error));
    result =
        clEnqueueWriteBuffer(caller->queue, buffer, CL_TRUE, 0, sizeof zero, &zero, 0, NULL, NULL);
    clReleaseMemObject(buffer);
    return opencl_status(result, "clEnqueueWriteBuffer", error);
}

/* Without -w, a driver's compiler counts its warnings aloud. */
static Status build(Device *device, const Source *source, Program **made, Error *error)
{
    Program *program = *made = reallocate(NULL, 1, sizeof *program);
    *program = (Program){.device = device};
    const char *code = source->code, *flags = device->is_nvidia ? "-DHAS_TIMER" : "-w";
    cl_int result;
    program->built = clCreateProgramWithSource(device->context, 1, &code, NULL, &result);
    TRY(opencl_status(result, "clCreateProgramWithSource", error));
    TRY_OPENCL(clBuildProgram(program->built, 1, &device->id, flags, NULL, NULL), error);
    return device->is_plain ? prepare_stamps(device, program->built, error) : STATUS_OK;
}

static Status prepare(Device *device, const JobSpec *spec, Buffer *const *buffers, Job **made,
                      Error *error)
{
    Job *job = *made = reallocate(NULL, 1, sizeof *job);
    *job = (Job){.device = device, .program = spec->program};
    return opencl_prepare_kernel(job, spec, buffers, error);
}

static void release(Job *job)
{
    opencl_release_kernel(job);
    arena_release(&job->arena);
    free(job);
}

const Borrowing twinbench_borrowing = {
    .backend = {.version = BACKEND_VERSION,
                .api = API_OPENCL,
                .close = close_device,
                .open_queue = opencl_open_queue,
                .close_queue = opencl_close_queue,
                .create = opencl_create,
                .write = opencl_write,
                .read = opencl_read,
                .destroy = opencl_destroy,
                .build = build,
                .release_program = opencl_release_program,
                .prepare = prepare,
                .release = release,
                .enqueue = enqueue,
                .mark = mark,
                .flush = opencl_flush,
                .hold = opencl_hold,
                .pending = opencl_pending,
                .wait = opencl_wait,
                .span = span},
    .attach = borrowing_attach,
    .locate = locate,
    .open = open_device,
    .current = current,
    .make_current = make_current,
    .lend = lend,
    .references = references,
    .wait_for_caller = wait_for_caller,
    .wait_for_context = wait_for_context,
};
