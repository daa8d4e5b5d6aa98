/* Contexts, streams and waits. */
#include "capture.h"

static _Atomic int captures;
static Table gated; /* the queues that may be waiting for the host */
static int gated_count;

bool is_captured(CUstream stream)
{
    CUstreamCaptureStatus status;
    return captures > 0 && driver()->cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* A wait, in any thread, may spoil a capture. */
static void count_capture(int change)
{
    captures += change;
    capture_forbid_waits(change);
}

static void begin_capture(Call *call)
{
    (void)call;
    count_capture(1);
}

static void refuse_capture(Call *call, CUresult code)
{
    (void)call, (void)code;
    count_capture(-1);
}

static void end_capture(Call *call)
{
    (void)call;
    count_capture(-1);
}

static void end_spoiled_capture(Call *call, CUresult code)
{
    if (code == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED || code == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        end_capture(call);
}

/* Until the program has waited for this stream, any work may be waiting for the host. */
static void close_gate(Call *call)
{
    log_lock();
    TableValue *closed = table_place(&gated, call->capture.record.queue);
    int change = !closed->number;
    closed->number = true;
    gated_count += change;
    capture_forbid_waits(change);
    log_unlock();
}

static void waited_for_stream(Call *call)
{
    capture_write(&call->capture, 0);
    log_lock();
    if (table_get(&gated, call->capture.record.queue).number) {
        table_place(&gated, call->capture.record.queue)->number = false;
        gated_count--;
        capture_forbid_waits(-1);
    }
    log_unlock();
}

static void waited_for_all(Call *call)
{
    capture_write(&call->capture, 0);
    log_lock();
    capture_forbid_waits(-gated_count);
    gated_count = 0;
    table_release(&gated);
    log_unlock();
}

/* CUPTI drops a context's device times when it is destroyed, so they are collected first. */
static void end_context(Call *call)
{
    collect_spans();
    capture_pause(call->capture.record.start_ns);
}

void write_nothing(Call *call)
{
    (void)call;
}

/* Each of these has its stream first. */
#define FIRST STREAM_IN(cuStreamSynchronize_params)

const Watched CONTEXT_CALLS[] = {
    {"cuCtxCreate_v2", .kind = EVENT_SETUP},
    {"cuCtxCreate_v3", .kind = EVENT_SETUP},
    {"cuCtxCreate_v4", .kind = EVENT_SETUP},
    {"cuDevicePrimaryCtxRetain", .kind = EVENT_SETUP},
    {"cuCtxDestroy_v2", EVENT_SETUP, .enter = end_context},
    {"cuDevicePrimaryCtxRelease", EVENT_SETUP, .enter = end_context},
    {"cuDevicePrimaryCtxRelease_v2", EVENT_SETUP, .enter = end_context},
    {"cuDevicePrimaryCtxReset", EVENT_SETUP, .enter = end_context},
    {"cuDevicePrimaryCtxReset_v2", EVENT_SETUP, .enter = end_context},
    {"cuStreamCreate", .kind = EVENT_SETUP},
    {"cuStreamCreateWithPriority", .kind = EVENT_SETUP},
    {"cuStreamDestroy_v2", .kind = EVENT_SETUP},
    {"cuCtxSynchronize", EVENT_WAIT, .leave = waited_for_all},
    {"cuCtxSynchronize_v2", EVENT_WAIT, .leave = waited_for_all},
    {"cuStreamSynchronize", EVENT_WAIT, waited_for_stream, .stream_at = FIRST},
    {"cuEventSynchronize", .kind = EVENT_WAIT},
    {"cuStreamBeginCapture_v2", EVENT_OTHER, write_nothing, .enter = begin_capture,
     .fail = refuse_capture},
    {"cuStreamBeginCaptureToGraph", EVENT_OTHER, write_nothing, .enter = begin_capture,
     .fail = refuse_capture},
    {"cuStreamEndCapture", EVENT_OTHER, end_capture, .fail = end_spoiled_capture},
    {"cuLaunchHostFunc", EVENT_OTHER, close_gate, .stream_at = FIRST},
    {"cuLaunchHostFunc_v2", EVENT_OTHER, close_gate, .stream_at = FIRST},
    {"cuStreamAddCallback", EVENT_OTHER, close_gate, .stream_at = FIRST},
    {"cuStreamWaitValue32_v2", EVENT_OTHER, close_gate, .stream_at = FIRST},
    {"cuStreamWaitValue64_v2", EVENT_OTHER, close_gate, .stream_at = FIRST},
    {"cuStreamBatchMemOp_v2", EVENT_OTHER, close_gate, .stream_at = FIRST},
    {"cuWaitExternalSemaphoresAsync", EVENT_OTHER, .leave = close_gate},
    {0}};
