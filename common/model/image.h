/* Images, textures and samplers, in terms of neither API. Recordings store these structs as they
 * are, so their numbers and layout are part of that format. */
#ifndef TWINBENCH_MODEL_IMAGE_H
#define TWINBENCH_MODEL_IMAGE_H

#include <stdint.h>

typedef enum {
    CHANNELS_R,
    CHANNELS_RG,
    CHANNELS_RGBA,
    CHANNELS_A,
    CHANNELS_RA,
    CHANNELS_BGRA,
    CHANNELS_ARGB,
    CHANNELS_ABGR,
    CHANNELS_INTENSITY,
    CHANNELS_LUMINANCE,
    CHANNELS_DEPTH,
    CHANNELS_SRGBA,
    CHANNELS_SBGRA,
    CHANNELS_COUNT
} Channels;

/* A kernel reads a normalised integer as a float from 0, or -1, to 1. */
typedef enum {
    CHANNEL_UNSIGNED,
    CHANNEL_SIGNED,
    CHANNEL_UNORM,
    CHANNEL_SNORM,
    CHANNEL_FLOAT,
    CHANNEL_KIND_COUNT
} ChannelKind;

/* An image's bytes are its pixels end to end: row after row, and slice after slice. An axis that it
 * lacks has the size 1. The layers of a layered image lie along the axis after its last. */
typedef struct {
    uint8_t dimensions; /* from 1 to 3; or 0, for what is no image */
    uint8_t is_layered;
    uint8_t channels;       /* Channels */
    uint8_t channel_kind;   /* ChannelKind */
    uint32_t channel_bytes; /* 1, 2 or 4 */
    uint64_t size[3];       /* in pixels */
} ImageFormat;

/* What a read beyond the edge gives. */
typedef enum {
    ADDRESS_NONE,
    ADDRESS_EDGE,
    ADDRESS_BORDER,
    ADDRESS_REPEAT,
    ADDRESS_MIRROR,
    ADDRESS_MODE_COUNT
} AddressMode;

typedef struct {
    uint8_t is_set;        /* or else this is no sampler */
    uint8_t is_normalised; /* coordinates run from 0 to 1 */
    uint8_t is_linear;     /* or else it takes the nearest pixel */
    uint8_t address[3];    /* an AddressMode for each axis; OpenCL has one for all */
    uint8_t unused[2];
    float border[4]; /* CUDA only */
} ImageSampler;

static inline unsigned channels_count(Channels channels)
{
    switch (channels) {
    case CHANNELS_RG:
    case CHANNELS_RA:
        return 2;
    case CHANNELS_RGBA:
    case CHANNELS_BGRA:
    case CHANNELS_ARGB:
    case CHANNELS_ABGR:
    case CHANNELS_SRGBA:
    case CHANNELS_SBGRA:
        return 4;
    default:
        return 1;
    }
}

static inline uint64_t image_pixel_bytes(const ImageFormat *format)
{
    return (uint64_t)channels_count(format->channels) * format->channel_bytes;
}

static inline uint64_t image_row_bytes(const ImageFormat *format)
{
    return format->size[0] * image_pixel_bytes(format);
}

static inline uint64_t image_bytes(const ImageFormat *format)
{
    return image_row_bytes(format) * format->size[1] * format->size[2];
}

#endif
