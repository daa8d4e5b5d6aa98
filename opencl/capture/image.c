/* Making images and samplers. An image is a view of an allocation: its own, or a buffer's. */
#include "capture.h"

#include "../image.h"

static uint32_t write_view(const ViewRecord *record)
{
    Capture capture = capture_begin(EVENT_VIEW, 0);
    uint32_t view = capture_view(record);
    capture_write(&capture, view);
    return view;
}

typedef struct {
    cl_context context;
    cl_mem_flags flags;
    const cl_image_format *pixel;
    const cl_image_desc *shape;
    const void *host;
} NewImage;

static KnownMemory memory_for(Capture *capture, NewImage made, const ImageFormat *image)
{
    const cl_image_desc *shape = made.shape;
    Box box = {image_row_bytes(image), image->size[1], image->size[2]};
    KnownMemory memory = find_memory(shape->buffer);
    if (shape->buffer) {
        memory.parent = shape->buffer;
        memory.place.allocation.flags |= allocation_flags(made.flags);
        if (!memory.view)
            memory.pitch = pitch_of(box, image->dimensions > 1 ? shape->image_row_pitch : 0, 0);
        return memory;
    }
    TransferRows rows = {box.width, box.height, pitch_of(box, 0, 0),
                         host_pitch(image, box, shape->image_row_pitch, shape->image_slice_pitch)};
    AllocationRecord record = {image_bytes(image), ALLOCATION_IMAGE, .image = *image};
    memory =
        write_allocation(capture, (NewMemory){made.context, made.flags, record, made.host, rows});
    memory.pitch = rows.to;
    return memory;
}

static cl_mem add_image(Capture *capture, cl_mem handle, NewImage made)
{
    capture_end(capture);
    if (!handle || !recording())
        return handle;
    ImageFormat image;
    KnownMemory memory = {0};
    if (image_from_opencl(made.pixel, made.shape, &image))
        memory = memory_for(capture, made, &image);
    if (!memory.place.allocation.number) {
        capture_unfollowed("an image with packed pixels, mipmaps, or memory that was not seen");
        add_memory(handle, (KnownMemory){.is_opaque = true});
        return handle;
    }
    bool has_pitch = memory.place.allocation.kind != ALLOCATION_IMAGE && image.dimensions > 1;
    memory.image = image;
    memory.view = write_view(
        &(ViewRecord){.allocation = memory.place.allocation.number,
                      .is_writable = !(memory.place.allocation.flags & ALLOCATION_READ_ONLY),
                      .offset = memory.place.offset,
                      .row_pitch = has_pitch ? memory.pitch.row : 0,
                      .image = image});
    add_memory(handle, memory);
    return handle;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem image =
        driver()->clCreateImage(context, flags, image_format, image_desc, host_ptr, errcode_ret);
    return add_image(&capture, image,
                     (NewImage){context, flags, image_format, image_desc, host_ptr});
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem image = driver()->clCreateImageWithProperties(context, properties, flags, image_format,
                                                         image_desc, host_ptr, errcode_ret);
    if (image && properties && *properties) /* as memory of another API has */
        unfollowed(__func__);
    return add_image(&capture, image,
                     (NewImage){context, flags, image_format, image_desc, host_ptr});
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem image = driver()->clCreateImage2D(context, flags, image_format, image_width,
                                             image_height, image_row_pitch, host_ptr, errcode_ret);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, image_width, image_height,
                           .image_row_pitch = image_row_pitch};
    return add_image(&capture, image, (NewImage){context, flags, image_format, &shape, host_ptr});
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    Capture capture = capture_begin(EVENT_ALLOCATE, 0);
    cl_mem image = driver()->clCreateImage3D(context, flags, image_format, image_width,
                                             image_height, image_depth, image_row_pitch,
                                             image_slice_pitch, host_ptr, errcode_ret);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D,
                           image_width,
                           image_height,
                           image_depth,
                           .image_row_pitch = image_row_pitch,
                           .image_slice_pitch = image_slice_pitch};
    return add_image(&capture, image, (NewImage){context, flags, image_format, &shape, host_ptr});
}

static cl_sampler add_sampler(cl_sampler handle, SamplerModes modes, bool has_others)
{
    if (!handle || !recording())
        return handle;
    ViewRecord record = {0};
    if (!has_others && sampler_from_opencl(modes, &record.sampler)) {
        add_memory(handle, (KnownMemory){.view = write_view(&record)});
    } else {
        capture_unfollowed("a sampler with a mode from an extension");
        add_memory(handle, (KnownMemory){.is_opaque = true});
    }
    return handle;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int *errcode_ret)
{
    return add_sampler(driver()->clCreateSampler(context, normalized_coords, addressing_mode,
                                                 filter_mode, errcode_ret),
                       (SamplerModes){normalized_coords, addressing_mode, filter_mode}, false);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret)
{
    SamplerModes modes = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool has_others = false;
    for (const cl_sampler_properties *at = sampler_properties; at && *at; at += 2)
        if (*at == CL_SAMPLER_NORMALIZED_COORDS)
            modes.is_normalised = (cl_bool)at[1];
        else if (*at == CL_SAMPLER_ADDRESSING_MODE)
            modes.address = (cl_addressing_mode)at[1];
        else if (*at == CL_SAMPLER_FILTER_MODE)
            modes.filter = (cl_filter_mode)at[1];
        else
            has_others = true;
    return add_sampler(
        driver()->clCreateSamplerWithProperties(context, sampler_properties, errcode_ret), modes,
        has_others);
}

cl_int clRetainSampler(cl_sampler sampler)
{
    count_reference(sampler, 1);
    return driver()->clRetainSampler(sampler);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    count_reference(sampler, -1);
    return driver()->clReleaseSampler(sampler);
}
