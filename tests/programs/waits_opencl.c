/* Ways to order commands, and to get data with no blocking transfer. usage: waits_opencl WORD */
#include "ways.h"

#include <CL/cl_icd.h>
#include <sys/mman.h>
#include <unistd.h>

static int host[ITEMS];

static cl_mem new_zeros(void)
{
    return new_buffer(CL_MEM_COPY_HOST_PTR, BYTES, (int[ITEMS]){0});
}

static cl_event new_gate(void)
{
    return made(clCreateUserEvent(context, NULL), "an event");
}

static cl_command_queue new_unordered_queue(void)
{
    cl_command_queue unordered =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    require(unordered);
    return unordered;
}

/* Each launch's value is its number. */
static void out_of_order(void)
{
    cl_command_queue unordered = new_unordered_queue();
    cl_event first = launch_after(unordered, new_zeros(), 1, NULL), marker;
    launch_after(unordered, new_zeros(), 2, NULL);
    launch_after(unordered, new_zeros(), 3, first);
    CHECK(clEnqueueMarkerWithWaitList(unordered, 0, NULL, &marker));
    cl_event fourth = launch_after(unordered, new_zeros(), 4, NULL);
    launch_after(queue, new_zeros(), 5, marker);
    CHECK(clEnqueueBarrierWithWaitList(unordered, 1, &fourth, NULL));
    launch_after(unordered, new_zeros(), 6, NULL);
    CHECK(clEnqueueBarrierWithWaitList(unordered, ALONE));
    launch_after(unordered, new_zeros(), 7, NULL);
    launch_after(queue, new_zeros(), 8, NULL);
    CHECK(clFinish(unordered));
    print(buffer);
}

/* More unordered downloads than one event's list holds, each into an element of its own. */
static void wide(void)
{
    enum { COUNT = 1000 };
    static int values[COUNT];
    cl_command_queue unordered = new_unordered_queue();
    cl_event sum = launch_after(unordered, buffer, 10, NULL);
    for (size_t i = 0; i < COUNT; i++)
        CHECK(clEnqueueReadBuffer(unordered, buffer, CL_FALSE, i % ITEMS * sizeof(int), sizeof(int),
                                  &values[i], 1, &sum, NULL));
    CHECK(clFinish(unordered));
}

static cl_int state_of(cl_event event)
{
    cl_int state;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state;
}

static void CL_CALLBACK wipe(cl_event event, cl_int state, void *done)
{
    (void)event, (void)state;
    memset(host, 0, sizeof host);
    *(_Atomic bool *)done = true;
}

static void learn_of(cl_event event, int way)
{
    static _Atomic bool done;
    CHECK(clFlush(queue));
    if (way == 0)
        CHECK(clFinish(queue));
    if (way == 1)
        CHECK(clWaitForEvents(1, &event));
    if (way == 2)
        download(buffer, CL_TRUE, (int[ITEMS]){0});
    if (way == 3)
        CHECK(clWaitForEvents(1, (cl_event[]){launch_after(new_queue(), new_zeros(), 0, event)}));
    if (way == 4)
        CHECK(clSetEventCallback(event, CL_COMPLETE, wipe, (void *)&done));
    while ((way == 4 && !done) || (way == 5 && state_of(event) != CL_COMPLETE))
        usleep(1000);
}

/* The host wipes each result as soon as it knows that it has come. */
static void every_wait(void)
{
    for (int way = 0; way < 6; way++) {
        cl_event gate = new_gate();
        launch_after(queue, buffer, 10, gate);
        cl_event event = download(buffer, CL_FALSE, host);
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        learn_of(event, way);
        memset(host, 0, sizeof host);
    }
}

/* The second download replaces the first, and the fourth replaces half of the third. */
static void overwritten(void)
{
    int other[ITEMS];
    download(buffer, CL_FALSE, host);
    launch(buffer, 10);
    download(buffer, CL_FALSE, host);
    download(buffer, CL_FALSE, other);
    launch(buffer, 10);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES / 2, other, ALONE));
    CHECK(clFinish(queue));
}

/* Two columns of one array, which lie between each other. */
static void columns(void)
{
    launch(buffer, 10);
    for (size_t x = 0; x < 2 * sizeof(int); x += sizeof(int))
        CHECK(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, AT(x), AT(x), AT(sizeof(int), 2, 1),
                                      8, 0, 8, 0, host, ALONE));
    CHECK(clFinish(queue));
}

/* From one buffer to another through the host, with no wait. */
static cl_mem relay(void)
{
    cl_mem other = new_zeros();
    cl_event gate = new_gate();
    launch_after(queue, buffer, 10, gate);
    download(buffer, CL_FALSE, host);
    CHECK(clEnqueueWriteBuffer(queue, other, CL_FALSE, 0, BYTES, host, ALONE));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    launch(other, 100);
    return other;
}

static void relayed(void)
{
    print(relay());
}

static void relay_overwritten(void)
{
    download(relay(), CL_TRUE, host);
}

/* The source is filled after the upload is enqueued, and the result then lands on it. */
static void filled_late(void)
{
    cl_event gate = new_gate();
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 1, &gate, NULL));
    launch(buffer, 10);
    download(buffer, CL_FALSE, host);
    memcpy(host, (int[]){5, 6, 7, 8}, BYTES);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

/* The first download's memory is unmapped, and the second's protected. */
static void memory_gone(void)
{
    char *pages[2];
    launch(buffer, 10);
    for (size_t i = 0; i < 2; i++) {
        pages[i] = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        download(buffer, CL_FALSE, pages[i]);
    }
    CHECK((*(const cl_icd_dispatch **)queue)->clFinish(queue)); /* which no recorder can see */
    CHECK(munmap(pages[0], BYTES) | mprotect(pages[1], BYTES, PROT_NONE));
    CHECK(clFinish(queue));
}

static void never_waited(void)
{
    launch(buffer, 10);
    CHECK(clFinish(queue));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 1, (cl_event[]){new_gate()},
                              NULL));
    _exit(0);
}

static cl_mem share(int *values)
{
    memcpy(values, (int[]){1, 2, 3, 4}, BYTES);
    return new_buffer(CL_MEM_USE_HOST_PTR, BYTES, values);
}

/* Two launches, a change by the host, a third launch, and a fourth with no change. */
static void host_memory(void)
{
    static _Alignas(4096) int values[ITEMS];
    cl_mem memory = share(values);
    launch(memory, 10);
    launch(memory, 10);
    CHECK(clFinish(queue));
    values[0] = 0;
    launch(memory, 100);
    CHECK(clFinish(queue));
    launch(memory, 1000);
    CHECK(clReleaseMemObject(memory));
    CHECK(clFinish(queue));
    print_values(values);
}

static int *map(cl_mem memory, cl_bool blocks, cl_map_flags flags)
{
    return made(clEnqueueMapBuffer(queue, memory, blocks, flags, 0, BYTES, ALONE, NULL), "a map");
}

/* As the standard asks, and then with a map that the host does not wait for. */
static void host_memory_mapped(void)
{
    static _Alignas(4096) int values[ITEMS];
    cl_mem memory = share(values);
    launch(memory, 10);
    int *mapped = map(memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE);
    mapped[0] = 0;
    CHECK(clEnqueueUnmapMemObject(queue, memory, mapped, ALONE));
    launch(memory, 100);
    mapped = map(memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE);
    CHECK(clEnqueueUnmapMemObject(queue, memory, mapped, ALONE));
    CHECK(clFinish(queue));
    print_values(values);
}

static void still_mapped(void)
{
    int *mapped = map(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE);
    mapped[0] = 0;
    launch(buffer, 10);
    CHECK(clFinish(queue));
    print_values(mapped);
}

/* The host changes one element in the middle of a large array. */
static void large_shared(void)
{
    enum { COUNT = 1 << 16 };
    int *values = new_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, COUNT * sizeof(int));
    memset(values, 0, COUNT * sizeof(int));
    for (int turn = 0; turn < 2; turn++) {
        launch_on_svm(add, values + COUNT / 2, 1);
        CHECK(clFinish(queue));
        values[COUNT / 2] += 10;
    }
}

/* Only a pointer inside a buffer leads to the shared memory. */
static void hidden_pointer(void)
{
    int *values = new_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES);
    memcpy(values, (int[]){1, 2, 3, 4}, BYTES);
    add = new_kernel(build("kernel void add(global ulong *table, int value)"
                           "{ ((global int *)*table)[get_global_id(0)] += value; }",
                           NULL),
                     "add");
    launch(new_buffer(CL_MEM_COPY_HOST_PTR, sizeof values, (void *)&values), 10);
    CHECK(clFinish(queue));
    print_values(values);
}

/* The host may read what the first launch wrote while the second is still to write beside it. */
static void shared_in_turns(void)
{
    int *values = new_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, (size_t)2 * BYTES);
    memset(values, 0, (size_t)2 * BYTES);
    cl_event first;
    launch_on_svm(add, values, 1);
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &first));
    launch_on_svm(add, values + ITEMS, 2);
    CHECK(clWaitForEvents(1, &first));
    CHECK(clFinish(queue));
}

/* Each upload and download is new: 1024 of each, of 16 bytes. */
static void many_transfers(void)
{
    for (int i = 0; i < 1024; i++) {
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, (int[ITEMS]){i}, ALONE));
        launch(buffer, 1);
        download(buffer, CL_TRUE, host);
    }
}

static void print_queue(cl_command_queue asked)
{
    enum { PROPERTIES_ARRAY = 0x1098 }; /* of OpenCL 3.0 */
    cl_ulong flags, list[8], ns;
    size_t size = 0;
    cl_uint references;
    CHECK(clGetCommandQueueInfo(asked, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    printf("flags %d, list %d:", (int)flags,
           clGetCommandQueueInfo(asked, PROPERTIES_ARRAY, sizeof list, list, &size));
    for (size_t i = 0; i < size / sizeof *list; i++)
        printf(" %d", (int)list[i]);
    cl_event gate = new_gate(), event = launch_after(asked, buffer, 1, gate);
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(asked));
    printf(", %u references, times %d\n", references,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof ns, &ns, NULL));
}

static void queries(void)
{
    const cl_queue_properties *lists[] = {
        NULL, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0},
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}};
    print_queue(queue);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        print_queue(
            made(clCreateCommandQueueWithProperties(context, device, lists[i], NULL), "a queue"));
    print(buffer);
}

int main(int argc, char **argv)
{
    static const Way WAYS[] = {{"out-of-order", out_of_order},
                               {"wide", wide},
                               {"every-wait", every_wait},
                               {"overwritten", overwritten},
                               {"columns", columns},
                               {"relayed", relayed},
                               {"relay-overwritten", relay_overwritten},
                               {"filled-late", filled_late},
                               {"memory-gone", memory_gone},
                               {"never-waited", never_waited},
                               {"host-memory", host_memory},
                               {"host-memory-mapped", host_memory_mapped},
                               {"still-mapped", still_mapped},
                               {"large-shared", large_shared},
                               {"hidden-pointer", hidden_pointer},
                               {"shared-in-turns", shared_in_turns},
                               {"many-transfers", many_transfers},
                               {"queries", queries},
                               {0}};
    return run_way(WAYS, argc, argv);
}
