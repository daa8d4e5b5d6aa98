/* A Recording that a test builds in memory, and a Player that plays it on each device in turn. */
#ifndef TWINBENCH_TESTS_PLAYING_H
#define TWINBENCH_TESTS_PLAYING_H

#include "backend/platform.h"
#include "base/files.h"
#include "base/process.h"
#include "base/random.h"
#include "replay/player.h"
#include "support/testing.h"

#include <unistd.h>

enum { MIB = 1 << 20 };
static const uint64_t FIRST_ADDRESS = 0x6f1200000000; /* clear of all that a process maps */

static Arena arena;
static Error error;
static Api api;
static const DeviceInfo *info;
static const Backend *backend;
static const Player *player;
static Device *device;
static Queue *queue;
static Recording recording;
static Playback *playback;

static inline Allocation *add_allocation(Allocation allocation)
{
    allocation.index = recording.allocation_count;
    return *ARENA_PUSH(&arena, recording.allocations, recording.allocation_count) =
               arena_copy(&arena, &allocation, sizeof allocation);
}

/* Under CUDA it follows the last, as cudaMalloc's would. */
static inline Allocation *add_buffer(uint64_t size)
{
    uint64_t address = FIRST_ADDRESS;
    for (size_t i = 0; i < recording.allocation_count; i++)
        address += (recording.allocations[i]->size + 511) / 512 * 512;
    return add_allocation((Allocation){.size = size, .address = api == API_CUDA ? address : 0});
}

static inline Allocation *add_image(ImageFormat image)
{
    return add_allocation(
        (Allocation){.size = image_bytes(&image), .kind = ALLOCATION_IMAGE, .image = image});
}

static inline ImageFormat float_image(uint8_t dimensions, Channels channels, uint64_t x, uint64_t y,
                                      uint64_t z)
{
    return (ImageFormat){dimensions, false, (uint8_t)channels, CHANNEL_FLOAT, 4, {x, y, z}};
}

static inline ImageView *add_view(ImageView view)
{
    view.index = recording.view_count;
    return *ARENA_PUSH(&arena, recording.views, recording.view_count) =
               arena_copy(&arena, &view, sizeof view);
}

static inline Code *add_code(CodeKind kind, const void *bytes, size_t size, const char *flags)
{
    uint64_t hash = content_hash(content_hash(0, bytes, size), flags, strlen(flags));
    Code code = {recording.code_count, kind, bytes, size, hash, flags, .folder = "/nowhere"};
    return *ARENA_PUSH(&arena, recording.codes, recording.code_count) =
               arena_copy(&arena, &code, sizeof code);
}

static inline Code *add_source(const char *text, const char *flags)
{
    return add_code(CODE_SOURCE, text, strlen(text), flags);
}

/* tests/device/player_kernels.cu, compiled with these flags. */
static inline Code *add_cubin(const char *flags)
{
    static Strings known;
    static Text cubins[8];
    size_t at = 0;
    while (at < known.count && !same_string(known.items[at], flags))
        at++;
    if (at == known.count) {
        char path[] = "/tmp/twinbench-cubin-XXXXXX";
        Text log = {0};
        bool succeeded;
        close(mkstemp(path));
        const char *command =
            arena_printf(&arena, "'%s' -cubin %s -o %s tests/device/player_kernels.cu",
                         access(BUILD_NVCC, X_OK) == 0 ? BUILD_NVCC : "nvcc", flags, path);
        assert_ok(process_run(&(Strings){(const char *[]){"sh", "-c", command}, 3}, NULL, &log,
                              &succeeded, &error));
        require(succeeded, "%s", text_string(&log));
        assert_ok(file_read(path, (size_t)64 * MIB, &cubins[at], &error));
        unlink(path);
        text_release(&log);
        strings_add(&known, &arena, flags);
    }
    return add_code(CODE_CUBIN, cubins[at].bytes, cubins[at].length, "");
}

static inline RecordedArgument pointer(const Allocation *allocation, uint64_t offset)
{
    return (RecordedArgument){PASSED_POINTER, allocation->size - offset, .allocation = allocation,
                              .offset = offset};
}

static inline RecordedArgument viewed(const ImageView *view)
{
    return (RecordedArgument){PASSED_VIEW, .view = view};
}

#define VALUE(type, ...)                                                                           \
    ((RecordedArgument){PASSED_VALUE, sizeof(type),                                                \
                        .bytes = arena_copy(&arena, &(type){__VA_ARGS__}, sizeof(type))})

/* A launch of one group. */
static inline RecordedCall *add_call(const Code *code, const char *name, uint64_t items,
                                     const RecordedArgument *arguments, size_t count)
{
    RecordedKernel *kernel = NULL;
    for (size_t i = 0; i < recording.kernel_count; i++)
        if (same_string(recording.kernels[i]->name, name) &&
            recording.kernels[i]->code->hash == code->hash)
            kernel = recording.kernels[i];
    if (!kernel) {
        kernel = arena_allocate(&arena, 1, sizeof *kernel);
        *kernel = (RecordedKernel){recording.kernel_count, name, .code = code};
        *ARENA_PUSH(&arena, recording.kernels, recording.kernel_count) = kernel;
    }
    RecordedCall call = {kernel,
                         {api, {{api == API_CUDA ? 1 : items, 1, 1}}, .group = {{items, 1, 1}}},
                         .arguments = arena_copy(&arena, arguments, count * sizeof *arguments),
                         .argument_count = count,
                         .code = code};
    Event *event = arena_allocate(&arena, 1, sizeof *event);
    RecordedCall *kept = arena_copy(&arena, &call, sizeof call);
    event->launch.call = kept;
    *ARENA_PUSH(&arena, recording.launches, recording.launch_count) = event;
    return kept;
}

#define CALL(code, name, items, ...)                                                               \
    add_call(code, name, items, (RecordedArgument[]){__VA_ARGS__},                                 \
             COUNT_OF(((RecordedArgument[]){__VA_ARGS__})))

static inline void open_playback(void)
{
    assert_ok(player->open(device, &recording, &playback, &error));
}

/* Returns its address. Skips the test on a device that lacks images or SVM. */
static inline uint64_t allocate(const Allocation *allocation)
{
    uint64_t address = 0;
    Status status = player->allocate(playback, allocation, &address, &error);
    if (status == STATUS_UNAVAILABLE && strstr(error.message, "this device lacks")) {
        print_message("%s\n", error.message);
        skip();
    }
    assert_ok(status);
    return address;
}

static inline void open_with_all_allocated(void)
{
    open_playback();
    for (size_t i = 0; i < recording.allocation_count; i++)
        allocate(recording.allocations[i]);
}

static inline Status try_launch(const RecordedCall *call)
{
    TRY(player->prepare(playback, call, &error));
    TRY(player->launch(playback, queue, call, &error));
    return backend->wait(queue, &error);
}

static inline void launch(const RecordedCall *call)
{
    assert_ok(try_launch(call));
}

static inline void upload(const Allocation *to, const void *bytes, size_t size)
{
    RecordedTransfer transfer = {DIRECTION_UPLOAD, .to = to, .size = size};
    assert_ok(player->transfer(playback, queue, &transfer, (void *)bytes, &error));
}

static inline void *download(const Allocation *from)
{
    void *bytes = arena_allocate(&arena, from->size, 1);
    RecordedTransfer transfer = {DIRECTION_DOWNLOAD, .from = from, .size = from->size};
    assert_ok(player->transfer(playback, queue, &transfer, bytes, &error));
    return bytes;
}

static inline void fill(const Allocation *to, uint32_t word)
{
    RecordedTransfer transfer = {DIRECTION_FILL, .to = to, .size = to->size,
                                 .pattern = &(Content){.size = sizeof word}};
    assert_ok(player->transfer(playback, queue, &transfer, &word, &error));
}

/* Fills it with the floats 0, 1, 2 and so on. */
static inline void upload_ramp(const Allocation *to)
{
    float *values = arena_allocate(&arena, to->size, 1);
    for (size_t i = 0; i < to->size / sizeof *values; i++)
        values[i] = (float)i;
    upload(to, values, to->size);
}

#define assert_holds(allocation, type, ...)                                                        \
    do {                                                                                           \
        const type expected[] = {__VA_ARGS__}, *held = download(allocation);                       \
        for (size_t at = 0; at < COUNT_OF(expected); at++)                                         \
            require(held[at] == expected[at], "element %zu is %g, not %g", at, (double)held[at],   \
                    (double)expected[at]);                                                         \
    } while (0)

static inline int close_playback(void **state)
{
    (void)state;
    backend->wait(queue, &error);
    if (playback)
        player->close(playback);
    playback = NULL;
    recording = (Recording){.api = api, .device = ""};
    return 0;
}

#define PLAYED(test) cmocka_unit_test_teardown(test, close_playback)

/* Returns the number of failures. */
static inline int play_on_every_device(Api of, const struct CMUnitTest *tests, size_t count)
{
    static Platforms platforms;
    const Platform *platform = platform_get(&platforms, api = of);
    int failures = 0;
    for (size_t i = 0; i < platform->devices.count; i++) {
        const void *symbol;
        backend = platform->backend;
        info = &platform->devices.items[i];
        recording = (Recording){.api = api, .device = ""};
        print_message("%s:%zu, %s\n", API_NAMES[api], i, info->name.text);
        if (platform_symbol(backend, PLAYER_SYMBOL, &symbol, &error) != STATUS_OK ||
            backend->open(i, &device, &error) != STATUS_OK ||
            backend->open_queue(device, &queue, &error) != STATUS_OK) {
            print_error("%s\n", error.message);
            return 1;
        }
        player = symbol;
        failures += _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
        backend->close_queue(queue);
        backend->close(device);
    }
    return failures;
}

#endif
