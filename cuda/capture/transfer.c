/* Transfers. With unified addressing a call's name only hints at the direction, and the addresses
 * decide it. */
#include "capture.h"

typedef struct {
    uint64_t address;
    bool said_device; /* by the call, or by its description of the copy */
    Rows rows;
} End;

enum { TO_DEVICE = 1, FROM_DEVICE = 2 }; /* the details of a plain copy */

static bool is_on_device(End end, KnownMemory *memory)
{
    bool found = find_memory(end.address, true, memory);
    return end.said_device || (found && memory->kind != ALLOCATION_HOST);
}

static void finish(Call *call, const CapturedTransfer *transfer)
{
    enqueue_end(call, WORK_TRANSFER);
    capture_transfer(&call->capture, transfer);
}

static void finish_copy(Call *call, End to, End from, uint64_t size)
{
    KnownMemory target, source;
    bool uploads = is_on_device(to, &target), downloads = is_on_device(from, &source);
    Location host = {0};
    CapturedTransfer transfer = {DIRECTION_COPY, uploads ? target.place : host,
                                 downloads ? source.place : host, .size = size};
    if (uploads != downloads) {
        transfer.direction = uploads ? DIRECTION_UPLOAD : DIRECTION_DOWNLOAD;
        uintptr_t address = uploads ? from.address : to.address;
        transfer.host = (const void *)address; // NOLINT(performance-no-int-to-ptr)
        transfer.rows = to.rows;
        transfer.pinned = (uploads ? source : target).kind == ALLOCATION_HOST;
        if (call->watched->stream_at == DEFAULT_STREAM)
            call->capture.record.flags |= EVENT_BLOCKING;
    }
    if (uploads || downloads)
        finish(call, &transfer);
    else
        enqueue_end_other(call, WORK_TRANSFER);
}

/* Every plain copy starts with these three parameters. */
static void copied(Call *call)
{
    const cuMemcpy_params *given = call->parameters;
    unsigned said = call->watched->detail;
    finish_copy(call, (End){given->dst, .said_device = said & TO_DEVICE},
                (End){given->src, .said_device = said & FROM_DEVICE}, given->ByteCount);
}

static void copied_to_peer(Call *call)
{
    const cuMemcpyPeer_params *given = call->parameters;
    finish_copy(call, (End){given->dstDevice, .said_device = true},
                (End){given->srcDevice, .said_device = true}, given->ByteCount);
}

#if CUDA_VERSION >= 13000
static void copied_batch(Call *call)
{
    const cuMemcpyBatchAsync_v2_params *given = call->parameters;
    for (size_t i = 0; i < given->count; i++) {
        call->capture.record.kind = EVENT_TRANSFER;
        finish_copy(call, (End){.address = given->dsts[i]}, (End){.address = given->srcs[i]},
                    given->sizes[i]);
    }
}
#endif

static End corner_in(CUmemorytype type, const void *host, CUdeviceptr device, uint64_t offset,
                     Rows rows)
{
    return (End){(type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset,
                 type == CU_MEMORYTYPE_DEVICE, rows};
}

/* The end of a copy whose fields start with `end`, which is dst or src. */
#define END_OF(in, end)                                                                            \
    corner_in((in)->end##MemoryType, (in)->end##Host, (in)->end##Device,                           \
              (in)->end##XInBytes +                                                                \
                  ((in)->end##Y + (in)->end##Z * (in)->end##Height) * (in)->end##Pitch,            \
              (Rows){(in)->WidthInBytes, (in)->Height, (in)->end##Pitch,                           \
                     (in)->end##Pitch * (in)->end##Height})

static void finish_rows(Call *call, const CUDA_MEMCPY3D *in)
{
    call->capture.record.flags = EVENT_STRIDED;
    if (in->srcMemoryType == CU_MEMORYTYPE_ARRAY && in->dstMemoryType != CU_MEMORYTYPE_ARRAY)
        capture_feature(FEATURE_IMAGE_OUTPUTS);
    if (in->srcMemoryType == CU_MEMORYTYPE_ARRAY || in->dstMemoryType == CU_MEMORYTYPE_ARRAY)
        enqueue_end_other(call, WORK_TRANSFER);
    else
        finish_copy(call, END_OF(in, dst), END_OF(in, src),
                    in->WidthInBytes * in->Height * in->Depth);
}

static void copied_2d(Call *call)
{
    const CUDA_MEMCPY2D *in = ((const cuMemcpy2D_v2_params *)call->parameters)->pCopy;
#define SAME_END(end)                                                                              \
    .end##XInBytes = in->end##XInBytes, .end##Y = in->end##Y,                                      \
    .end##MemoryType = in->end##MemoryType, .end##Host = in->end##Host,                            \
    .end##Device = in->end##Device, .end##Pitch = in->end##Pitch
    finish_rows(call,
                &(CUDA_MEMCPY3D){SAME_END(src), SAME_END(dst), .WidthInBytes = in->WidthInBytes,
                                 .Height = in->Height, .Depth = 1});
}

static void copied_3d(Call *call)
{
    finish_rows(call, ((const cuMemcpy3D_v2_params *)call->parameters)->pCopy);
}

static void finish_fill(Call *call, uint64_t address, uint64_t elements)
{
    KnownMemory memory;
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
    {"cuMemcpy2DUnaligned_v2", EVENT_TRANSFER, copied_2d, .stream_at = DEFAULT_STREAM},
#if CUDA_VERSION >= 13000
    {"cuMemcpyBatchAsync_v2", EVENT_TRANSFER, copied_batch,
     .stream_at = STREAM_IN(cuMemcpyBatchAsync_v2_params)},
#endif
    {0}};
