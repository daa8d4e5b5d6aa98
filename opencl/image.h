/* Images and samplers, from OpenCL's terms to those of model/image.h and back. This calls no API,
 * so the capture library can use it too. Its twin is cuda/image.h. */
#ifndef TWINBENCH_OPENCL_IMAGE_H
#define TWINBENCH_OPENCL_IMAGE_H

#include "base/error.h"
#include "model/image.h"

#include <CL/cl.h>
#include <stdbool.h>

/* The headers hide the orders of later versions, so those are given by number. */
static const cl_channel_order OPENCL_CHANNELS[CHANNELS_COUNT] = {
    [CHANNELS_R] = CL_R,
    [CHANNELS_RG] = CL_RG,
    [CHANNELS_RGBA] = CL_RGBA,
    [CHANNELS_A] = CL_A,
    [CHANNELS_RA] = CL_RA,
    [CHANNELS_BGRA] = CL_BGRA,
    [CHANNELS_ARGB] = CL_ARGB,
    [CHANNELS_ABGR] = 0x10C3,
    [CHANNELS_INTENSITY] = CL_INTENSITY,
    [CHANNELS_LUMINANCE] = CL_LUMINANCE,
    [CHANNELS_DEPTH] = 0x10BD,
    [CHANNELS_SRGBA] = 0x10C1,
    [CHANNELS_SBGRA] = 0x10C2};

static const struct {
    cl_channel_type type;
    uint8_t kind, bytes;
} OPENCL_CHANNEL_TYPES[] = {
    {CL_UNSIGNED_INT8, CHANNEL_UNSIGNED, 1},  {CL_UNSIGNED_INT16, CHANNEL_UNSIGNED, 2},
    {CL_UNSIGNED_INT32, CHANNEL_UNSIGNED, 4}, {CL_SIGNED_INT8, CHANNEL_SIGNED, 1},
    {CL_SIGNED_INT16, CHANNEL_SIGNED, 2},     {CL_SIGNED_INT32, CHANNEL_SIGNED, 4},
    {CL_UNORM_INT8, CHANNEL_UNORM, 1},        {CL_UNORM_INT16, CHANNEL_UNORM, 2},
    {CL_SNORM_INT8, CHANNEL_SNORM, 1},        {CL_SNORM_INT16, CHANNEL_SNORM, 2},
    {CL_HALF_FLOAT, CHANNEL_FLOAT, 2},        {CL_FLOAT, CHANNEL_FLOAT, 4}};

static const struct {
    cl_mem_object_type type;
    uint8_t dimensions, is_layered;
} OPENCL_IMAGE_TYPES[] = {
    {CL_MEM_OBJECT_IMAGE1D, 1, false},      {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, false},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, true}, {CL_MEM_OBJECT_IMAGE2D, 2, false},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, true}, {CL_MEM_OBJECT_IMAGE3D, 3, false}};

static const cl_addressing_mode OPENCL_ADDRESS_MODES[ADDRESS_MODE_COUNT] = {
    [ADDRESS_NONE] = CL_ADDRESS_NONE,
    [ADDRESS_EDGE] = CL_ADDRESS_CLAMP_TO_EDGE,
    [ADDRESS_BORDER] = CL_ADDRESS_CLAMP,
    [ADDRESS_REPEAT] = CL_ADDRESS_REPEAT,
    [ADDRESS_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT};

/* Returns false for what ImageFormat cannot describe, such as packed pixels or mipmaps. */
static inline bool image_from_opencl(const cl_image_format *pixel, const cl_image_desc *shape,
                                     ImageFormat *image)
{
    *image = (ImageFormat){.channels = CHANNELS_COUNT, .size = {shape->image_width, 1, 1}};
    for (unsigned i = 0; i < CHANNELS_COUNT; i++)
        if (OPENCL_CHANNELS[i] == pixel->image_channel_order)
            image->channels = (uint8_t)i;
    for (size_t i = 0; i < COUNT_OF(OPENCL_CHANNEL_TYPES); i++)
        if (OPENCL_CHANNEL_TYPES[i].type == pixel->image_channel_data_type) {
            image->channel_kind = OPENCL_CHANNEL_TYPES[i].kind;
            image->channel_bytes = OPENCL_CHANNEL_TYPES[i].bytes;
        }
    for (size_t i = 0; i < COUNT_OF(OPENCL_IMAGE_TYPES); i++)
        if (OPENCL_IMAGE_TYPES[i].type == shape->image_type) {
            image->dimensions = OPENCL_IMAGE_TYPES[i].dimensions;
            image->is_layered = OPENCL_IMAGE_TYPES[i].is_layered;
        }
    if (image->dimensions >= 2)
        image->size[1] = shape->image_height;
    if (image->dimensions == 3)
        image->size[2] = shape->image_depth;
    if (image->is_layered)
        image->size[image->dimensions] = shape->image_array_size;
    return image->channels < CHANNELS_COUNT && image->channel_bytes && image->dimensions &&
           shape->num_mip_levels <= 1 && !shape->num_samples;
}

/* The image lies over `buffer`, unless that is NULL. Returns false where OpenCL has no such image.
 */
static inline bool image_to_opencl(const ImageFormat *image, cl_mem buffer, size_t row_pitch,
                                   cl_image_format *pixel, cl_image_desc *shape)
{
    *pixel = (cl_image_format){.image_channel_order = OPENCL_CHANNELS[image->channels]};
    for (size_t i = 0; i < COUNT_OF(OPENCL_CHANNEL_TYPES); i++)
        if (OPENCL_CHANNEL_TYPES[i].kind == image->channel_kind &&
            OPENCL_CHANNEL_TYPES[i].bytes == image->channel_bytes)
            pixel->image_channel_data_type = OPENCL_CHANNEL_TYPES[i].type;
    *shape = (cl_image_desc){.image_width = image->size[0],
                             .image_height = image->dimensions >= 2 ? image->size[1] : 0,
                             .image_depth = image->dimensions == 3 ? image->size[2] : 0,
                             .image_row_pitch = buffer && image->dimensions == 2 ? row_pitch : 0};
    shape->buffer = buffer;
    for (size_t i = 0; i < COUNT_OF(OPENCL_IMAGE_TYPES) && !shape->image_type; i++)
        if (OPENCL_IMAGE_TYPES[i].dimensions == image->dimensions &&
            OPENCL_IMAGE_TYPES[i].is_layered == (image->is_layered != 0))
            shape->image_type = OPENCL_IMAGE_TYPES[i].type;
    if (shape->image_type && image->is_layered)
        shape->image_array_size = image->size[image->dimensions];
    if (buffer && shape->image_type == CL_MEM_OBJECT_IMAGE1D)
        shape->image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    return pixel->image_channel_data_type && shape->image_type;
}

/* What clCreateSampler takes. */
typedef struct {
    cl_bool is_normalised;
    cl_addressing_mode address;
    cl_filter_mode filter;
} SamplerModes;

/* Returns false for a mode that ImageSampler cannot describe. */
static inline bool sampler_from_opencl(SamplerModes modes, ImageSampler *sampler)
{
    uint8_t address = 0;
    while (address < ADDRESS_MODE_COUNT && OPENCL_ADDRESS_MODES[address] != modes.address)
        address++;
    *sampler = (ImageSampler){.is_set = true,
                              .is_normalised = modes.is_normalised != CL_FALSE,
                              .is_linear = modes.filter == CL_FILTER_LINEAR,
                              .address = {address, address, address}};
    return address < ADDRESS_MODE_COUNT;
}

static inline SamplerModes sampler_to_opencl(const ImageSampler *sampler)
{
    return (SamplerModes){sampler->is_normalised ? CL_TRUE : CL_FALSE,
                          OPENCL_ADDRESS_MODES[sampler->address[0]],
                          sampler->is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST};
}

#endif
