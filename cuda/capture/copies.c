/* The driver's many calls that copy or fill, each put as a Transfer. */
#include "capture.h"

enum { TO_DEVICE = 1, FROM_DEVICE = 2 }; /* the details of a plain copy */

static End device_end(uint64_t address)
{
    return (End){address, .said_device = true};
}

/* `x` is in bytes. The layers of a 1D array are its slices. */
static End array_end(CUarray handle, uint64_t x, uint64_t y, uint64_t z)
{
    KnownArray array = find_array(handle);
    uint64_t row = image_row_bytes(&array.image);
    Pitch pitch = {row, array.image.dimensions == 1 ? row : row * array.image.size[1]};
    return (End){x + y * pitch.row + z * pitch.slice, pitch, .is_array = true, .array = array};
}

static void follow_bytes(Call *call, End to, End from, uint64_t size)
{
    follow_transfer(call, &(Transfer){to, from, size, 1, .depth = 1});
}

/* Every plain copy starts with these three parameters. */
static void copy(Call *call)
{
    const cuMemcpy_params *given = call->parameters;
    unsigned said = call->watched->detail;
    follow_bytes(call, (End){given->dst, .said_device = said & TO_DEVICE},
                 (End){given->src, .said_device = said & FROM_DEVICE}, given->ByteCount);
}

static void copy_to_peer(Call *call)
{
    const cuMemcpyPeer_params *given = call->parameters;
    follow_bytes(call, device_end(given->dstDevice), device_end(given->srcDevice),
                 given->ByteCount);
}

/* A host's pointer lies where a device's does. */
static void copy_to_array(Call *call)
{
    const cuMemcpyDtoA_v2_params *given = call->parameters;
    follow_bytes(call, array_end(given->dstArray, given->dstOffset, 0, 0),
                 (End){given->srcDevice, .said_device = call->watched->detail}, given->ByteCount);
}

static void copy_from_array(Call *call)
{
    const cuMemcpyAtoD_v2_params *given = call->parameters;
    follow_bytes(call, (End){given->dstDevice, .said_device = call->watched->detail},
                 array_end(given->srcArray, given->srcOffset, 0, 0), given->ByteCount);
}

static void copy_between_arrays(Call *call)
{
    const cuMemcpyAtoA_v2_params *given = call->parameters;
    follow_bytes(call, array_end(given->dstArray, given->dstOffset, 0, 0),
                 array_end(given->srcArray, given->srcOffset, 0, 0), given->ByteCount);
}

static End linear_end(CUmemorytype type, const void *host, CUdeviceptr device, uint64_t x,
                      uint64_t y, uint64_t z, Pitch pitch)
{
    uint64_t start = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (End){start + x + y * pitch.row + z * pitch.slice, pitch,
                 .said_device = type == CU_MEMORYTYPE_DEVICE};
}

/* The end of a 2D or 3D copy whose fields start with `end`, which is dst or src. */
#define END_OF(in, end, z, slice_rows)                                                             \
    ((in)->end##MemoryType == CU_MEMORYTYPE_ARRAY                                                  \
         ? array_end((in)->end##Array, (in)->end##XInBytes, (in)->end##Y, z)                       \
         : linear_end((in)->end##MemoryType, (in)->end##Host, (in)->end##Device,                   \
                      (in)->end##XInBytes, (in)->end##Y, z,                                        \
                      (Pitch){(in)->end##Pitch, (in)->end##Pitch * (slice_rows)}))

static void copy_2d(Call *call)
{
    const CUDA_MEMCPY2D *in = ((const cuMemcpy2D_v2_params *)call->parameters)->pCopy;
    if (in)
        follow_transfer(call, &(Transfer){END_OF(in, dst, 0, 0), END_OF(in, src, 0, 0),
                                          in->WidthInBytes, in->Height, .depth = 1});
}

void follow_copy(Call *call, const CUDA_MEMCPY3D *in)
{
    follow_transfer(call, &(Transfer){END_OF(in, dst, in->dstZ, in->dstHeight),
                                      END_OF(in, src, in->srcZ, in->srcHeight), in->WidthInBytes,
                                      in->Height, .depth = in->Depth});
}

_Static_assert(sizeof(CUDA_MEMCPY3D) == sizeof(CUDA_MEMCPY3D_PEER),
               "a peer's copy has its contexts in the reserved fields");

static void copy_3d(Call *call)
{
    const CUDA_MEMCPY3D *in = ((const cuMemcpy3D_v2_params *)call->parameters)->pCopy;
    if (in)
        follow_copy(call, in);
}

#if CUDA_VERSION >= 13000
/* Both versions of each batch start alike. */
static void copy_batch(Call *call)
{
    const cuMemcpyBatchAsync_v2_params *given = call->parameters;
    for (size_t i = 0; given->dsts && given->srcs && given->sizes && i < given->count; i++)
        follow_transfer(call, &(Transfer){{.address = given->dsts[i]},
                                          {.address = given->srcs[i]},
                                          given->sizes[i],
                                          1,
                                          1,
                                          .is_batched = true});
}

/* A batch counts in an array's pixels, where it has an array. This gives 0 for a pointer. */
static uint64_t pixel_bytes(const CUmemcpy3DOperand *operand)
{
    if (operand->type != CU_MEMCPY_OPERAND_TYPE_ARRAY)
        return 0;
    KnownArray array = find_array(operand->op.array.array);
    return image_pixel_bytes(&array.image);
}

static End operand_end(const CUmemcpy3DOperand *operand, CUextent3D extent, uint64_t pixel)
{
    if (operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
        CUoffset3D at = operand->op.array.offset;
        return array_end(operand->op.array.array, at.x * pixel, at.y, at.z);
    }
    uint64_t length = operand->op.ptr.rowLength, height = operand->op.ptr.layerHeight;
    uint64_t row = (length ? length : extent.width) * pixel;
    return (End){operand->op.ptr.ptr, .pitch = {row, row * (height ? height : extent.height)}};
}

static void copy_3d_batch(Call *call)
{
    const cuMemcpy3DBatchAsync_v2_params *given = call->parameters;
    for (size_t i = 0; given->opList && i < given->numOps; i++) {
        const CUDA_MEMCPY3D_BATCH_OP *in = &given->opList[i];
        uint64_t pixel = pixel_bytes(&in->dst) ? pixel_bytes(&in->dst) : pixel_bytes(&in->src);
        pixel = pixel ? pixel : 1;
        follow_transfer(call, &(Transfer){operand_end(&in->dst, in->extent, pixel),
                                          operand_end(&in->src, in->extent, pixel),
                                          in->extent.width * pixel, in->extent.height,
                                          in->extent.depth, .is_batched = true});
    }
}
#endif

void follow_fill(Call *call, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    End to = {fill->dst, {fill->height > 1 ? fill->pitch : 0, 0}, .said_device = true};
    follow_transfer(call, &(Transfer){to, .width = fill->width * fill->elementSize, fill->height, 1,
                                      &fill->value, .pattern_size = fill->elementSize});
}

/* The detail is the element's size. Padding lays the narrower ones out like the widest, and the
 * pattern is only the value's first bytes. */
static void fill(Call *call)
{
    const cuMemsetD32_v2_params *given = call->parameters;
    follow_fill(call, &(CUDA_MEMSET_NODE_PARAMS){given->dstDevice, 0, given->ui,
                                                 call->watched->detail, given->N, 1});
}

static void fill_2d(Call *call)
{
    const cuMemsetD2D32_v2_params *given = call->parameters;
    follow_fill(call,
                &(CUDA_MEMSET_NODE_PARAMS){given->dstDevice, given->dstPitch, given->ui,
                                           call->watched->detail, given->Width, given->Height});
}

static void follow_value(Call *call, uint64_t address, const void *value, size_t size)
{
    follow_transfer(
        call,
        &(Transfer){
            device_end(address), {.address = (uintptr_t)value}, size, 1, 1, .is_value = true});
}

/* The detail is the value's size. */
static void write_value(Call *call)
{
    const cuStreamWriteValue32_v2_params *given = call->parameters;
    follow_value(call, given->addr, &given->value, call->watched->detail);
}

void follow_operations(Call *call, const CUstreamBatchMemOpParams *operations, size_t count)
{
    for (size_t i = 0; operations && i < count; i++) {
        CUstreamBatchMemOpType kind = operations[i].operation;
        if (kind == CU_STREAM_MEM_OP_WRITE_VALUE_32 || kind == CU_STREAM_MEM_OP_WRITE_VALUE_64)
            follow_value(call, operations[i].writeValue.address, &operations[i].writeValue.value,
                         kind == CU_STREAM_MEM_OP_WRITE_VALUE_32 ? 4 : 8);
        else if (call->has_returned && kind != CU_STREAM_MEM_OP_BARRIER &&
                 kind != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES)
            write_unfollowed(call, "a stream's wait for a value in memory");
    }
}

static void operate(Call *call)
{
    const cuStreamBatchMemOp_v2_params *given = call->parameters;
    follow_operations(call, given->paramArray, given->count);
}

// clang-format off
#define TRANSFER(name, stream, follow, said)                                                       \
    {name, EVENT_TRANSFER, follow, stream, said, .enter = (follow)}
#define ASYNC(name, follow, said) TRANSFER(#name, STREAM_IN(name##_params), follow, said)

/* A call, and its form that takes a stream. */
#define BOTH(name, async, follow, said)                                                            \
    TRANSFER(#name, DEFAULT_STREAM, follow, said), ASYNC(async, follow, said)
// clang-format on

const Watched TRANSFER_CALLS[] = {
    BOTH(cuMemcpy, cuMemcpyAsync, copy, 0),
    BOTH(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, copy, TO_DEVICE),
    BOTH(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, copy, FROM_DEVICE),
    BOTH(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, copy, TO_DEVICE | FROM_DEVICE),
    BOTH(cuMemcpyPeer, cuMemcpyPeerAsync, copy_to_peer, 0),
    BOTH(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, copy_to_array, 0),
    BOTH(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, copy_from_array, 0),
    TRANSFER("cuMemcpyDtoA_v2", DEFAULT_STREAM, copy_to_array, FROM_DEVICE),
    TRANSFER("cuMemcpyAtoD_v2", DEFAULT_STREAM, copy_from_array, TO_DEVICE),
    TRANSFER("cuMemcpyAtoA_v2", DEFAULT_STREAM, copy_between_arrays, 0),
    BOTH(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy_2d, 0),
    TRANSFER("cuMemcpy2DUnaligned_v2", DEFAULT_STREAM, copy_2d, 0),
    BOTH(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy_3d, 0),
    BOTH(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, copy_3d, 0),
    BOTH(cuMemsetD8_v2, cuMemsetD8Async, fill, 1),
    BOTH(cuMemsetD16_v2, cuMemsetD16Async, fill, 2),
    BOTH(cuMemsetD32_v2, cuMemsetD32Async, fill, 4),
    BOTH(cuMemsetD2D8_v2, cuMemsetD2D8Async, fill_2d, 1),
    BOTH(cuMemsetD2D16_v2, cuMemsetD2D16Async, fill_2d, 2),
    BOTH(cuMemsetD2D32_v2, cuMemsetD2D32Async, fill_2d, 4),
    TRANSFER("cuStreamWriteValue32?(_v2)", STREAM_FIRST, write_value, 4),
    TRANSFER("cuStreamWriteValue64?(_v2)", STREAM_FIRST, write_value, 8),
    TRANSFER("cuStreamBatchMemOp?(_v2)", STREAM_FIRST, operate, 0),
#if CUDA_VERSION >= 13000
    TRANSFER("cuMemcpyBatchAsync", STREAM_IN(cuMemcpyBatchAsync_params), copy_batch, 0),
    TRANSFER("cuMemcpy3DBatchAsync", STREAM_IN(cuMemcpy3DBatchAsync_params), copy_3d_batch, 0),
    ASYNC(cuMemcpyBatchAsync_v2, copy_batch, 0),
    ASYNC(cuMemcpy3DBatchAsync_v2, copy_3d_batch, 0),
#endif
    {0}};
