/* `copy`: an upload, a download or a copy on the device, with every byte checked. */
#include "units/quantity.h"
#include "workload/builtin.h"

enum { UPLOAD, DOWNLOAD, ON_DEVICE };

/* They have already been compared with what is expected. */
static Status count_bytes(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    (void)contents, (void)error;
    finding->summary.length = 0;
    text_printf(&finding->summary, "all %zu bytes arrived", buffer_bytes(side->buffers));
    return STATUS_OK;
}

static Status build(Builder *builder, Error *error)
{
    static const char *const DIRECTIONS[] = {"upload", "download", "device"};
    static const char *const MEMORIES[] = {"pinned", "pageable"};
    uint64_t bytes;
    size_t direction = UPLOAD, pageable = 0;
    TRY(error_within(parse_bytes(builder_value(builder, "bytes"), &bytes, error), error,
                     "bytes: "));
    params_set_number(&builder->side->params, builder->arena, "bytes", (double)bytes);
    TRY(take_choice(builder, "direction", DIRECTIONS, COUNT_OF(DIRECTIONS), &direction, error));
    TRY(take_choice(builder, "memory", MEMORIES, COUNT_OF(MEMORIES), &pageable, error));
    if (direction == ON_DEVICE && pageable)
        return FAIL(error, STATUS_UNAVAILABLE, "direction=device uses no host memory, so %s",
                    "memory=pageable means nothing there");

    /* Whole words are quicker to make and to check. */
    Type type = type_of(bytes % sizeof(uint32_t) ? SCALAR_UCHAR : SCALAR_UINT, 1);
    Fill noise = {
        .kind = FILL_RANDOM, .high = bytes % sizeof(uint32_t) ? 0x1p8 : 0x1p32, .seed = 1};
    Memory host = pageable ? MEMORY_PAGEABLE : MEMORY_PINNED;
    BufferSpec from = {"from", ROLE_IN, direction == UPLOAD ? host : MEMORY_DEVICE, type,
                       .fill = noise};
    BufferSpec to = {"to", ROLE_OUT, direction == DOWNLOAD ? host : MEMORY_DEVICE, type,
                     .expected = noise};
    add_step(builder, (Step){STEP_COPY, .to = 1});
    builder->side->checks.verify = count_bytes;
    TRY(add_buffer(builder, from, 1, bytes / type_size(type), error));
    return add_buffer(builder, to, 1, bytes / type_size(type), error);
}

const Builtin BUILTIN_COPY = {
    "copy", {{"bytes", "32MiB"}, {"direction", "upload"}, {"memory", "pinned"}}, build};
