/* Transfers. With unified addressing a call's name only hints at the direction, and the addresses
 * decide it. */
#include "capture.h"

typedef struct {
    uint64_t address;
    bool said_device; /* by the call, or by its description of the copy */
} End;

enum { TO_DEVICE = 1, FROM_DEVICE = 2 }; /* the details of a plain copy */

static bool is_on_device(End end, Memory *memory)
{
    bool found = find_memory(end.address, true, memory);
    return end.said_device || (found && memory->kind != ALLOCATION_HOST);
}

static void finish(Call *call, const CapturedTransfer *transfer)
{
    enqueue_end(call, WORK_TRANSFER);
    capture_transfer(&call->capture, transfer);
}

/* For work that is timed, and not taken apart. */
static void finish_other(Call *call)
{
    call->capture.record.kind = EVENT_OTHER;
    call->capture.record.flags = 0;
    enqueue_end(call, WORK_TRANSFER);
    capture_write(&call->capture, 0);
}

static void finish_copy(Call *call, End to, End from, uint64_t size)
{
    Memory target, source;
    bool uploads = is_on_device(to, &target), downloads = is_on_device(from, &source);
    Place host = {0};
    CapturedTransfer transfer = {DIRECTION_COPY, uploads ? target.place : host,
                                 downloads ? source.place : host, .size = size};
    if (uploads != downloads) {
        transfer.direction = uploads ? DIRECTION_UPLOAD : DIRECTION_DOWNLOAD;
        uintptr_t address = uploads ? from.address : to.address;
        transfer.host = (const void *)address; // NOLINT(performance-no-int-to-ptr)
        transfer.pinned = (uploads ? source : target).kind == ALLOCATION_HOST;
        if (call->watched->stream_at == DEFAULT_STREAM)
            call->capture.record.flags |= EVENT_BLOCKING;
    }
    if (uploads || downloads)
        finish(call, &transfer);
    else
        finish_other(call);
}

/* Every plain copy starts with these three parameters. */
static void copied(Call *call)
{
    const cuMemcpy_params *given = call->parameters;
    unsigned said = call->watched->detail;
    finish_copy(call, (End){given->dst, said & TO_DEVICE}, (End){given->src, said & FROM_DEVICE},
                given->ByteCount);
}

static void copied_to_peer(Call *call)
{
    const cuMemcpyPeer_params *given = call->parameters;
    finish_copy(call, (End){given->dstDevice, true}, (End){given->srcDevice, true},
                given->ByteCount);
}

static End corner_in(CUmemorytype type, const void *host, CUdeviceptr device, uint64_t offset)
{
    return (End){(type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset,
                 type == CU_MEMORYTYPE_DEVICE};
}

/* `in` describes a 2D or a 3D copy, and each end starts so many rows into its memory. */
#define FINISH_ROWS(call, in, to_rows, from_rows, size)                                            \
    finish_rows(call,                                                                              \
                (in)->dstMemoryType == CU_MEMORYTYPE_ARRAY ||                                      \
                    (in)->srcMemoryType == CU_MEMORYTYPE_ARRAY,                                    \
                corner_in((in)->dstMemoryType, (in)->dstHost, (in)->dstDevice,                     \
                          (in)->dstXInBytes + (to_rows) * (in)->dstPitch),                         \
                corner_in((in)->srcMemoryType, (in)->srcHost, (in)->srcDevice,                     \
                          (in)->srcXInBytes + (from_rows) * (in)->srcPitch),                       \
                size)

static void finish_rows(Call *call, bool with_array, End to, End from, uint64_t size)
{
    call->capture.record.flags = EVENT_STRIDED;
    if (with_array)
        finish_other(call);
    else
        finish_copy(call, to, from, size);
}

static void copied_2d(Call *call)
{
    const CUDA_MEMCPY2D *in = ((const cuMemcpy2D_v2_params *)call->parameters)->pCopy;
    FINISH_ROWS(call, in, in->dstY, in->srcY, in->WidthInBytes * in->Height);
}

static void copied_3d(Call *call)
{
    const CUDA_MEMCPY3D *in = ((const cuMemcpy3D_v2_params *)call->parameters)->pCopy;
    FINISH_ROWS(call, in, in->dstY + in->dstZ * in->dstHeight, in->srcY + in->srcZ * in->srcHeight,
                in->WidthInBytes * in->Height * in->Depth);
}

static void finish_fill(Call *call, uint64_t address, uint64_t elements)
{
    Memory memory;
    find_memory(address, true, &memory);
    finish(call, &(CapturedTransfer){DIRECTION_FILL, .to = memory.place,
                                     .size = elements * call->watched->detail});
}

/* The detail is the element's size, and padding lays the narrower ones out like the widest. */
static void filled(Call *call)
{
    const cuMemsetD32_v2_params *given = call->parameters;
    finish_fill(call, given->dstDevice, given->N);
}

static void filled_2d(Call *call)
{
    const cuMemsetD2D32_v2_params *given = call->parameters;
    call->capture.record.flags = EVENT_STRIDED;
    finish_fill(call, given->dstDevice, given->Width * given->Height);
}

/* A call, and its form that takes a stream. */
// clang-format off
#define BOTH(name, async, leave, said)                                                             \
    {#name, EVENT_TRANSFER, leave, DEFAULT_STREAM, .detail = (said)},                              \
    {#async, EVENT_TRANSFER, leave, STREAM_IN(async##_params), .detail = (said)}
// clang-format on

const Watched TRANSFER_CALLS[] = {
    BOTH(cuMemcpy, cuMemcpyAsync, copied, 0),
    BOTH(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, copied, TO_DEVICE),
    BOTH(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, copied, FROM_DEVICE),
    BOTH(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, copied, TO_DEVICE | FROM_DEVICE),
    BOTH(cuMemcpyPeer, cuMemcpyPeerAsync, copied_to_peer, 0),
    BOTH(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copied_2d, 0),
    BOTH(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copied_3d, 0),
    BOTH(cuMemsetD8_v2, cuMemsetD8Async, filled, 1),
    BOTH(cuMemsetD16_v2, cuMemsetD16Async, filled, 2),
    BOTH(cuMemsetD32_v2, cuMemsetD32Async, filled, 4),
    BOTH(cuMemsetD2D8_v2, cuMemsetD2D8Async, filled_2d, 1),
    BOTH(cuMemsetD2D16_v2, cuMemsetD2D16Async, filled_2d, 2),
    BOTH(cuMemsetD2D32_v2, cuMemsetD2D32Async, filled_2d, 4),
    BOTH(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, finish_other, 0),
    BOTH(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, finish_other, 0),
    BOTH(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, finish_other, 0),
    {"cuMemcpy2DUnaligned_v2", EVENT_TRANSFER, copied_2d, .stream_at = DEFAULT_STREAM},
    {"cuMemcpyDtoA_v2", EVENT_OTHER, .leave = finish_other},
    {"cuMemcpyAtoD_v2", EVENT_OTHER, .leave = finish_other},
    {"cuMemcpyAtoA_v2", EVENT_OTHER, .leave = finish_other},
    {"cuMemcpyBatchAsync", EVENT_OTHER, .leave = finish_other},
    {"cuMemcpyBatchAsync_v2", EVENT_OTHER, .leave = finish_other},
    {"cuMemcpy3DBatchAsync", EVENT_OTHER, .leave = finish_other},
    {"cuMemcpy3DBatchAsync_v2", EVENT_OTHER, .leave = finish_other},
    {0}};
