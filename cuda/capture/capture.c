/* Contexts, streams and waits. */
#include "capture.h"

static _Atomic int captures;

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
}

static void end_capture(Call *call)
{
    (void)call;
    captures--;
}

static void end_spoiled_capture(Call *call)
{
    if (call->code == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        call->code == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        end_capture(call);
}

static void waited_for_all(Call *call)
{
    capture_after_context(&call->capture, 0);
    capture_write(&call->capture, 0);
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
    {"cuStreamSynchronize", EVENT_WAIT, .stream_at = FIRST},
    {"cuEventSynchronize", .kind = EVENT_WAIT},
    {"cuStreamBeginCapture@(_v2|ToGraph)", EVENT_OTHER, .enter = begin_capture,
     .fail = end_capture},
    {"cuStreamEndCapture", EVENT_OTHER, end_capture, .fail = end_spoiled_capture},
    {"cu@(LaunchHostFunc?(_v2)|StreamAddCallback)", EVENT_MARK, .stream_at = FIRST},
    {"cuStream@(WaitValue32|WaitValue64|BatchMemOp)_v2", EVENT_MARK,
     .stream_at = FIRST},
    {"cuWaitExternalSemaphoresAsync", .kind = EVENT_MARK},
    {0}};
