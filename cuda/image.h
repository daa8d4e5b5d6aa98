/* Arrays and textures, from CUDA's terms to those of model/image.h and back. This calls no API, so
 * the capture library can use it too. Its twin is opencl/image.h. */
#ifndef TWINBENCH_CUDA_IMAGE_H
#define TWINBENCH_CUDA_IMAGE_H

#include "base/error.h"
#include "model/image.h"

#include <cuda.h>
#include <stdbool.h>
#include <string.h>

/* The first with a given kind and size is the one that is made. It is the texture that says whether
 * integers are normalised, so the formats that say so themselves are only read. */
static const struct {
    CUarray_format format;
    uint8_t kind, bytes;
} CUDA_CHANNEL_TYPES[] = {{CU_AD_FORMAT_UNSIGNED_INT8, CHANNEL_UNSIGNED, 1},
                          {CU_AD_FORMAT_UNSIGNED_INT16, CHANNEL_UNSIGNED, 2},
                          {CU_AD_FORMAT_UNSIGNED_INT32, CHANNEL_UNSIGNED, 4},
                          {CU_AD_FORMAT_SIGNED_INT8, CHANNEL_SIGNED, 1},
                          {CU_AD_FORMAT_SIGNED_INT16, CHANNEL_SIGNED, 2},
                          {CU_AD_FORMAT_SIGNED_INT32, CHANNEL_SIGNED, 4},
                          {CU_AD_FORMAT_HALF, CHANNEL_FLOAT, 2},
                          {CU_AD_FORMAT_FLOAT, CHANNEL_FLOAT, 4},
                          {CU_AD_FORMAT_UNSIGNED_INT8, CHANNEL_UNORM, 1},
                          {CU_AD_FORMAT_UNSIGNED_INT16, CHANNEL_UNORM, 2},
                          {CU_AD_FORMAT_SIGNED_INT8, CHANNEL_SNORM, 1},
                          {CU_AD_FORMAT_SIGNED_INT16, CHANNEL_SNORM, 2},
                          {CU_AD_FORMAT_UNORM_INT8X1, CHANNEL_UNORM, 1},
                          {CU_AD_FORMAT_UNORM_INT8X2, CHANNEL_UNORM, 1},
                          {CU_AD_FORMAT_UNORM_INT8X4, CHANNEL_UNORM, 1},
                          {CU_AD_FORMAT_UNORM_INT16X1, CHANNEL_UNORM, 2},
                          {CU_AD_FORMAT_UNORM_INT16X2, CHANNEL_UNORM, 2},
                          {CU_AD_FORMAT_UNORM_INT16X4, CHANNEL_UNORM, 2},
                          {CU_AD_FORMAT_SNORM_INT8X1, CHANNEL_SNORM, 1},
                          {CU_AD_FORMAT_SNORM_INT8X2, CHANNEL_SNORM, 1},
                          {CU_AD_FORMAT_SNORM_INT8X4, CHANNEL_SNORM, 1},
                          {CU_AD_FORMAT_SNORM_INT16X1, CHANNEL_SNORM, 2},
                          {CU_AD_FORMAT_SNORM_INT16X2, CHANNEL_SNORM, 2},
                          {CU_AD_FORMAT_SNORM_INT16X4, CHANNEL_SNORM, 2}};

static const CUaddress_mode CUDA_ADDRESS_MODES[ADDRESS_MODE_COUNT] = {
    [ADDRESS_NONE] = CU_TR_ADDRESS_MODE_CLAMP,
    [ADDRESS_EDGE] = CU_TR_ADDRESS_MODE_CLAMP,
    [ADDRESS_BORDER] = CU_TR_ADDRESS_MODE_BORDER,
    [ADDRESS_REPEAT] = CU_TR_ADDRESS_MODE_WRAP,
    [ADDRESS_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR};

/* Returns false for what ImageFormat cannot describe, such as compressed pixels or a cube map. */
static inline bool image_from_cuda(const CUDA_ARRAY3D_DESCRIPTOR *array, ImageFormat *image)
{
    const unsigned known =
        CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_TEXTURE_GATHER;
    unsigned count = array->NumChannels;
    *image = (ImageFormat){.dimensions = array->Height ? 2 : 1,
                           .is_layered = (array->Flags & CUDA_ARRAY3D_LAYERED) != 0,
                           .channels = count == 1   ? CHANNELS_R
                                       : count == 2 ? CHANNELS_RG
                                                    : CHANNELS_RGBA,
                           .size = {array->Width, array->Height ? array->Height : 1, 1}};
    if (array->Depth)
        image->size[image->dimensions] = array->Depth;
    if (array->Depth && !image->is_layered)
        image->dimensions++;
    for (size_t i = 0; i < COUNT_OF(CUDA_CHANNEL_TYPES) && !image->channel_bytes; i++)
        if (CUDA_CHANNEL_TYPES[i].format == array->Format) {
            image->channel_kind = CUDA_CHANNEL_TYPES[i].kind;
            image->channel_bytes = CUDA_CHANNEL_TYPES[i].bytes;
        }
    return image->channel_bytes && channels_count(image->channels) == count &&
           !(array->Flags & ~known);
}

/* Returns false where CUDA has no such array. Add CUDA_ARRAY3D_SURFACE_LDST for a surface's. */
static inline bool image_to_cuda(const ImageFormat *image, CUDA_ARRAY3D_DESCRIPTOR *array)
{
    *array = (CUDA_ARRAY3D_DESCRIPTOR){.Width = image->size[0],
                                       .Height = image->dimensions >= 2 ? image->size[1] : 0,
                                       .Depth = image->dimensions == 3 ? image->size[2] : 0,
                                       .NumChannels = channels_count(image->channels)};
    if (image->is_layered && image->dimensions < 3) {
        array->Depth = image->size[image->dimensions];
        array->Flags = CUDA_ARRAY3D_LAYERED;
    }
    for (size_t i = 0; i < COUNT_OF(CUDA_CHANNEL_TYPES) && !array->Format; i++)
        if (CUDA_CHANNEL_TYPES[i].kind == image->channel_kind &&
            CUDA_CHANNEL_TYPES[i].bytes == image->channel_bytes)
            array->Format = CUDA_CHANNEL_TYPES[i].format;
    return array->Format && (image->channels <= CHANNELS_RGBA || image->channels == CHANNELS_SRGBA);
}

/* The same for a resource in linear memory, pitched or not. Returns false for any other. */
static inline bool resource_from_cuda(const CUDA_RESOURCE_DESC *resource, ImageFormat *image,
                                      CUdeviceptr *address, uint64_t *row_pitch)
{
    if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        *address = resource->res.pitch2D.devPtr;
        *row_pitch = resource->res.pitch2D.pitchInBytes;
        return image_from_cuda(
            &(CUDA_ARRAY3D_DESCRIPTOR){.Width = resource->res.pitch2D.width,
                                       .Height = resource->res.pitch2D.height,
                                       .Format = resource->res.pitch2D.format,
                                       .NumChannels = resource->res.pitch2D.numChannels},
            image);
    }
    if (resource->resType != CU_RESOURCE_TYPE_LINEAR ||
        !image_from_cuda(
            &(CUDA_ARRAY3D_DESCRIPTOR){.Format = resource->res.linear.format,
                                       .NumChannels = resource->res.linear.numChannels},
            image))
        return false;
    *address = resource->res.linear.devPtr;
    *row_pitch = 0;
    image->size[0] = resource->res.linear.sizeInBytes / image_pixel_bytes(image);
    return true;
}

static inline bool resource_to_cuda(const ImageFormat *image, CUdeviceptr address,
                                    uint64_t row_pitch, CUDA_RESOURCE_DESC *resource)
{
    CUDA_ARRAY3D_DESCRIPTOR array;
    bool is_known = image_to_cuda(image, &array) && !array.Depth;
    memset(resource, 0, sizeof *resource);
    if (image->dimensions == 1) {
        resource->resType = CU_RESOURCE_TYPE_LINEAR;
        resource->res.linear.devPtr = address;
        resource->res.linear.format = array.Format;
        resource->res.linear.numChannels = array.NumChannels;
        resource->res.linear.sizeInBytes = image_row_bytes(image);
    } else {
        resource->resType = CU_RESOURCE_TYPE_PITCH2D;
        resource->res.pitch2D.devPtr = address;
        resource->res.pitch2D.format = array.Format;
        resource->res.pitch2D.numChannels = array.NumChannels;
        resource->res.pitch2D.width = array.Width;
        resource->res.pitch2D.height = array.Height;
        resource->res.pitch2D.pitchInBytes = row_pitch;
    }
    return is_known;
}

/* `image` is the texture's resource, and becomes the format that kernels read through the texture.
 * Returns false for modes that these types cannot describe. */
static inline bool sampler_from_cuda(const CUDA_TEXTURE_DESC *texture, ImageFormat *image,
                                     ImageSampler *sampler)
{
    *sampler =
        (ImageSampler){.is_set = true,
                       .is_normalised = texture->flags & CU_TRSF_NORMALIZED_COORDINATES ? 1 : 0,
                       .is_linear = texture->filterMode == CU_TR_FILTER_MODE_LINEAR};
    for (size_t axis = 0; axis < COUNT_OF(sampler->address); axis++) {
        uint8_t address = ADDRESS_EDGE;
        for (uint8_t mode = ADDRESS_EDGE; mode < ADDRESS_MODE_COUNT; mode++)
            if (CUDA_ADDRESS_MODES[mode] == texture->addressMode[axis])
                address = mode;
        /* Only normalised coordinates repeat or mirror. Others are clamped instead. */
        sampler->address[axis] =
            sampler->is_normalised || address == ADDRESS_BORDER ? address : ADDRESS_EDGE;
        if (address == ADDRESS_BORDER)
            memcpy(sampler->border, texture->borderColor, sizeof sampler->border);
    }
    bool is_promoted = !(texture->flags & CU_TRSF_READ_AS_INTEGER) && image->channel_bytes < 4;
    if (is_promoted && image->channel_kind == CHANNEL_UNSIGNED)
        image->channel_kind = CHANNEL_UNORM;
    if (is_promoted && image->channel_kind == CHANNEL_SIGNED)
        image->channel_kind = CHANNEL_SNORM;
    bool is_srgb = texture->flags & CU_TRSF_SRGB;
    if (is_srgb && image->channels == CHANNELS_RGBA)
        image->channels = CHANNELS_SRGBA;
    return texture->maxAnisotropy <= 1 && (!is_srgb || image->channels == CHANNELS_SRGBA);
}

static inline CUDA_TEXTURE_DESC sampler_to_cuda(const ImageSampler *sampler,
                                                const ImageFormat *image)
{
    bool is_integer =
        image->channel_kind == CHANNEL_UNSIGNED || image->channel_kind == CHANNEL_SIGNED;
    CUDA_TEXTURE_DESC texture = {
        .filterMode = sampler->is_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = (is_integer ? CU_TRSF_READ_AS_INTEGER : 0U) |
                 (sampler->is_normalised ? CU_TRSF_NORMALIZED_COORDINATES : 0U) |
                 (image->channels == CHANNELS_SRGBA ? CU_TRSF_SRGB : 0U)};
    for (size_t axis = 0; axis < COUNT_OF(sampler->address); axis++)
        texture.addressMode[axis] = CUDA_ADDRESS_MODES[sampler->address[axis]];
    memcpy(texture.borderColor, sampler->border, sizeof sampler->border);
    return texture;
}

#endif
