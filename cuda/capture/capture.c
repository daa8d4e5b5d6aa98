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
static void begin_capture(Call *call)
{
    (void)call;
    captures++;
    capture_forbid_waits(1);
}

static void end_capture(Call *call)
{
    (void)call;
    captures--;
    capture_forbid_waits(-1);
}

static void end_spoiled_capture(Call *call)
{
    if (call->code == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        call->code == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        end_capture(call);
}

/* A host function or a wait on a value closes a gate: until the program waits for that stream, any
 * work may be waiting for the host. */
static void update_gate(Call *call)
{
    bool closes = call->watched->kind != EVENT_WAIT;
    HOLD_LOCK();
    if (!closes)
        capture_write(&call->capture, 0);
    int change = closes - capture_mark(&gated, call->capture.record.queue, closes);
    gated_count += change;
    capture_forbid_waits(change);
}

static void waited_for_all(Call *call)
{
    HOLD_LOCK();
    capture_write(&call->capture, 0);
    capture_forbid_waits(-gated_count);
    gated_count = 0;
    table_release(&gated);
}

/* CUPTI drops a context's device times when it is destroyed, so they are collected first. */
static void end_context(Call *call)
{
    collect_spans();
    capture_pause(call->capture.record.start_ns);
}

/* Each of these has its stream first. */
#define FIRST STREAM_IN(cuStreamSynchronize_params)

const Watched CONTEXT_CALLS[] = {
    {"cu@(CtxCreate_v*|DevicePrimaryCtxRetain)", .kind = EVENT_SETUP},
    {"cu@(CtxDestroy_v2|DevicePrimaryCtxRe@(lease|set)?(_v2))", EVENT_SETUP, .enter = end_context},
    {"cuStream@(Create|CreateWithPriority|Destroy_v2)", .kind = EVENT_SETUP},
    {"cuCtxSynchronize?(_v2)", EVENT_WAIT, .leave = waited_for_all},
    {"cuStreamSynchronize", EVENT_WAIT, update_gate, .stream_at = FIRST},
    {"cuEventSynchronize", .kind = EVENT_WAIT},
    {"cuStreamBeginCapture@(_v2|ToGraph)", EVENT_OTHER, .enter = begin_capture,
     .fail = end_capture},
    {"cuStreamEndCapture", EVENT_OTHER, end_capture, .fail = end_spoiled_capture},
    {"cu@(LaunchHostFunc?(_v2)|StreamAddCallback)", EVENT_OTHER, update_gate, .stream_at = FIRST},
    {"cuStream@(WaitValue32|WaitValue64|BatchMemOp)_v2", EVENT_OTHER, update_gate,
     .stream_at = FIRST},
    {"cuWaitExternalSemaphoresAsync", EVENT_OTHER, .leave = update_gate},
    {0}};
