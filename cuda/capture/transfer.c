/* Transfers. With unified addressing a call's name only hints at the direction, and the addresses
 * decide it. */
#include "capture.h"

typedef struct {
    uint64_t width, height, row_pitch, slice_pitch;
} HostRows;

typedef struct {
    uint64_t address;
    bool said_device; /* by the call, or by its description of the copy */
    bool is_array;
    HostRows rows;
} End;

enum { TO_DEVICE = 1, FROM_DEVICE = 2 }; /* the details of a plain copy */

static bool is_on_device(End end, Location place)
{
    return end.said_device || (place.allocation.number && place.allocation.kind != ALLOCATION_HOST);
}

static void finish_copy(Call *call, End to, End from, uint64_t size)
{
    Location target = find_memory(to.address, true), source = find_memory(from.address, true),
             host = {0};
    bool uploads = is_on_device(to, target), downloads = is_on_device(from, source);
    CapturedTransfer transfer = {DIRECTION_COPY, uploads ? target : host, downloads ? source : host,
                                 .size = size};
    transfer.rows = (TransferRows){to.rows.width,
                                   to.rows.height,
                                   {to.rows.row_pitch, to.rows.slice_pitch},
                                   {from.rows.row_pitch, from.rows.slice_pitch}};
    if (uploads != downloads) {
        transfer.direction = uploads ? DIRECTION_UPLOAD : DIRECTION_DOWNLOAD;
        uintptr_t address = uploads ? from.address : to.address;
        transfer.host = (const void *)address; // NOLINT(performance-no-int-to-ptr)
        transfer.pinned = (uploads ? source : target).allocation.kind == ALLOCATION_HOST;
        if (call->watched->stream_at == DEFAULT_STREAM)
            call->capture.record.flags |= EVENT_BLOCKING;
    }
    if (uploads || downloads)
        capture_transfer(&call->capture, &transfer);
    else
        write_other(call, WORK_TRANSFER);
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

static End corner_in(CUmemorytype type, const void *host, CUdeviceptr device, uint64_t x,
                     uint64_t y, uint64_t z, HostRows rows)
{
    uint64_t start = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (End){start + x + y * rows.row_pitch + z * rows.slice_pitch,
                 type == CU_MEMORYTYPE_DEVICE, type == CU_MEMORYTYPE_ARRAY, rows};
}

/* The end of a 2D or 3D copy whose fields start with `end`, which is dst or src. */
#define END_OF(in, end, z, slice_rows)                                                             \
    corner_in((in)->end##MemoryType, (in)->end##Host, (in)->end##Device, (in)->end##XInBytes,      \
              (in)->end##Y, z,                                                                     \
              (HostRows){(in)->WidthInBytes, (in)->Height, (in)->end##Pitch,                       \
                         (in)->end##Pitch * (slice_rows)})

static void finish_rows(Call *call, End to, End from, uint64_t depth)
{
    call->capture.record.flags = EVENT_STRIDED;
    if (from.is_array && !to.is_array)
        capture_feature(FEATURE_IMAGE_OUTPUTS);
    if (from.is_array || to.is_array)
        write_other(call, WORK_TRANSFER);
    else
        finish_copy(call, to, from, to.rows.width * to.rows.height * depth);
}

static void copied_2d(Call *call)
{
    const CUDA_MEMCPY2D *in = ((const cuMemcpy2D_v2_params *)call->parameters)->pCopy;
    finish_rows(call, END_OF(in, dst, 0, 0), END_OF(in, src, 0, 0), 1);
}

static void copied_3d(Call *call)
{
    const CUDA_MEMCPY3D *in = ((const cuMemcpy3D_v2_params *)call->parameters)->pCopy;
    finish_rows(call, END_OF(in, dst, in->dstZ, in->dstHeight),
                END_OF(in, src, in->srcZ, in->srcHeight), in->Depth);
}

static void finish_fill(Call *call, uint64_t address, uint64_t elements)
{
    capture_transfer(&call->capture, &(CapturedTransfer){DIRECTION_FILL, find_memory(address, true),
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
