/* Arrays, textures and surfaces. Each texture is read between its pixels and beyond its edges. */
#include "ways.h"

enum { SIDE = 8, ROW = SIDE * sizeof(unsigned) };
enum Shape { LINEAR, ROW_1D, PLANE, VOLUME, LAYERED_1D, LAYERED_2D };

struct Lookup {
    Shape shape;
    float scale;
    cudaTextureObject_t texture;
};

static __global__ void sample(unsigned *to, Lookup in)
{
    int i = threadIdx.x;
    float x = (i % 16 * 0.7f - 1) * in.scale, y = (i / 16 * 0.6f - 1) * in.scale;
    float4 got = in.shape == LINEAR       ? tex1Dfetch<float4>(in.texture, i % 64)
                 : in.shape == ROW_1D     ? tex1D<float4>(in.texture, x)
                 : in.shape == PLANE      ? tex2D<float4>(in.texture, x, y)
                 : in.shape == VOLUME     ? tex3D<float4>(in.texture, x, y, i % 5 * 0.9f)
                 : in.shape == LAYERED_1D ? tex1DLayered<float4>(in.texture, x, i % 4)
                                          : tex2DLayered<float4>(in.texture, x, y, i % 4);
    to[i] = to[i] * 31 + __float_as_uint(got.x + 2 * got.y + 3 * got.z + 4 * got.w);
}

static const cudaChannelFormatDesc PIXEL = {8, 8, 8, 8, cudaChannelFormatKindUnsigned};

static cudaResourceDesc resource_of(cudaArray_t array)
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = array;
    return resource;
}

static cudaArray_t new_array(cudaExtent extent, unsigned flags, unsigned seed)
{
    unsigned host[ITEMS];
    cudaArray_t array;
    cudaMemcpy3DParms copy = {};
    set_values(host, seed);
    CHECK(cudaMalloc3DArray(&array, &PIXEL, extent, flags));
    copy.dstArray = array;
    copy.extent = {extent.width, extent.height ? extent.height : 1,
                   extent.depth ? extent.depth : 1};
    copy.srcPtr = {host, ROW, SIDE, copy.extent.height};
    copy.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&copy));
    return array;
}

static void read_texture(unsigned *to, Shape shape, cudaResourceDesc resource,
                         cudaTextureAddressMode mode)
{
    cudaTextureDesc modes = {{mode, mode, mode}};
    modes.filterMode = shape == LINEAR ? cudaFilterModePoint : cudaFilterModeLinear;
    modes.readMode = cudaReadModeNormalizedFloat;
    modes.normalizedCoords = mode == cudaAddressModeWrap || mode == cudaAddressModeMirror;
    Lookup lookup = {shape, modes.normalizedCoords ? 1.0f / SIDE : 1};
    CHECK(cudaCreateTextureObject(&lookup.texture, &resource, &modes, NULL));
    sample<<<1, ITEMS>>>(to, lookup);
    show(to);
    CHECK(cudaDestroyTextureObject(lookup.texture));
}

WAY(textures_of_arrays, 6)
{
    static const struct {
        Shape shape;
        cudaExtent extent;
        cudaTextureAddressMode mode;
    } KINDS[] = {{ROW_1D, {SIDE, 0, 0}, cudaAddressModeWrap},
                 {PLANE, {SIDE, 6, 0}, cudaAddressModeMirror},
                 {PLANE, {SIDE, 6, 0}, cudaAddressModeBorder},
                 {VOLUME, {SIDE, 6, 4}, cudaAddressModeClamp},
                 {LAYERED_1D, {SIDE, 0, 4}, cudaAddressModeClamp},
                 {LAYERED_2D, {SIDE, 6, 4}, cudaAddressModeWrap}};
    unsigned *a = new_buffer(1), seed = 2;
    for (const auto &kind : KINDS) {
        cudaArray_t array =
            new_array(kind.extent, kind.shape >= LAYERED_1D ? cudaArrayLayered : 0, seed++);
        read_texture(a, kind.shape, resource_of(array), kind.mode);
        CHECK(cudaFreeArray(array));
    }
}

WAY(textures_of_buffers, 2)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2, 4 * ITEMS);
    cudaResourceDesc linear = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D};
    linear.res.linear = {b + ITEMS, PIXEL, BYTES};
    pitched.res.pitch2D = {b + ITEMS, PIXEL, SIDE, 6, 128};
    read_texture(a, LINEAR, linear, cudaAddressModeClamp);
    read_texture(a, PLANE, pitched, cudaAddressModeClamp);
}

static __global__ void paint(cudaSurfaceObject_t surface, cudaTextureObject_t texture)
{
    int x = threadIdx.x, y = threadIdx.y;
    uchar4 pixel = surf2Dread<uchar4>(surface, 4 * x, y);
    pixel.y += tex2D<uchar4>(texture, y, x).z;
    surf2Dwrite(pixel, surface, 4 * x, y);
}

/* An earlier texture is left unused, and another is destroyed, so the handles have gaps. */
WAY(surface, 1)
{
    cudaArray_t out = new_array({SIDE, SIDE, 0}, cudaArraySurfaceLoadStore, 1);
    cudaResourceDesc written = resource_of(out),
                     read = resource_of(new_array({SIDE, SIDE, 0}, 0, 2));
    cudaTextureDesc modes = {};
    cudaTextureObject_t textures[3];
    cudaSurfaceObject_t surface;
    CHECK(cudaCreateSurfaceObject(&surface, &written));
    for (auto &texture : textures)
        CHECK(cudaCreateTextureObject(&texture, &read, &modes, NULL));
    CHECK(cudaDestroyTextureObject(textures[1]));
    paint<<<1, dim3(SIDE, SIDE)>>>(surface, textures[2]);
    unsigned host[SIDE * SIDE];
    CHECK(cudaMemcpy2DFromArray(host, ROW, out, 0, 0, ROW, SIDE, cudaMemcpyDeviceToHost));
    show_host(host, sizeof host);
}

WAY(array_copies, 1)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), host[ITEMS];
    cudaArray_t plane = new_array({SIDE, SIDE, 0}, 0, 3), other = new_array({SIDE, 6, 0}, 0, 4);
    CUarray row = (CUarray)new_array({SIDE, 0, 0}, 0, 5),
            next = (CUarray)new_array({SIDE, 0, 0}, 0, 6);
    set_values(host, 7);
    CHECK(cudaMemcpy2DToArray(plane, 4, 1, a, 64, 16, 3, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy2DArrayToArray(other, 8, 2, plane, 4, 0, 20, 4));
    CHECK(cudaMemcpy2DFromArray(b, 48, other, 0, 1, ROW, 5, cudaMemcpyDeviceToDevice));
    CHECK(DRIVER(cuMemcpyHtoA)(row, 4, host, 8));
    CHECK(DRIVER(cuMemcpyDtoA)(row, 16, (CUdeviceptr)a, 8));
    CHECK(DRIVER(cuMemcpyAtoA)(next, 8, row, 4, 20));
    CHECK(DRIVER(cuMemcpyAtoD)((CUdeviceptr)(b + 200), next, 4, 24));
    CHECK(DRIVER(cuMemcpyAtoH)(host, next, 8, 16));
    mix<<<1, ITEMS>>>(a, b, host[1]);
    show(a);
}

#if CUDART_VERSION >= 13000
WAY(array_batch, 1)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2);
    cudaStream_t stream = new_stream();
    cudaMemcpy3DBatchOp copy = {};
    copy.src.type = cudaMemcpyOperandTypeArray;
    copy.src.op.array = {new_array({SIDE, 6, 4}, 0, 3), {1, 2, 1}};
    copy.dst.type = cudaMemcpyOperandTypePointer;
    copy.dst.op.ptr = {b, 6, 4};
    copy.extent = {5, 3, 2};
    copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy3DBatchAsync(1, &copy, 0, stream));
    CHECK(cudaStreamSynchronize(stream));
    mix<<<1, ITEMS>>>(a, b, 1);
    show(a);
}
#endif

/* The reset takes a texture along, and its handle is used again. */
WAY(texture_after_reset, 1)
{
    cudaResourceDesc resource = resource_of(new_array({SIDE, SIDE, 0}, 0, 1));
    cudaTextureDesc modes = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &modes, NULL));
    CHECK(cudaDeviceReset());
    read_texture(new_buffer(2), PLANE, resource_of(new_array({SIDE, 6, 0}, 0, 3)),
                 cudaAddressModeClamp);
}

WAY(unfollowed_mipmap, 1)
{
    unsigned *a = new_buffer(1);
    cudaMipmappedArray_t mipmap;
    CHECK(cudaMallocMipmappedArray(&mipmap, &PIXEL, {SIDE, SIDE, 0}, 2));
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    resource.res.mipmap.mipmap = mipmap;
    cudaTextureDesc modes = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &modes, NULL));
    mix<<<1, ITEMS>>>(a, a, 1);
    show(a);
}
