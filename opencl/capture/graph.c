/* Command buffers, from cl_khr_command_buffer. Their commands are remembered as they are added, and
 * written out at each enqueue. */
#include "capture.h"

#include <string.h>

/* Version 0.9.5 of the extension gave every command a list of properties after its queue, and the
 * headers at hand may have either form. Every parameter takes one word, so a command is passed on
 * as so many words, which are then read by the runtime's version. */
#define FIRST_WITH_PROPERTIES CL_MAKE_VERSION(0, 9, 5)

typedef union {
    void *pointer;
    size_t size;
    cl_uint count;
} Word;

#define WORDS(X)                                                                                   \
    X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13), X(14), \
        X(15)
#define PARAMETER(n) Word word##n
#define ARGUMENT(n) word##n
#define ELEMENT(n) words[n]

/* Each command's name, and how many parameters it has between its properties and its waits. */
// clang-format off
#define COMMANDS(X)                                                                                \
    X(NDRangeKernel, 5) X(BarrierWithWaitList, 0) X(CopyBuffer, 5) X(CopyBufferRect, 9)            \
    X(CopyBufferToImage, 5) X(CopyImage, 5) X(CopyImageToBuffer, 5) X(FillBuffer, 5)               \
    X(FillImage, 4) X(SVMMemcpy, 3) X(SVMMemFill, 4)
// clang-format on
#define NUMBER(name, operands) COMMAND_##name,
typedef enum { COMMANDS(NUMBER) } CommandKind;

typedef struct {
    EventKind kind;
    DescribedLaunch launch;
    CapturedTransfer transfer;
    cl_uint point, wait_count, *waits; /* synchronisation points */
    bool is_barrier;
    uint8_t flags; /* at this enqueue */
} Command;

typedef struct {
    Arena arena;
    cl_command_queue queue;
    cl_device_id device;
    bool is_in_order, has_properties;
    Command *commands;
    size_t count;
} CommandBuffer;

static Table buffers; /* a handle that is used again replaces its entry */

static CommandBuffer *find_buffer(const void *handle)
{
    HOLD_LOCK();
    return table_get(&buffers, (uintptr_t)handle).pointer;
}

static void replace_buffer(const void *handle, CommandBuffer *buffer)
{
    HOLD_LOCK();
    CommandBuffer *old = find_buffer(handle);
    table_place(&buffers, (uintptr_t)handle)->pointer = buffer;
    for (size_t i = 0; old && i < old->count; i++)
        release_launch(&old->commands[i].launch);
    if (old)
        arena_release(&(Arena){.blocks = old->arena.blocks});
}

static bool takes_properties(cl_device_id device, Arena *arena)
{
    size_t size = 0;
    driver()->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &size);
    cl_name_version *all = arena_allocate(arena, size + 1, 1);
    driver()->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, size, all, NULL);
    for (size_t i = 0; i < size / sizeof *all; i++)
        if (same_string(all[i].name, "cl_khr_command_buffer"))
            return all[i].version >= FIRST_WITH_PROPERTIES;
    return false;
}

static void *create_buffer(cl_uint count, const cl_command_queue *queues, const void *properties,
                           cl_int *code)
{
    CommandBuffer made = {.queue = count && queues ? queues[0] : NULL};
    cl_command_queue_properties flags = 0;
    driver()->clGetCommandQueueInfo(made.queue, CL_QUEUE_DEVICE, sizeof made.device,
                                    (void *)&made.device, NULL);
    driver()->clGetCommandQueueInfo(made.queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    __typeof__(create_buffer) *create;
    *(void **)&create = extension_function(made.device, "clCreateCommandBufferKHR");
    if (!create && code)
        *code = count && queues ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE;
    void *handle = create ? create(count, queues, properties, code) : NULL;
    if (!handle)
        return NULL;
    if (count > 1)
        unfollowed("a command buffer for several queues");
    CommandBuffer *buffer = arena_allocate(&made.arena, 1, sizeof *buffer);
    made.is_in_order = !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    made.has_properties = takes_properties(made.device, &made.arena);
    *buffer = made;
    replace_buffer(handle, buffer);
    return handle;
}

static CapturedTransfer describe_transfer(CommandKind kind, const Word *in, char *room)
{
    switch (kind) {
    case COMMAND_CopyBuffer:
        return buffer_copy(in[0].pointer, in[1].pointer, in[2].size, in[3].size, in[4].size);
    case COMMAND_CopyBufferRect:
        return rectangle_copy(in[0].pointer, in[1].pointer, in[2].pointer, in[3].pointer,
                              in[4].pointer, (Pitch){in[5].size, in[6].size},
                              (Pitch){in[7].size, in[8].size});
    case COMMAND_CopyBufferToImage:
        return buffer_to_image(in[0].pointer, in[1].pointer, in[2].size, in[3].pointer,
                               in[4].pointer);
    case COMMAND_CopyImage:
        return image_copy(in[0].pointer, in[1].pointer, in[2].pointer, in[3].pointer,
                          in[4].pointer);
    case COMMAND_CopyImageToBuffer:
        return image_to_buffer(in[0].pointer, in[1].pointer, in[2].pointer, in[3].pointer,
                               in[4].size);
    case COMMAND_FillBuffer:
        return pattern_fill(place_in(in[0].pointer, in[3].size), in[1].pointer, in[2].size,
                            in[4].size);
    case COMMAND_FillImage:
        return image_fill(in[0].pointer, in[1].pointer, in[2].pointer, in[3].pointer, room);
    case COMMAND_SVMMemcpy:
        return svm_copy(in[0].pointer, in[1].pointer, in[2].size);
    default:
        return pattern_fill(find_svm(in[0].pointer).place, in[1].pointer, in[2].size, in[3].size);
    }
}

/* A command buffer holds on to its memory, whatever the program releases. */
static void describe_command(Command *command, CommandKind kind, const Word *in, Arena *arena)
{
    command->kind = EVENT_MARK;
    command->is_barrier = kind == COMMAND_BarrierWithWaitList;
    if (kind == COMMAND_NDRangeKernel) {
        if (describe_launch(&command->launch, in[0].pointer, in[1].count, in[2].pointer,
                            in[3].pointer, in[4].pointer))
            command->kind = EVENT_LAUNCH;
        const Text *uses = &command->launch.uses;
        for (size_t i = 0; i < uses->length / sizeof(Use); i++)
            keep_for_ever(((const Use *)uses->bytes)[i].place.allocation);
    } else if (!command->is_barrier) {
        char room[LARGEST_PATTERN];
        CapturedTransfer *transfer = &command->transfer;
        command->kind = EVENT_TRANSFER;
        *transfer = describe_transfer(kind, in, room);
        if (transfer->pattern)
            transfer->pattern = arena_copy(arena, transfer->pattern, transfer->pattern_size);
        keep_for_ever(transfer->to.allocation);
        keep_for_ever(transfer->from.allocation);
    }
}

enum { INVALID_COMMAND_BUFFER = -1138 };

static cl_int add_command(CommandKind kind, const char *name, size_t operand_count,
                          const Word *words)
{
    CommandBuffer *buffer = find_buffer(words[0].pointer);
    cl_int (*add)(WORDS(PARAMETER));
    *(void **)&add = buffer ? extension_function(buffer->device, name) : NULL;
    cl_int code = add ? add(WORDS(ELEMENT)) : INVALID_COMMAND_BUFFER;
    if (code != CL_SUCCESS)
        return code;
    const Word *operands = words + 2 + (buffer->has_properties || kind == COMMAND_NDRangeKernel);
    const Word *waits = operands + operand_count;
    Command command = {.point = waits[2].pointer ? *(cl_uint *)waits[2].pointer : UINT32_MAX,
                       .wait_count = waits[0].count};
    Arena arena = {0};
    if (command.wait_count)
        command.waits = arena_copy(&arena, waits[1].pointer, command.wait_count * sizeof(cl_uint));
    describe_command(&command, kind, operands, &arena);
    HOLD_LOCK();
    arena_adopt(&buffer->arena, &arena);
    *ARENA_PUSH(&buffer->arena, buffer->commands, buffer->count) = command;
    return code;
}

#define FUNCTION(name, operands)                                                                   \
    static cl_int add_##name(WORDS(PARAMETER))                                                     \
    {                                                                                              \
        return add_command(COMMAND_##name, "clCommand" #name "KHR", operands,                      \
                           (Word[]){WORDS(ARGUMENT)});                                             \
    }
COMMANDS(FUNCTION)

static uint32_t write_command(const Command *command, Capture *capture)
{
    capture->record.kind = (uint8_t)command->kind;
    capture->record.flags = EVENT_IN_GRAPH | command->flags;
    if (command->kind == EVENT_LAUNCH)
        return launch_after(&command->launch.launch, capture, CL_SUCCESS);
    return command->kind == EVENT_TRANSFER ? capture_transfer(capture, &command->transfer)
                                           : capture_write(capture, 0);
}

/* Returns a mark that follows them all, and that has the call's time on the host. The runtime times
 * the buffer as a whole, which is a command's own time only if it is alone. */
static uint32_t write_commands(const CommandBuffer *buffer, const Capture *whole)
{
    Table by_point = {0};
    Capture start = *whole, all = *whole; /* `all` waits for every command so far */
    start.record.end_ns = start.record.start_ns;
    start.record.key = buffer->count == 1 ? whole->record.key : 0;
    all.record.key ^= start.record.key;
    for (const Command *at = buffer->commands; at < buffer->commands + buffer->count; at++) {
        Capture capture = start;
        if (at->is_barrier && !at->wait_count)
            capture.waits = all.waits;
        for (cl_uint i = 0; i < at->wait_count; i++)
            capture_after(&capture, (uint32_t)table_get(&by_point, at->waits[i]).number);
        uint32_t event = write_command(at, &capture);
        table_place(&by_point, at->point)->number = event;
        if (buffer->is_in_order || at->is_barrier)
            start.waits = (Waits){event != 0, {event}};
        if (buffer->is_in_order)
            all.waits = start.waits;
        capture_after(&all, event);
    }
    table_release(&by_point);
    all.record.kind = EVENT_MARK;
    all.record.flags = EVENT_IN_GRAPH;
    return capture_write(&all, 0);
}

static cl_int enqueue_buffer(cl_uint count, cl_command_queue *queues, void *handle, WAITS)
{
    CommandBuffer *buffer = find_buffer(handle);
    __typeof__(enqueue_buffer) *run;
    *(void **)&run =
        buffer ? extension_function(buffer->device, "clEnqueueCommandBufferKHR") : NULL;
    if (!run)
        return INVALID_COMMAND_BUFFER;
    Enqueue enqueue =
        enqueue_begin(EVENT_OTHER, 0, count && queues ? queues[0] : buffer->queue, THEIR_WAITS);
    for (Command *at = buffer->commands; at < buffer->commands + buffer->count; at++) {
        enqueue.capture.record.flags = 0;
        if (at->kind == EVENT_TRANSFER)
            transfer_before(&enqueue.capture, &at->transfer);
        at->flags = at->kind == EVENT_LAUNCH ? prepare_launch(&at->launch, &enqueue.capture)
                                             : enqueue.capture.record.flags;
    }
    cl_int code = run(count, queues, handle, OUR_WAITS);
    if (enqueue_end(&enqueue, code))
        enqueue_written(&enqueue, write_commands(buffer, &enqueue.capture));
    return code;
}

void *command_buffer_function(const char *name)
{
#define ENTRY(name, operands) {"clCommand" #name "KHR", (void (*)(void))add_##name},
    static const struct {
        const char *name;
        void (*function)(void);
    } OURS[] = {{"clCreateCommandBufferKHR", (void (*)(void))create_buffer},
                {"clEnqueueCommandBufferKHR", (void (*)(void))enqueue_buffer},
                COMMANDS(ENTRY)};
    for (size_t i = 0; i < COUNT_OF(OURS); i++)
        if (same_string(name, OURS[i].name))
            return __extension__(void *) OURS[i].function;
    return NULL;
}
