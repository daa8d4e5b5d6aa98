/* Transfers of images. Each is a 2D or 3D transfer of the bytes behind the pixels. */
#include "capture.h"

#include <math.h>
#include <string.h>

static Box box_in(cl_mem handle, const size_t *region)
{
    KnownMemory memory = find_memory(handle);
    return region ? (Box){region[0] * image_pixel_bytes(&memory.image), region[1], region[2]}
                  : (Box){0};
}

static Corner corner_in(cl_mem handle, const size_t *origin)
{
    KnownMemory memory = find_memory(handle);
    memory.place.offset += offset_of(origin, image_pixel_bytes(&memory.image), memory.pitch);
    return (Corner){memory.place, .pitch = memory.pitch};
}

/* The layers of a 1D array are its rows, and OpenCL calls their pitch the slice pitch. */
Pitch host_pitch(const ImageFormat *image, Box box, size_t row_pitch, size_t slice_pitch)
{
    if (image->dimensions == 1 && image->is_layered)
        return pitch_of(box, slice_pitch ? slice_pitch : row_pitch, 0);
    return pitch_of(box, row_pitch, slice_pitch);
}

static CapturedTransfer with_host(Direction direction, cl_mem handle, const size_t *origin,
                                  const size_t *region, const void *host, Pitch given)
{
    KnownMemory memory = find_memory(handle);
    Box box = box_in(handle, region);
    Corner device = corner_in(handle, origin);
    Corner other = {.host = host, .pitch = host_pitch(&memory.image, box, given.row, given.slice)};
    return direction == DIRECTION_UPLOAD ? box_transfer(direction, device, other, box)
                                         : box_transfer(direction, other, device, box);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr, WAITS)
{
    Pitch given = {input_row_pitch, input_slice_pitch};
    return TRANSFER(with_host(DIRECTION_UPLOAD, image, origin, region, ptr, given),
                    blocks(blocking_write), clEnqueueWriteImage, image, blocking_write, origin,
                    region, input_row_pitch, input_slice_pitch, ptr);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, WAITS)
{
    Pitch given = {row_pitch, slice_pitch};
    return TRANSFER(with_host(DIRECTION_DOWNLOAD, image, origin, region, ptr, given),
                    blocks(blocking_read), clEnqueueReadImage, image, blocking_read, origin, region,
                    row_pitch, slice_pitch, ptr);
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch, WAITS,
                        cl_int *errcode_ret)
{
    Enqueue enqueue = enqueue_begin(EVENT_TRANSFER, blocks(blocking_map) | EVENT_MAPPED,
                                    command_queue, THEIR_WAITS);
    capture_reach(&enqueue.capture, find_memory(image).place.allocation);
    void *host =
        driver()->clEnqueueMapImage(command_queue, image, blocking_map, map_flags, origin, region,
                                    image_row_pitch, image_slice_pitch, OUR_WAITS, errcode_ret);
    if (!host)
        return NULL;
    Pitch given = {*image_row_pitch, image_slice_pitch ? *image_slice_pitch : 0};
    write_map(&enqueue, CL_SUCCESS, image, map_flags,
              with_host(DIRECTION_DOWNLOAD, image, origin, region, host, given));
    return host;
}

CapturedTransfer image_copy(cl_mem from, cl_mem to, const size_t *from_origin,
                            const size_t *to_origin, const size_t *region)
{
    return box_transfer(DIRECTION_COPY, corner_in(to, to_origin), corner_in(from, from_origin),
                        box_in(from, region));
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          WAITS)
{
    return TRANSFER(image_copy(src_image, dst_image, src_origin, dst_origin, region), 0,
                    clEnqueueCopyImage, src_image, dst_image, src_origin, dst_origin, region);
}

static Corner packed_in(cl_mem buffer, size_t offset, Box box)
{
    return (Corner){place_in(buffer, offset), .pitch = pitch_of(box, 0, 0)};
}

CapturedTransfer image_to_buffer(cl_mem from, cl_mem to, const size_t *origin, const size_t *region,
                                 size_t offset)
{
    Box box = box_in(from, region);
    return box_transfer(DIRECTION_COPY, packed_in(to, offset, box), corner_in(from, origin), box);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, WAITS)
{
    return TRANSFER(image_to_buffer(src_image, dst_buffer, src_origin, region, dst_offset), 0,
                    clEnqueueCopyImageToBuffer, src_image, dst_buffer, src_origin, region,
                    dst_offset);
}

CapturedTransfer buffer_to_image(cl_mem from, cl_mem to, size_t offset, const size_t *origin,
                                 const size_t *region)
{
    Box box = box_in(to, region);
    return box_transfer(DIRECTION_COPY, corner_in(to, origin), packed_in(from, offset, box), box);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                  const size_t *region, WAITS)
{
    return TRANSFER(buffer_to_image(src_buffer, dst_image, src_offset, dst_origin, region), 0,
                    clEnqueueCopyBufferToImage, src_buffer, dst_image, src_offset, dst_origin,
                    region);
}

/* One value of a colour, as a channel holds it in its lowest bytes. */
static int64_t channel_from(const ImageFormat *image, const char *value)
{
    union {
        float real;
        int32_t signed_integer;
        uint32_t bits;
    } given;
    memcpy(&given, value, sizeof given);
    ChannelKind kind = image->channel_kind;
    bool is_signed = kind == CHANNEL_SIGNED || kind == CHANNEL_SNORM;
    double most = ldexp(1, 8 * (int)image->channel_bytes - is_signed) - 1;
    double number = kind == CHANNEL_UNORM || kind == CHANNEL_SNORM
                        ? nearbyintf(isnan(given.real) ? 0 : given.real * (float)most)
                    : is_signed ? (double)given.signed_integer
                                : (double)given.bits;
    return (int64_t)fmin(fmax(number, is_signed ? -most - 1 : 0), most);
}

/* Returns false for sRGB and for halves, whose rounding is the runtime's own. */
static bool pixel_from(const ImageFormat *image, const char *colour, char *pixel)
{
    static const char *const ORDERS[CHANNELS_COUNT] = {
        [CHANNELS_R] = "0",         [CHANNELS_RG] = "01",     [CHANNELS_RGBA] = "0123",
        [CHANNELS_A] = "3",         [CHANNELS_RA] = "03",     [CHANNELS_BGRA] = "2103",
        [CHANNELS_ARGB] = "3012",   [CHANNELS_ABGR] = "3210", [CHANNELS_INTENSITY] = "0",
        [CHANNELS_LUMINANCE] = "0", [CHANNELS_DEPTH] = "0"};
    const char *order = ORDERS[image->channels];
    if (!order || (image->channel_kind == CHANNEL_FLOAT && image->channel_bytes < sizeof(float)))
        return false;
    for (size_t i = 0; order[i]; i++) {
        int64_t channel = channel_from(image, colour + (size_t)(order[i] - '0') * sizeof(float));
        memcpy(pixel + i * image->channel_bytes, &channel, image->channel_bytes);
    }
    return true;
}

/* The fill of an image over a buffer is a fill of that buffer, with the pixel as its pattern. */
CapturedTransfer image_fill(cl_mem image, const void *colour, const size_t *origin,
                            const size_t *region, char room[LARGEST_PATTERN])
{
    KnownMemory memory = find_memory(image);
    CapturedTransfer fill =
        box_transfer(DIRECTION_FILL, corner_in(image, origin), (Corner){0}, box_in(image, region));
    if (!colour || !memory.image.dimensions)
        return fill;
    if (!memory.parent) {
        fill.pattern = colour;
        fill.pattern_size = sizeof(float) * (memory.image.channels == CHANNELS_DEPTH ? 1 : 4);
    } else if (memory.place.allocation.kind != ALLOCATION_IMAGE &&
               pixel_from(&memory.image, colour, room)) {
        fill.pattern = room;
        fill.pattern_size = image_pixel_bytes(&memory.image);
    } else {
        unfollowed("a fill of an image over another image, or of halves or sRGB over a buffer");
    }
    return fill;
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region, WAITS)
{
    char room[LARGEST_PATTERN];
    return TRANSFER(image_fill(image, fill_color, origin, region, room), 0, clEnqueueFillImage,
                    image, fill_color, origin, region);
}
