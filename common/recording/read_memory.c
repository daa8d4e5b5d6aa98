/* The records of memory: contents, allocations, views and transfers. */
#include "recording/reader.h"

#define BAD_IMAGE "describes an impossible image"
#define BAD_ROWS "has impossible rows"

void read_content(Reader *reader)
{
    static const _Alignas(DATA_ALIGNMENT) char NO_BYTES[1];
    const ContentRecord *record = take(reader, sizeof *record);
    const Numbered *contents = &reader->known[RECORD_CONTENT];
    Content content = {record->hash, record->size, .number = (uint32_t)contents->count + 1};
    if (record->offset != NOT_STORED &&
        require(reader, record->offset % DATA_ALIGNMENT == 0, "has misplaced data")) {
        reader->data_short = !fits(record->offset, record->size, reader->data.size);
        if (!reader->data_short)
            content.stored = record->size ? (char *)reader->data.bytes + record->offset : NO_BYTES;
    }
    Content *previous = contents->count ? contents->items[contents->count - 1] : NULL;
    Content *kept = add_numbered(reader, RECORD_CONTENT, &content, sizeof content);
    if (previous)
        previous->next = kept;
}

/* Where this holds, image_bytes does not overflow. */
static bool is_sound_image(const ImageFormat *image)
{
    unsigned axes = image->dimensions + image->is_layered, width = image->channel_bytes;
    if (!image->dimensions || image->is_layered > 1 || axes > AXES ||
        image->channels >= CHANNELS_COUNT || image->channel_kind >= CHANNEL_KIND_COUNT ||
        (width != 1 && width != 2 && width != 4))
        return false;
    uint64_t bytes = image_pixel_bytes(image);
    for (unsigned axis = 0; axis < AXES; axis++)
        if (!image->size[axis] || (axis >= axes && image->size[axis] != 1) ||
            __builtin_mul_overflow(bytes, image->size[axis], &bytes))
            return false;
    return true;
}

void read_allocation(Reader *reader)
{
    AllocationRecord record = {0};
    take_into(reader, &record, reader->layout->allocation);
    const char *name = take_string(reader);
    require(reader, record.kind < ALLOCATION_KIND_COUNT && record.flags <= ALLOCATION_FLAGS,
            UNKNOWN_TERM);
    require(reader, fits(record.address, record.size, INT64_MAX), "has an impossible size");
    Allocation allocation = {.index = reader->known[RECORD_ALLOCATION].count,
                             .size = record.size,
                             .kind = (AllocationKind)record.kind,
                             .symbol = record.kind == ALLOCATION_SYMBOL ? name : NULL,
                             .code = find_optional(reader, RECORD_CODE, record.code),
                             .address = record.address,
                             .flags = record.flags};
    if (record.kind == ALLOCATION_IMAGE) {
        allocation.image = record.image;
        require(reader, is_sound_image(&record.image) && image_bytes(&record.image) == record.size,
                BAD_IMAGE);
    }
    add_numbered(reader, RECORD_ALLOCATION, &allocation, sizeof allocation);
}

/* The bytes from the start of the first piece to the end of the last; or UINT64_MAX, which no
 * allocation holds, if the pieces overlap or that overflows. There is at least one. */
static uint64_t spread(uint64_t piece, uint64_t count, uint64_t pitch)
{
    uint64_t bytes;
    return (count > 1 && pitch < piece) || __builtin_mul_overflow(count - 1, pitch, &bytes) ||
                   __builtin_add_overflow(bytes, piece, &bytes)
               ? UINT64_MAX
               : bytes;
}

static void check_pixels(Reader *reader, ImageView *view)
{
    const ImageFormat *image = &view->image;
    if (!require(reader, is_sound_image(image), BAD_IMAGE))
        return;
    if (view->allocation->kind == ALLOCATION_IMAGE) {
        view->row_pitch = 0;
        require(reader, !view->offset && image_bytes(image) == view->allocation->size, BAD_IMAGE);
        return;
    }
    if (!view->row_pitch && image->dimensions + image->is_layered > 1)
        view->row_pitch = image_row_bytes(image);
    uint64_t bytes =
        spread(image_row_bytes(image), image->size[1] * image->size[2], view->row_pitch);
    require(reader, fits(view->offset, bytes, view->allocation->size), OUT_OF_RANGE);
}

void read_view(Reader *reader)
{
    const ViewRecord *record = take(reader, sizeof *record);
    ImageView view = {.index = reader->known[RECORD_VIEW].count,
                      .handle = record->handle,
                      .allocation = find_optional(reader, RECORD_ALLOCATION, record->allocation),
                      .is_writable = record->is_writable,
                      .sampler = record->sampler};
    for (size_t axis = 0; axis < AXES; axis++)
        require(reader, view.sampler.address[axis] < ADDRESS_MODE_COUNT, UNKNOWN_TERM);
    require(reader, view.allocation || view.sampler.is_set, "has neither pixels nor a sampler");
    if (view.allocation) {
        view.offset = record->offset;
        view.row_pitch = record->row_pitch;
        view.image = record->image;
        check_pixels(reader, &view);
    }
    add_numbered(reader, RECORD_VIEW, &view, sizeof view);
}

/* Whether rows that lie within the image's bytes form a box of its pixels. A pitch that no row uses
 * becomes the image's own too. */
static bool is_box(const ImageFormat *image, uint64_t offset, const RecordedTransfer *transfer,
                   Pitch *pitch)
{
    const TransferRows *rows = &transfer->rows;
    uint64_t pixel = image_pixel_bytes(image), row = image_row_bytes(image);
    Pitch given = *pitch;
    *pitch = (Pitch){row, row * image->size[1]};
    return offset % pixel == 0 && rows->width % pixel == 0 &&
           fits(offset % row, rows->width, row) &&
           fits(offset / row % image->size[1], rows->height, image->size[1]) &&
           (rows->height == 1 || given.row == pitch->row) &&
           (transfer->size == rows->width * rows->height || given.slice == pitch->slice);
}

static void check_end(Reader *reader, const RecordedTransfer *transfer, const Allocation *memory,
                      uint64_t offset, Pitch *pitch)
{
    const TransferRows *rows = &transfer->rows;
    if (!memory || reader->fault)
        return;
    uint64_t bytes = !rows->width
                         ? transfer->size
                         : spread(spread(rows->width, rows->height, pitch->row),
                                  transfer->size / rows->width / rows->height, pitch->slice);
    if (require(reader, fits(offset, bytes, memory->size), OUT_OF_RANGE) && rows->width &&
        memory->kind == ALLOCATION_IMAGE)
        require(reader, is_box(&memory->image, offset, transfer, pitch), BAD_ROWS);
}

static bool is_part_of_image(const Allocation *memory, uint64_t size)
{
    return memory && memory->kind == ALLOCATION_IMAGE && size && size != memory->size;
}

/* A contiguous part of an image is one row. */
static void check_rows(Reader *reader, RecordedTransfer *transfer, Event *event)
{
    TransferRows *rows = &transfer->rows;
    uint64_t size = transfer->size, slice;
    if (!(event->flags & EVENT_STRIDED) || !size)
        *rows = (TransferRows){0};
    if (!rows->width &&
        (is_part_of_image(transfer->to, size) || is_part_of_image(transfer->from, size))) {
        *rows = (TransferRows){size, 1, {size, size}, {size, size}};
        event->flags |= EVENT_STRIDED;
    }
    if (rows->width || (size && event->flags & EVENT_STRIDED && reader->layout->is_complete))
        require(reader,
                !__builtin_mul_overflow(rows->width, rows->height, &slice) && slice &&
                    size % slice == 0,
                BAD_ROWS);
    check_end(reader, transfer, transfer->to, transfer->to_offset, &rows->to);
    check_end(reader, transfer, transfer->from, transfer->from_offset, &rows->from);
}

/* An image's colour has four values of 4 bytes, or one if it is a depth. */
static bool pattern_fits(const RecordedTransfer *fill)
{
    enum { DEPTH_BYTES = 4, COLOUR_BYTES = 16 };
    uint64_t size = fill->pattern->size;
    if (fill->to && fill->to->kind == ALLOCATION_IMAGE)
        return size == COLOUR_BYTES ||
               (size == DEPTH_BYTES && fill->to->image.channels == CHANNELS_DEPTH);
    return size && (fill->rows.width ? fill->rows.width : fill->size) % size == 0;
}

void read_transfer(Reader *reader, Event *event)
{
    TransferRecord record = {0};
    take_into(reader, &record, reader->layout->transfer);
    require(reader, record.direction < DIRECTION_COUNT, UNKNOWN_TERM);
    RecordedTransfer transfer = {.direction = record.direction,
                                 .pinned = record.pinned,
                                 .to = find_optional(reader, RECORD_ALLOCATION, record.to),
                                 .from = find_optional(reader, RECORD_ALLOCATION, record.from),
                                 .to_offset = record.to_offset,
                                 .from_offset = record.from_offset,
                                 .size = record.size,
                                 .content = find_optional(reader, RECORD_CONTENT, record.content),
                                 .rows = record.rows};
    if (transfer.direction == DIRECTION_FILL)
        transfer.pattern = find_optional(reader, RECORD_CONTENT, record.pattern);
    check_rows(reader, &transfer, event);
    require(reader, !transfer.content || transfer.content->size == transfer.size, WRONG_SIZE);
    require(reader, !transfer.pattern || pattern_fits(&transfer), WRONG_SIZE);
    RecordedTransfer *kept = spill_allocate(reader->recording, 1, sizeof *kept);
    *kept = transfer;
    event->transfer = kept;
}
