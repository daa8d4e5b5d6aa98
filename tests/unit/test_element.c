#include "model/type.h"
#include "support/testing.h"

static Error error;

TEST(c_cuda_and_opencl_spellings_name_the_same_types)
{
    static const struct {
        const char *spelling, *name;
        size_t size;
    } TYPES[] = {
        {"unsigned  int", "uint", 4}, {"uint8_t", "uchar", 1},  {"long long", "long", 8},
        {"ulonglong2", "ulong2", 16}, {"float4", "float4", 16}, {"int16", "int16", 64},
        {"int16_t", "short", 2},      {"bytes", "bytes", 1},    {"__nv_bfloat162", "bfloat162", 4}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        Type type;
        assert_ok(type_parse(TYPES[i].spelling, &type, &error));
        assert_string_equal(type_name(type).text, TYPES[i].name);
        assert_int_equal(type_size(type), TYPES[i].size);
    }
}

TEST(a_misspelled_type_gets_the_near_name)
{
    Type type;
    assert_fails(type_parse("flaot", &type, &error), STATUS_USAGE, "did you mean 'float'");
}

TEST(a_vector_may_have_three_lanes_but_not_five)
{
    Type type;
    assert_ok(type_parse("float3", &type, &error));
    assert_int_equal(type.lanes, 3);
    assert_int_equal(type_parse("float5", &type, &error), STATUS_USAGE);
}

TEST(numbers_print_with_just_enough_digits)
{
    assert_string_equal(scalar_format(SCALAR_FLOAT, 0.1F).text, "0.1");
    assert_string_equal(scalar_format(SCALAR_FLOAT, nextafterf(1, 2)).text, "1.0000001");
    assert_string_equal(scalar_format(SCALAR_DOUBLE, 0.1 + 0.2).text, "0.30000000000000004");
    assert_string_equal(scalar_format(SCALAR_ULONG, UINT64_MAX).text, "18446744073709551615");
}

TEST(a_bfloat16_is_the_upper_half_of_a_float_rounded_to_even)
{
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        union {
            uint32_t bits;
            float value;
        } exact = {bits << 16}, tie = {bits << 16 | 0x8000};
        uint16_t stored = (uint16_t)bits;
        long double value = scalar_read(SCALAR_BFLOAT16, &stored, 0);
        assert_true(value == exact.value || (isnan(value) && isnan(exact.value)));
        scalar_write(SCALAR_BFLOAT16, &stored, 0, tie.value);
        if (isfinite(exact.value))
            assert_int_equal(stored, bits + bits % 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_cuda_and_opencl_spellings_name_the_same_types),
        cmocka_unit_test(a_misspelled_type_gets_the_near_name),
        cmocka_unit_test(a_vector_may_have_three_lanes_but_not_five),
        cmocka_unit_test(a_bfloat16_is_the_upper_half_of_a_float_rounded_to_even),
        cmocka_unit_test(numbers_print_with_just_enough_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
