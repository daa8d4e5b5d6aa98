/* One suite for every real device: the seam's promises, and broken work that must be caught. */
#include "run/session.h"
#include "run/verify.h"
#include "run/witness.h"
#include "support/testing.h"
#include "workload/builtin.h"
#include "workload/fft_reference.h"

static Platforms platforms;
static Station station;
static Arena arena;
static Error error;

static Workload load(const Builtin *builtin, const Setting *settings, size_t count)
{
    Workload workload;
    assert_ok(builtin_load(builtin, settings, count, &arena, &workload, &error));
    return workload;
}

typedef void Spoiler(Stage *stage);

/* Runs the workload once, lets `spoil` at its output, and verifies it. */
static Status verified(const Workload *workload, Spoiler *spoil)
{
    Stage stage;
    Finding finding;
    double first_ns;
    assert_ok(stage_open(&stage, &station, workload, MATH_DEFAULT, false, &error));
    assert_ok(verify_first_launch(&stage, &first_ns, &error));
    if (spoil)
        spoil(&stage);
    Status status = verify_outputs(&stage, &finding, &error);
    stage_close(&stage);
    return status;
}

TEST(every_kind_of_memory_keeps_what_is_written)
{
    const Backend *backend = station.backend;
    for (Memory memory = MEMORY_DEVICE; memory <= MEMORY_PAGEABLE; memory++) {
        Buffer *buffer;
        char back[6] = "";
        assert_ok(backend->create(station.device, memory, 100, 4096, &buffer, &error));
        assert_ok(backend->write(buffer, 4094, "across", 6, &error));
        assert_ok(backend->read(buffer, 4095, back, 5, &error));
        assert_string_equal(back, "cross");
        backend->destroy(buffer);
    }
}

TEST(a_restorer_copies_every_byte_into_the_middle_and_no_more)
{
    enum { GUARD = 4096, BYTES = 4096 + 23 };
    const Backend *backend = station.backend;
    static unsigned char source[BYTES], whole[BYTES + 2 * GUARD];
    Buffer *from, *to;
    Job *job;
    for (size_t i = 0; i < BYTES; i++)
        source[i] = (unsigned char)(i % 251 + 1);
    memset(whole, 0, sizeof whole);
    assert_ok(backend->create(station.device, MEMORY_DEVICE, BYTES, 0, &from, &error));
    assert_ok(backend->create(station.device, MEMORY_DEVICE, BYTES, GUARD, &to, &error));
    assert_ok(backend->write(from, 0, source, BYTES, &error));
    assert_ok(backend->write(to, 0, whole, sizeof whole, &error));
    assert_ok(station_restorer(&station, to, from, BYTES, &job, &error));
    assert_ok(station_run(&station, job, NULL, &error));
    assert_ok(backend->read(to, 0, whole, sizeof whole, &error));
    assert_memory_equal(whole + GUARD, source, BYTES);
    assert_int_equal(whole[GUARD - 1] | whole[GUARD + BYTES], 0);
    backend->release(job);
    backend->destroy(from);
    backend->destroy(to);
}

TEST(the_witness_counts_every_axis_and_tells_another_launch_apart)
{
    Launch cuda = launch_cuda((Shape){{3, 5, 7}}, (Shape){{4, 2, 3}}), launch, other;
    Label seen;
    assert_ok(launch_convert(&cuda, station.backend->api, &launch, &error));
    assert_ok(witness_launch(&station, &launch, &launch, &seen, &error));
    assert_string_equal(seen.text, "105 groups, 2520 items");
    other = launch_cuda((Shape){{5, 3, 7}}, cuda.group);
    assert_fails(witness_launch(&station, &launch, &other, &seen, &error), STATUS_CHECK,
                 "2520 items in 105 groups");
}

TEST(the_queue_can_be_held_and_its_marks_agree_with_the_host)
{
    Subject subject = {.station = &station, .job = station.nothing};
    Slope slope = {8, false, 50e6, 0};
    Sample sample;
    bool pending;
    assert_ok(sample_device(&subject, &slope, &sample, &error));
    assert_int_equal(sample.quality, SAMPLE_GOOD);
    assert_ok(station.backend->pending(station.device, 0, &pending, &error));
    assert_false(pending);
}

static const Setting SMALL_COUNT[] = {
    {"outer", "7"}, {"inner", "11"}, {"grid", "2x3x2"}, {"block", "4x1x2"}};

TEST(count_is_right_on_every_thread_of_a_3d_grid)
{
    Workload workload = load(&BUILTIN_COUNT, SMALL_COUNT, COUNT_OF(SMALL_COUNT));
    assert_ok(verified(&workload, NULL));
}

TEST(a_count_that_stops_short_is_caught)
{
    Workload workload = load(&BUILTIN_COUNT, SMALL_COUNT, COUNT_OF(SMALL_COUNT));
    workload.calls[station.backend->api]->arguments[2].bytes = &(uint32_t){10};
    assert_fails(verified(&workload, NULL), STATUS_CHECK, "counted to 70, not 77");
}

TEST(a_kernel_that_writes_nothing_is_caught)
{
    Workload workload = load(&BUILTIN_COUNT, SMALL_COUNT, COUNT_OF(SMALL_COUNT));
    KernelCall *call = workload.calls[station.backend->api];
    call->source = source_embedded(station.backend->api, "empty", "empty");
    call->argument_count = 0;
    assert_fails(verified(&workload, NULL), STATUS_CHECK,
                 "192 of the 192 values of out were never written");
}

static void skip_the_recurrence(Stage *stage)
{
    ((uint32_t *)stage->outputs[0])[191] = 15;
}

TEST(a_right_count_with_a_wrong_recurrence_is_caught)
{
    Workload workload = load(&BUILTIN_COUNT, SMALL_COUNT, COUNT_OF(SMALL_COUNT));
    assert_fails(verified(&workload, skip_the_recurrence), STATUS_CHECK, "thread 95's recurrence");
}

/* As clFFT does unless it is told not to. */
static void scale_by_length(Stage *stage)
{
    for (size_t i = 0; i < stage->workload->buffers[1].count; i++)
        ((float *)stage->outputs[1])[i] /= (float)stage->workload->fft.length;
}

static void nudge_the_last_value(Stage *stage)
{
    ((float *)stage->outputs[1])[stage->workload->buffers[1].count - 1] += 1e-3F;
}

TEST(an_fft_with_the_wrong_scale_or_one_bad_value_is_caught)
{
    Setting settings[] = {{"length", "15"}, {"batch", "3"}, {"direction", "inverse"}};
    Workload workload = load(&BUILTIN_FFT, settings, COUNT_OF(settings));
    assert_ok(verified(&workload, NULL));
    assert_fails(verified(&workload, scale_by_length), STATUS_CHECK, "90 of 90 values differ");
    assert_fails(verified(&workload, nudge_the_last_value), STATUS_CHECK, "number 29 of row 2");
}

/* Rows that start a bin too late: right in the first row, and wrong from the second on. */
static void stretch_rows(Stage *stage)
{
    float *values = stage->outputs[1];
    size_t row = fft_output_row(&stage->workload->fft), count = stage->workload->buffers[1].count;
    memmove(values + row + 2, values + row, (count - row - 2) * sizeof *values);
    values[row] = values[row + 1] = 0;
}

TEST(an_fft_with_the_wrong_stride_is_caught)
{
    Setting settings[] = {{"length", "15"}, {"batch", "3"}, {"kind", "r2c"}};
    Workload workload = load(&BUILTIN_FFT, settings, COUNT_OF(settings));
    assert_ok(verified(&workload, NULL));
    assert_fails(verified(&workload, stretch_rows), STATUS_CHECK, "number 0 of row 1");
}

static void flip_a_bit(Stage *stage)
{
    ((unsigned char *)stage->outputs[1])[1000] ^= 1;
}

TEST(a_copy_with_one_wrong_bit_is_caught)
{
    Workload workload = load(&BUILTIN_COPY, &(Setting){"bytes", "1001"}, 1);
    assert_ok(verified(&workload, NULL));
    assert_fails(verified(&workload, flip_a_bit), STATUS_CHECK, "1000");
}

/* Skips where an API has no device, unless TWINBENCH_REQUIRE says that it must. */
static void demand(Api api, DeviceKind kind, const char *requirement)
{
    const Platform *platform = platform_get(&platforms, api);
    const char *required = getenv("TWINBENCH_REQUIRE");
    if (platform->devices.count && platform->devices.items[0].kind <= kind)
        return;
    const char *why = platform->devices.count ? "OpenCL has no GPU" : platform->error.message;
    require(!required || !strstr(required, requirement), "%s", why);
    print_message("%s\n", why);
    skip();
}

TEST(opencl_has_a_device)
{
    demand(API_OPENCL, DEVICE_CPU, "opencl");
}

TEST(both_apis_reach_the_same_card)
{
    size_t twin;
    demand(API_CUDA, DEVICE_GPU, "gpu");
    demand(API_OPENCL, DEVICE_GPU, "gpu");
    assert_true(device_twin(platforms.apis[API_CUDA].devices.items,
                            &platforms.apis[API_OPENCL].devices, &twin));
}

int main(void)
{
    const struct CMUnitTest presence[] = {cmocka_unit_test(opencl_has_a_device),
                                          cmocka_unit_test(both_apis_reach_the_same_card)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_memory_keeps_what_is_written),
        cmocka_unit_test(a_restorer_copies_every_byte_into_the_middle_and_no_more),
        cmocka_unit_test(the_witness_counts_every_axis_and_tells_another_launch_apart),
        cmocka_unit_test(the_queue_can_be_held_and_its_marks_agree_with_the_host),
        cmocka_unit_test(count_is_right_on_every_thread_of_a_3d_grid),
        cmocka_unit_test(a_count_that_stops_short_is_caught),
        cmocka_unit_test(a_kernel_that_writes_nothing_is_caught),
        cmocka_unit_test(a_right_count_with_a_wrong_recurrence_is_caught),
        cmocka_unit_test(an_fft_with_the_wrong_scale_or_one_bad_value_is_caught),
        cmocka_unit_test(an_fft_with_the_wrong_stride_is_caught),
        cmocka_unit_test(a_copy_with_one_wrong_bit_is_caught),
    };
    int failures = cmocka_run_group_tests(presence, NULL, NULL);
    for (Api api = 0; api < API_COUNT; api++) {
        const Platform *platform = platform_get(&platforms, api);
        for (size_t i = 0; i < platform->devices.count; i++) {
            const DeviceInfo *device = &platform->devices.items[i];
            print_message("%s:%zu, %s\n", API_NAMES[api], i, device->name.text);
            if (station_open(&station, platform->backend, i, device, &error) == STATUS_OK) {
                failures += cmocka_run_group_tests(tests, NULL, NULL);
            } else {
                print_error("%s\n", error.message);
                failures++;
            }
            station_close(&station);
        }
    }
    arena_release(&arena);
    return failures;
}
