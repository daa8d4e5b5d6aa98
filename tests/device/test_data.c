/* Fills and comparisons on every real device, against values that are known beforehand. */
#include "backend/platform.h"
#include "base/host.h"
#include "base/random.h"
#include "support/testing.h"
#include "verify/compare.h"

enum { COUNT = 70001, FILLS = 7 };

static Platforms platforms;
static OpenDevice device;
static Error error;

static void open_device(OpenDevice *opened, const Backend *backend, size_t index)
{
    const DeviceInfo *info = &platforms.apis[backend->api].devices.items[index];
    assert_ok(device_open(opened, backend, index, info, (Host){host_now_ns, NULL}, &error));
    assert_ok(data_choose(opened, &error));
    pass_prove(opened, 1);
}

static size_t device_index;

static Fill fill_number(size_t number, Scalar scalar)
{
    bool real = scalar_is_real(scalar);
    long double least = scalar_least(scalar), most = scalar_most(scalar);
    Fill fills[] = {{FILL_CONSTANT, .low = real ? -0.1L : most - 3},
                    {.kind = FILL_RAMP},
                    {FILL_RANDOM, real ? -0.3L : 3, 100, .seed = 7},
                    {FILL_RANDOM, least, real ? most : most + 1, .seed = 8},
                    {FILL_RANDOM, 0, real ? 4 * scalar_least_normal(scalar) : 2, .seed = 9},
                    {FILL_RANDOM, 1, 50, .seed = 10, .made_as = real ? SCALAR_DOUBLE : SCALAR_CHAR},
                    {FILL_RANDOM, 1, 50, .seed = 11, .made_as = real ? SCALAR_HALF : SCALAR_ULONG}};
    return fills[number];
}

/* Of the same fills as release 0.3.0 made them, for each type from char on. */
static const uint64_t RELEASED_HASHES[] = {
    0x7c1a31650c82da81U, 0x0088f1fae1ec0381U, 0x8a77d93ddd1f412eU, 0x363ef844baf2112eU,
    0xa586901c1da1738bU, 0x5fede6d60060cd8bU, 0xc73df8b183ed86eeU, 0x99de0edc7ad229eeU,
    0xbb19209f0f28f0f1U, 0x60ba75b60cd1fcdbU, 0xb2e17f300c69fa70U, 0xb416aabbd90f4076U,
};

static Fields filled(OpenDevice *on, const BufferSpec *buffer)
{
    Fields fields = {0};
    Data data;
    assert_ok(fields_create(&fields, on, buffer_bytes(buffer), &data, &error));
    assert_ok(data_fill(&data, NULL, buffer, &error));
    fields_add(&fields, buffer, data);
    return fields;
}

static uint64_t hash_of(uint64_t hash, Fields fields)
{
    Fields fetched;
    assert_ok(fields_fetch(&fields, &fetched, &error));
    hash = hash_bytes(hash, fetched.items->data.bytes, fetched.items->data.size);
    fields_release(&fetched);
    fields_release(&fields);
    return hash;
}

TEST(the_device_proves_its_kernels)
{
    assert_true(data_stays(&(Data){1, .device = &device}));
}

TEST(fills_have_the_released_bits_on_the_device_and_on_the_host)
{
    for (Scalar scalar = SCALAR_CHAR; scalar < SCALAR_COUNT; scalar++)
        for (int on_device = 0; on_device <= 1; on_device++) {
            uint64_t hash = HASH_START;
            for (size_t i = 0; i < FILLS; i++) {
                BufferSpec buffer = {"x", .type = type_of(scalar, 1), .count = COUNT,
                                     .fill = fill_number(i, scalar)};
                hash = hash_of(hash, filled(on_device ? &device : NULL, &buffer));
            }
            require(hash == RELEASED_HASHES[scalar - SCALAR_CHAR], "%s, on_device %d",
                    type_name(type_of(scalar, 1)).text, on_device);
        }
}

static void plant(const BufferField *field, size_t index, long double value)
{
    uint64_t bits = 0;
    scalar_write(field->values.scalar, &bits, 0, value);
    assert_ok(device_write(field->data.device, field->data.buffer,
                           column_offset(&field->values, index), &bits,
                           scalar_size(field->values.scalar), &error));
}

static void assert_planted_are_found(OpenDevice *own, OpenDevice *other, Scalar scalar,
                                     size_t count)
{
    BufferSpec buffer = {"y", .type = type_of(scalar, 1), .count = count,
                         .fill = {FILL_CONSTANT, .low = 5}};
    Fields actual = filled(own, &buffer), reference = filled(other, &buffer);
    Tolerance tolerance = {.atol = 1, .applies_to_integers = true};
    plant(actual.items, 3, 6);
    assert_ok(compare_fields(&actual, "a", &reference, "b", tolerance, &error));
    plant(actual.items, 300, 7);
    plant(actual.items, count / 2, 90);
    plant(actual.items, count - 1, 90);
    assert_int_equal(compare_fields(&actual, "a", &reference, "b", tolerance, &error),
                     STATUS_CHECK);
    assert_contains(error.message, label_printf("3 of %zu values", count).text);
    assert_contains(error.message, "the first is y[300], 7 (a) against 5 (b)");
    assert_contains(error.message, label_printf("the worst is y[%zu], 90 (a)", count / 2).text);
    fields_release(&actual);
    fields_release(&reference);
}

TEST(planted_differences_are_counted_in_every_type)
{
    for (Scalar scalar = SCALAR_CHAR; scalar < SCALAR_COUNT; scalar++)
        assert_planted_are_found(&device, &device, scalar,
                                 600001); /* more than one for each item */
}

TEST(a_struct_is_filled_and_compared_across_layouts)
{
    Field packed[] = {{"id", type_of(SCALAR_UCHAR, 1), (const size_t[]){0}},
                      {"mass", type_of(SCALAR_DOUBLE, 2), (const size_t[]){1, 9}}};
    Field padded[] = {packed[0], {"mass", type_of(SCALAR_DOUBLE, 2), (const size_t[]){8, 24}}};
    Fill fills[] = {{.kind = FILL_RAMP}, {FILL_RANDOM, 1, 2, .seed = 3}};
    BufferSpec
        tight = {"p", .type = {.kind = TYPE_STRUCT, .size = 17, .fields = packed, .field_count = 2},
                 .count = COUNT, .fill = {FILL_FIELDS, .fields = fills}},
        wide = tight;
    wide.type.fields = padded;
    wide.type.size = 32;
    assert_int_equal(hash_of(0, filled(&device, &wide)), hash_of(0, filled(NULL, &wide)));
    Fields actual = filled(&device, &tight), reference = filled(NULL, &wide);
    assert_ok(compare_fields(&actual, "a", &reference, "b", (Tolerance){0}, &error));
    plant(&actual.items[1], 2 * COUNT - 1, INFINITY);
    assert_fails(
        compare_fields(&actual, "a", &reference, "b", (Tolerance){0}, &error), STATUS_CHECK,
        "1 of 140002 values of p.mass differs; the first and worst is p.mass[70000].s1, inf");
    assert_fails(check_finite(&actual.items[1], &error), STATUS_CHECK, "p.mass[70000].s1, inf");
    fields_release(&actual);
    fields_release(&reference);
}

TEST(a_hash_changes_with_any_byte_and_with_the_order)
{
    BufferSpec buffer = {"x", .type = type_of(SCALAR_UCHAR, 1), .count = COUNT,
                         .fill = {FILL_ZERO}};
    Fields fields = filled(&device, &buffer);
    uint64_t hashes[4];
    const size_t places[] = {0, 8, 4096, COUNT - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        assert_ok(data_set(&fields.items->data, 0, &error));
        plant(fields.items, places[i], 1);
        assert_ok(data_hash(&fields.items->data, &hashes[i], &error));
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(hashes[i], hashes[j]);
    }
    fields_release(&fields);
}

/* At this size a GPU's data goes through pinned blocks, unless the other API can import it. */
TEST(values_are_compared_with_those_of_every_other_device_and_of_the_host)
{
    enum { LARGE = (5 << 20) + 3 };
    assert_planted_are_found(&device, NULL, SCALAR_FLOAT, LARGE);
    for (Api api = 0; api < API_COUNT; api++)
        for (size_t i = 0; i < platforms.apis[api].devices.count; i++) {
            OpenDevice other;
            open_device(&other, platforms.apis[api].backend, i);
            assert_planted_are_found(&device, &other, SCALAR_FLOAT, LARGE);
            device_close(&other);
        }
}

/* Its kernel for differences looks for something else, and so finds none among finite values. */
static Status prepare_wrongly(Device *on, const JobSpec *spec, Buffer *const *buffers, Job **job,
                              Error *failure)
{
    KernelCall call = *spec->call;
    if (same_string(call.kernel, "run_RULE_GAP"))
        call.kernel = "run_RULE_NONFINITE";
    return device.backend->prepare(on, &(JobSpec){.program = spec->program, .call = &call}, buffers,
                                   job, failure);
}

TEST(a_device_that_misses_differences_is_not_trusted)
{
    Backend backend = *device.backend;
    OpenDevice broken;
    backend.prepare = prepare_wrongly;
    open_device(&broken, &backend, device_index);
    BufferSpec buffer = {"y", .type = type_of(SCALAR_FLOAT, 1), .count = COUNT,
                         .fill = {FILL_RAMP}};
    Data data = {buffer_bytes(&buffer), .device = &broken};
    assert_ok(backend.create(broken.handle, MEMORY_DEVICE, (Extent){.bytes = data.size},
                             &data.buffer, &error));
    Fields actual = {0}, reference = filled(&broken, &buffer);
    assert_int_equal(broken.passes, PASSES_FAILED);
    assert_ok(data_fill(&data, NULL, &buffer, &error));
    fields_add(&actual, &buffer, data);
    plant(actual.items, 9, 1);
    assert_fails(compare_fields(&actual, "a", &reference, "b", (Tolerance){0}, &error),
                 STATUS_CHECK, "y[9], 1 (a) against 9 (b)");
    fields_release(&actual);
    fields_release(&reference);
    data_release(&data);
    device_close(&broken);
}

TEST(a_device_without_double_leaves_it_to_the_host)
{
    assert_false(data_stays(&(Data){LARGE_BYTES, .device = &device}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_proves_its_kernels),
        cmocka_unit_test(fills_have_the_released_bits_on_the_device_and_on_the_host),
        cmocka_unit_test(planted_differences_are_counted_in_every_type),
        cmocka_unit_test(a_struct_is_filled_and_compared_across_layouts),
        cmocka_unit_test(a_hash_changes_with_any_byte_and_with_the_order),
        cmocka_unit_test(values_are_compared_with_those_of_every_other_device_and_of_the_host),
        cmocka_unit_test(a_device_that_misses_differences_is_not_trusted),
    };
    const struct CMUnitTest without_double[] = {
        cmocka_unit_test(a_device_without_double_leaves_it_to_the_host)};
    int failures = 0;
    setenv("TWINBENCH_DATA", "device", 1);
    for (Api api = 0; api < API_COUNT; api++)
        platform_get(&platforms, api);
    for (Api api = 0; api < API_COUNT; api++)
        for (device_index = 0; device_index < platforms.apis[api].devices.count; device_index++) {
            open_device(&device, platforms.apis[api].backend, device_index);
            print_message("%s:%zu, %s\n", API_NAMES[api], device_index, device.info.name.text);
            failures += device.info.has_double ? cmocka_run_group_tests(tests, NULL, NULL)
                                               : cmocka_run_group_tests(without_double, NULL, NULL);
            device_close(&device);
        }
    return failures;
}
