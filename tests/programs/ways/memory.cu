/* Kinds of memory, and of transfer. */
#include "ways.h"

WAY(reused_address, 3)
{
    unsigned *kept = new_buffer(1);
    for (unsigned i = 0; i < 3; i++) {
        unsigned *brief = new_buffer(2 + i, ITEMS * (i + 1));
        mix<<<1, ITEMS>>>(kept, brief + ITEMS * i, i);
        CHECK(cudaFree(brief));
    }
    show(kept);
}

WAY(pools, 4)
{
    cudaStream_t stream = new_stream();
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    unsigned *kept = new_buffer(1), *brief;
    for (unsigned i = 0; i < 4; i++) {
        CHECK(i < 2 ? cudaMallocAsync(&brief, BYTES, stream)
                    : cudaMallocFromPoolAsync(&brief, BYTES, pool, stream));
        CHECK(cudaMemsetAsync(brief, (int)i + 1, BYTES, stream));
        mix<<<1, ITEMS, 0, stream>>>(kept, brief, i);
        CHECK(cudaFreeAsync(brief, stream));
    }
    CHECK(cudaStreamSynchronize(stream));
    show(kept);
}

/* One array from three mappings. The kernel, the fill and the download each cross a seam. */
WAY(virtual_memory, 1)
{
    unsigned *from = new_buffer(1);
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    size_t piece;
    CUdeviceptr start;
    CHECK(DRIVER(cuMemGetAllocationGranularity)(&piece, &properties,
                                                CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(DRIVER(cuMemAddressReserve)(&start, 3 * piece, 0, 0, 0));
    for (size_t i = 0; i < 3; i++) {
        CUmemGenericAllocationHandle handle;
        CHECK(DRIVER(cuMemCreate)(&handle, piece, &properties, 0));
        CHECK(DRIVER(cuMemMap)(start + i * piece, piece, 0, handle, 0));
        CHECK(DRIVER(cuMemRelease)(handle));
    }
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CHECK(DRIVER(cuMemSetAccess)(start, 3 * piece, &access, 1));
    unsigned *seam = (unsigned *)(start + piece) - ITEMS / 2, host[ITEMS];
    CHECK(cudaMemset((void *)start, 7, 3 * piece));
    set_values(host, 2);
    CHECK(cudaMemcpy(seam + 8, host, BYTES - 64, cudaMemcpyHostToDevice));
    mix<<<1, ITEMS>>>(seam, from, 3);
    CHECK(cudaMemcpy((char *)seam + piece + 64, seam, BYTES, cudaMemcpyDeviceToDevice));
    show(seam);
    show((char *)seam + piece);
    CHECK(DRIVER(cuMemUnmap)(start, 3 * piece));
}

/* Kernels read and write the host's memory, and the host changes it between them. */
static void share(unsigned *host)
{
    unsigned *device = new_buffer(1), *shared;
    CHECK(cudaHostGetDevicePointer(&shared, host, 0));
    for (unsigned i = 0; i < 2; i++) {
        set_values(host, 2 + i, ITEMS >> i);
        mix<<<1, ITEMS>>>(shared, device, i);
        mix<<<1, ITEMS>>>(device, shared, i);
        CHECK(cudaDeviceSynchronize());
        show_host(host);
    }
    show(device);
}

WAY(pinned, 4)
{
    unsigned *host = new_pinned(0);
    share(host);
    CHECK(cudaFreeHost(host));
}

/* Kernels may know this by another address than the host does. */
WAY(write_combined, 4)
{
    share(new_pinned(0, cudaHostAllocWriteCombined | cudaHostAllocMapped));
}

/* The program is built without PIE, so this lies below 4 GiB. */
WAY(registered, 4)
{
    alignas(4096) static unsigned host[4 * ITEMS];
    CHECK(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
    share(host + ITEMS);
    CHECK(cudaHostUnregister(host));
}

static __global__ void mix_through(unsigned *const *table)
{
    table[0][threadIdx.x] = table[0][threadIdx.x] * 31 + table[1][threadIdx.x];
}

WAY(pointers_in_buffer, 2)
{
    unsigned *device = new_buffer(1), *host = new_pinned(2), **table;
    unsigned *pointers[] = {device, new_buffer(3), host, device};
    CHECK(cudaMalloc(&table, sizeof pointers));
    CHECK(cudaMemcpy(table, pointers, sizeof pointers, cudaMemcpyHostToDevice));
    mix_through<<<1, ITEMS>>>(table);
    mix_through<<<1, ITEMS>>>(table + 2);
    show(device);
    show_host(host);
}

/* Data passes through pinned memory, and the host does not wait in between. */
WAY(staged, 2)
{
    cudaStream_t stream = new_stream();
    unsigned *a = new_buffer(1), *b = new_buffer(2), *stage = new_pinned(3);
    mix<<<1, ITEMS, 0, stream>>>(a, b, 1);
    CHECK(cudaMemcpyAsync(stage, a, BYTES, cudaMemcpyDefault, stream));
    CHECK(cudaMemcpyAsync(b, stage, BYTES, cudaMemcpyDefault, stream));
    mix<<<1, ITEMS, 0, stream>>>(b, stage, 5);
    CHECK(cudaStreamSynchronize(stream));
    show(a);
    show(b);
    show_host(stage);
}

WAY(pitched, 1)
{
    enum { WIDTH = 40, HEIGHT = 7 };
    unsigned host[ITEMS], *packed = new_buffer(1);
    char *rows;
    size_t pitch;
    set_values(host, 2);
    CHECK(cudaMallocPitch(&rows, &pitch, WIDTH, HEIGHT));
    CHECK(cudaMemset2D(rows, pitch, 9, WIDTH, HEIGHT));
    CHECK(cudaMemcpy2D(rows + pitch + 4, pitch, host + 1, 52, 32, 5, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy2D(packed, WIDTH, rows, pitch, WIDTH, HEIGHT, cudaMemcpyDeviceToDevice));
    mix<<<1, WIDTH / 4>>>((unsigned *)(rows + 2 * pitch), packed, 1);
    CHECK(cudaMemcpy2D(host, 64, rows, pitch, WIDTH, HEIGHT, cudaMemcpyDeviceToHost));
    show_host(host);
    show(packed);
}

static cudaMemcpy3DParms box(void *to, size_t to_pitch, void *from, size_t from_pitch)
{
    cudaMemcpy3DParms copy = {};
    copy.dstPtr = {to, to_pitch, to_pitch, 4};
    copy.srcPtr = {from, from_pitch, from_pitch, 5};
    copy.dstPos = {4, 1, 1};
    copy.srcPos = {8, 2, 0};
    copy.extent = {12, 3, 2};
    copy.kind = cudaMemcpyDefault;
    return copy;
}

WAY(boxes, 1)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *host = new_pinned(3);
    cudaMemcpy3DParms up = box(a, 32, host, 24), across = box(b, 48, a, 20),
                      down = box(host, 16, b, 40);
    CHECK(cudaMemcpy3D(&up));
    CHECK(cudaMemset3D({b, 64, 64, 4}, 5, {8, 2, 3}));
    CHECK(cudaMemcpy3DAsync(&across));
    mix<<<1, ITEMS>>>(b, a, 1);
    CHECK(cudaMemcpy3DAsync(&down));
    CHECK(cudaStreamSynchronize(0));
    show_host(host);
    show(b);
}

WAY(peer, 1)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2);
    CUcontext context;
    CHECK(DRIVER(cuCtxGetCurrent)(&context));
    CHECK(DRIVER(cuMemcpyPeer)((CUdeviceptr)a + 8, context, (CUdeviceptr)b, context, 100));
    CHECK(cudaMemcpyPeerAsync(a + 100, 0, b + 7, 0, 60));
    cudaMemcpy3DPeerParms copy = {};
    copy.dstPtr = {b, 32, 32, 4};
    copy.srcPtr = {a, 64, 64, 3};
    copy.extent = {16, 2, 2};
    CHECK(cudaMemcpy3DPeer(&copy));
    mix<<<1, ITEMS>>>(a, b, 1);
    show(a);
}

WAY(fills, 1)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2);
    CUdeviceptr at = (CUdeviceptr)b;
    CHECK(DRIVER(cuMemsetD8)(at + 1, 0x12, 7));
    CHECK(DRIVER(cuMemsetD16)(at + 10, 0x3456, 5));
    CHECK(DRIVER(cuMemsetD32Async)(at + 24, 0x789abcde, 3, 0));
    CHECK(DRIVER(cuMemsetD2D16)(at + 64, 32, 0x1357, 3, 4));
    CHECK(DRIVER(cuMemsetD2D32Async)(at + 256, 64, 0x2468ace0, 5, 2, 0));
    CHECK(DRIVER(cuStreamWriteValue32)(0, at + 512, 0x11223344, 0));
    CHECK(DRIVER(cuStreamWriteValue64)(0, at + 520, 0x5566778899aabbcc, 0));
    CUstreamBatchMemOpParams write = {};
    write.writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
    write.writeValue.address = at + 600;
    write.writeValue.value = 77;
    CHECK(DRIVER(cuStreamBatchMemOp)(0, 1, &write, 0));
    mix<<<1, ITEMS>>>(a, b, 1);
    show(a);
}

#if CUDART_VERSION >= 13000
WAY(batches, 1)
{
    cudaStream_t stream = new_stream();
    unsigned *a = new_buffer(1), *b = new_buffer(2), *in = new_pinned(3), *out = new_pinned(4);
    void *to[] = {a, b + 8, a + 128};
    const void *from[] = {in, in + 16, b + 128};
    size_t sizes[] = {64, 128, 32}, first = 0;
    cudaMemcpyAttributes how = {};
    how.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, 3, &how, &first, 1, stream));
    mix<<<1, ITEMS, 0, stream>>>(a, b, 1);
    cudaMemcpy3DBatchOp copies[2] = {};
    for (int i = 0; i < 2; i++) {
        copies[i].src.type = copies[i].dst.type = cudaMemcpyOperandTypePointer;
        copies[i].src.op.ptr.ptr = a + i;
        copies[i].src.op.ptr.rowLength = 32;
        copies[i].src.op.ptr.layerHeight = 4 * i;
        copies[i].dst.op.ptr.ptr = i ? out : b;
        copies[i].extent = {16, 3, 2};
        copies[i].srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    }
    CHECK(cudaMemcpy3DBatchAsync(2, copies, 0, stream));
    CHECK(cudaStreamSynchronize(stream));
    show_host(out);
    show(a);
    show(b);
}
#endif
