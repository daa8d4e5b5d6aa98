/* Contexts, streams, events and waits. */
#include "capture.h"

#include <stdlib.h>

static _Atomic bool has_captured, has_limits;
static Table events, limits; /* under the lock */

static bool is_captured(CUstream stream)
{
    CUstreamCaptureStatus status;
    return has_captured && driver()->cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void begin_capture(Call *call)
{
    (void)call;
    has_captured = true;
}

static uint32_t current_device(void)
{
    CUdevice device = 0;
    char name[256] = "";
    if (driver()->cuCtxGetDevice(&device) == CUDA_SUCCESS)
        driver()->cuDeviceGetName(name, sizeof name, device);
    return capture_device((uint64_t)device, name);
}

static void describe_stream(const Call *call, CUstream stream, uint64_t queue)
{
    unsigned flags = CU_STREAM_DEFAULT;
    bool is_legacy = stream == CU_STREAM_LEGACY; // NOLINT(performance-no-int-to-ptr)
    if (queue == (uintptr_t)stream)
        driver()->cuStreamGetFlags(stream, &flags);
    QueueKind kind = flags & CU_STREAM_NON_BLOCKING ? QUEUE_IN_ORDER : QUEUE_BLOCKING;
    uint32_t device = current_device();
    HOLD_LOCK(); /* threads share the legacy stream, and only one may describe it */
    if (!is_legacy || !capture_knows_queue(queue))
        capture_queue(queue, is_legacy ? QUEUE_LEGACY : kind, (uintptr_t)call->data->context,
                      device);
}

/* Each context has a legacy stream, and a default stream for each thread. */
static uint64_t queue_of(const Call *call)
{
    static _Atomic uint64_t thread_count;
    static _Thread_local uint64_t thread;
    uint64_t context = (uintptr_t)call->data->context;
    if (call->stream == CU_STREAM_LEGACY) // NOLINT(performance-no-int-to-ptr)
        return context;
    if (call->stream != CU_STREAM_PER_THREAD) // NOLINT(performance-no-int-to-ptr)
        return (uintptr_t)call->stream;
    if (!thread)
        thread = ++thread_count;
    return random_bits(context, thread) | 1;
}

bool enqueue_begin(Call *call)
{
    EventKind kind = call->watched->kind;
    uint64_t queue = call->watched->stream_at == NO_STREAM ? 0 : queue_of(call);
    if (queue && is_captured(call->stream))
        return false;
    if (queue && !capture_knows_queue(queue))
        describe_stream(call, call->stream, queue);
    call->capture = capture_begin(kind, queue);
    if (kind == EVENT_LAUNCH || kind == EVENT_TRANSFER)
        call->capture.record.key = span_key(call->data->correlationId, 0);
    return true;
}

/* Its handle may have been another stream's. Each such call starts with where the handle goes. */
static void made_stream(Call *call)
{
    CUstream stream = *((const cuStreamCreate_params *)call->parameters)->phStream;
    describe_stream(call, stream, (uintptr_t)stream);
    capture_write(&call->capture, 0);
}

uint32_t find_event(CUevent event)
{
    HOLD_LOCK();
    return (uint32_t)table_get(&events, (uintptr_t)event).number;
}

void set_event(CUevent event, uint32_t number)
{
    HOLD_LOCK();
    table_place(&events, (uintptr_t)event)->number = number;
}

/* Of a call that has its event first. */
static CUevent event_of(const Call *call)
{
    return ((const cuEventQuery_params *)call->parameters)->hEvent;
}

static void recorded_event(Call *call)
{
    set_event(event_of(call), capture_write(&call->capture, 0));
}

static void destroy_event(Call *call)
{
    set_event(event_of(call), 0);
}

static void wait_for_event(Call *call)
{
    capture_after(&call->capture, find_event(event_of(call)));
}

static void wait_for_context(Call *call)
{
    CUcontext given = call->watched->detail ? *(const CUcontext *)call->parameters : NULL;
    capture_after_context(&call->capture, (uintptr_t)(given ? given : call->data->context));
}

/* Beforehand, since another thread may record the event again. */
static void query_event(Call *call)
{
    call->written = find_event(event_of(call));
}

static void found_completed(Call *call)
{
    if (call->written)
        capture_completed(call->written);
}

/* The time between two events can be had only once both have ended. */
static void measured(Call *call)
{
    const cuEventElapsedTime_params *given = call->parameters;
    call->written = find_event(given->hStart);
    found_completed(call);
    call->written = find_event(given->hEnd);
    found_completed(call);
}

static void wait_failed(Call *call)
{
    call->capture.waits.count = 0;
    capture_write(&call->capture, 0);
}

/* Waiting for an event of a stream capture makes this stream join the capture. */
static void joined_event(Call *call)
{
    if (is_captured(call->stream))
        return;
    capture_after(&call->capture,
                  find_event(((const cuStreamWaitEvent_params *)call->parameters)->hEvent));
    capture_write(&call->capture, 0);
}

static void added_host_function(Call *call)
{
    call->capture.is_host_function = true;
    capture_write(&call->capture, 0);
}

static LaunchAttributes limits_of(CUcontext context)
{
    HOLD_LOCK();
    const LaunchAttributes *known = table_get(&limits, (uintptr_t)context).pointer;
    return known ? *known : (LaunchAttributes){0};
}

void add_limits(LaunchAttributes *attributes, CUcontext context)
{
    LaunchAttributes known = has_limits ? limits_of(context) : (LaunchAttributes){0};
    attributes->stack_bytes = known.stack_bytes;
    attributes->heap_bytes = known.heap_bytes;
}

static void set_limit(Call *call)
{
    const cuCtxSetLimit_params *given = call->parameters;
    HOLD_LOCK();
    LaunchAttributes known = limits_of(call->data->context);
    if (given->limit == CU_LIMIT_STACK_SIZE)
        known.stack_bytes = given->value;
    if (given->limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        known.heap_bytes = given->value;
    table_put_copy(&limits, (uintptr_t)call->data->context, &known, sizeof known);
    has_limits = true;
}

void forget_limits(CUcontext context)
{
    HOLD_LOCK();
    TableValue *known = table_place(&limits, (uintptr_t)context);
    free(known->pointer);
    known->pointer = NULL;
}

/* CUPTI drops a context's device times when it is destroyed, so they are collected first. */
static void end_context(Call *call)
{
    collect_spans();
    capture_pause(call->capture.record.start_ns);
}

const Watched CONTEXT_CALLS[] = {
    {"cu@(CtxCreate_v*|DevicePrimaryCtxRetain|StreamDestroy_v2)", .kind = EVENT_SETUP},
    {"cu@(CtxDestroy_v2|DevicePrimaryCtxRe@(lease|set)?(_v2))", EVENT_SETUP, .enter = end_context},
    {"cuCtxSetLimit", EVENT_OTHER, .leave = set_limit},
    {"cu@(StreamCreate?(WithPriority)|GreenCtxStreamCreate)", EVENT_SETUP, .leave = made_stream},
    {"cuStreamBeginCapture*", EVENT_OTHER, .enter = begin_capture},
    {"cuCtxSynchronize", EVENT_WAIT, .enter = wait_for_context, .fail = wait_failed},
    {"cuCtxSynchronize_v2", EVENT_WAIT, .detail = true, .enter = wait_for_context,
     .fail = wait_failed},
    {"cuStreamSynchronize", EVENT_WAIT, .stream_at = STREAM_FIRST, .fail = wait_failed},
    {"cuEventSynchronize", EVENT_WAIT, .enter = wait_for_event, .fail = wait_failed},
    {"cuStreamQuery", EVENT_WAIT, .stream_at = STREAM_FIRST},
    {"cuEventQuery", EVENT_OTHER, found_completed, .enter = query_event},
    {"cuEventElapsedTime?(_v2)", EVENT_OTHER, .leave = measured},
    {"cuEventRecord?(WithFlags)", EVENT_MARK, recorded_event,
     .stream_at = STREAM_IN(cuEventRecord_params)},
    {"cuEventDestroy?(_v2)", EVENT_OTHER, .enter = destroy_event},
    {"cuStreamWaitEvent", EVENT_MARK, joined_event, .stream_at = STREAM_FIRST},
    {"cu@(LaunchHostFunc?(_v2)|StreamAddCallback)", EVENT_MARK, added_host_function,
     .stream_at = STREAM_FIRST},
    {0}};
