/* Images and samplers. A kernel takes them only as arguments, so their handles do not matter. */
#include "playback.h"

#include "../image.h"

#include <inttypes.h>
#include <string.h>

static Status refuse_image(const ImageFormat *image, cl_mem under, uint64_t row_pitch, cl_int code,
                           Error *error)
{
    if (code == CL_INVALID_IMAGE_SIZE)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the program has an image of %s pixels, which is too large for this device",
                    shape_format((Shape){{image->size[0], image->size[1], image->size[2]}}).text);
    if (under && row_pitch)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this device cannot make the program's image over a buffer, whose rows are "
                    "%" PRIu64 " bytes apart",
                    row_pitch);
    (void)opencl_status(code, "clCreateImage", error);
    return error_within(STATUS_UNAVAILABLE, error,
                        "this device cannot make the program's %uD image, whose pixels have %u "
                        "channels of %u bytes: ",
                        image->dimensions, channels_count(image->channels), image->channel_bytes);
}

static Status check_images(const Playback *playback, Error *error)
{
    if (!opencl_device_number(playback->device->id, CL_DEVICE_IMAGE_SUPPORT))
        return FAIL(error, STATUS_UNAVAILABLE, "the program uses images, which this device lacks");
    return STATUS_OK;
}

/* Some drivers end the process when asked for what they lack, so ask first. */
static cl_int find_format(const Playback *playback, cl_mem_flags flags,
                          const cl_image_format *pixel, const cl_image_desc *shape)
{
    enum { MOST_FORMATS = 512, DEVICE_IMAGE_PITCH_ALIGNMENT = 0x104A };
    cl_image_format formats[MOST_FORMATS];
    cl_uint count = 0;
    if (shape->image_row_pitch &&
        !opencl_device_number(playback->device->id, DEVICE_IMAGE_PITCH_ALIGNMENT) &&
        !opencl_has_extension(playback->device->id, "cl_khr_image2d_from_buffer"))
        return CL_INVALID_OPERATION;
    clGetSupportedImageFormats(playback->device->context, flags, shape->image_type, MOST_FORMATS,
                               formats, &count);
    for (cl_uint i = 0; i < count && i < MOST_FORMATS; i++)
        if (!memcmp(&formats[i], pixel, sizeof *pixel))
            return CL_SUCCESS;
    return CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

Status playback_create_image(Playback *playback, const ImageFormat *image, cl_mem_flags flags,
                             cl_mem under, uint64_t row_pitch, cl_mem *made, Error *error)
{
    cl_image_format pixel;
    cl_image_desc shape;
    TRY(check_images(playback, error));
    cl_int code = image_to_opencl(image, under, row_pitch, &pixel, &shape)
                      ? find_format(playback, flags, &pixel, &shape)
                      : CL_IMAGE_FORMAT_NOT_SUPPORTED;
    if (code == CL_SUCCESS)
        *made = clCreateImage(playback->device->context, flags, &pixel, &shape, NULL, &code);
    return code == CL_SUCCESS ? STATUS_OK
                              : refuse_image(image, under, shape.image_row_pitch, code, error);
}

static Status find_image(Playback *playback, const ImageView *view, cl_mem *image, Error *error)
{
    const Allocation *allocation = view->allocation;
    LiveMemory *live;
    TRY(playback_memory(playback, allocation, &live, error));
    bool is_whole =
        is_image(allocation) && !memcmp(&view->image, &allocation->image, sizeof view->image);
    *image = is_whole ? live->memory : NULL;
    for (const Part *part = live->parts; part && !*image; part = part->next)
        if (part->view == view)
            *image = part->memory;
    if (*image)
        return STATUS_OK;
    cl_mem under;
    TRY(playback_sub_buffer(playback, allocation, view->offset, 0, &under, error));
    cl_mem_flags flags = playback_access(allocation);
    if (flags == CL_MEM_READ_WRITE && !view->is_writable)
        flags = CL_MEM_READ_ONLY;
    TRY(playback_create_image(playback, &view->image, flags, under,
                              is_image(allocation) ? 0 : view->row_pitch, image, error));
    playback_add_part(live, (Part){.memory = *image, .view = view});
    return STATUS_OK;
}

static Status find_sampler(Playback *playback, const ImageView *view, cl_sampler *sampler,
                           Error *error)
{
    cl_int code = CL_SUCCESS;
    if (!playback->samplers[view->index]) {
        SamplerModes modes = sampler_to_opencl(&view->sampler);
        TRY(check_images(playback, error));
        playback->samplers[view->index] = clCreateSampler(
            playback->device->context, modes.is_normalised, modes.address, modes.filter, &code);
    }
    *sampler = playback->samplers[view->index];
    return opencl_status(code, "clCreateSampler", error);
}

Status playback_view(Playback *playback, const ImageView *view, cl_mem *image, cl_sampler *sampler,
                     Error *error)
{
    return view->allocation ? find_image(playback, view, image, error)
                            : find_sampler(playback, view, sampler, error);
}

Status playback_make_view(Playback *playback, Queue *queue, const ImageView *view, Error *error)
{
    (void)queue;
    return playback_view(playback, view, &(cl_mem){NULL}, &(cl_sampler){NULL}, error);
}

void playback_close_views(Playback *playback)
{
    for (size_t i = 0; i < playback->recording->view_count; i++)
        if (playback->samplers[i])
            clReleaseSampler(playback->samplers[i]);
}
