#include "support/testing.h"
#include "verify/compare.h"

static Error error;

static Status compare(Scalar scalar, size_t count, const void *actual, const void *reference,
                      Tolerance tolerance)
{
    BufferSpec buffer = {.name = "y", .type = {scalar, 1}, .count = count};
    Fields own = {0}, other = {0};
    fields_add(&own, &buffer, data_on_host(actual, buffer_bytes(&buffer)));
    fields_add(&other, &buffer, data_on_host(reference, buffer_bytes(&buffer)));
    Status status = compare_fields(&own, "opencl:0", &other, "expected", tolerance, &error);
    fields_release(&own);
    fields_release(&other);
    return status;
}

static Status compare_two(double actual, double reference, Tolerance tolerance)
{
    return compare(SCALAR_DOUBLE, 1, &actual, &reference, tolerance);
}

TEST(a_difference_is_reported_with_its_count_first_and_worst)
{
    static float actual[5000], reference[5000];
    actual[1023] = 0.5F;
    actual[1024] = -7;
    actual[4999] = 1;
    assert_int_equal(compare(SCALAR_FLOAT, 5000, actual, reference, (Tolerance){0}), STATUS_CHECK);
    assert_string_equal(
        error.message, "3 of 5000 values of y differ; the first is y[1023], 0.5 (opencl:0) against "
                       "0 (expected); the worst is y[1024], -7 (opencl:0) against 0 (expected)");
}

TEST(the_tolerance_scales_with_the_reference)
{
    Tolerance tolerance = {.rtol = 0.5, .atol = 1};
    assert_ok(compare_two(7, 4, tolerance));
    assert_fails(compare_two(7.001, 4, tolerance), STATUS_CHECK, "rtol 0.5 and atol 1");
    assert_ok(compare_two(-0.0, 0.0, (Tolerance){0}));
}

TEST(no_tolerance_makes_a_number_of_nan_or_infinity)
{
    Tolerance loose = {.rtol = 1e30, .atol = 1e30, .allow_nonfinite = true};
    assert_fails(compare_two(NAN, 1, loose), STATUS_CHECK, "nan");
    assert_fails(compare_two(1, NAN, loose), STATUS_CHECK, "nan");
    assert_fails(compare_two(1, INFINITY, loose), STATUS_CHECK, "inf");
    assert_fails(compare_two(-INFINITY, INFINITY, loose), STATUS_CHECK, "-inf");
    assert_ok(compare_two(NAN, -NAN, loose));
}

TEST(integers_are_exact_beyond_a_doubles_digits)
{
    uint64_t actual = UINT64_MAX, reference = UINT64_MAX - 1;
    assert_fails(compare(SCALAR_ULONG, 1, &actual, &reference, (Tolerance){.rtol = 0.1}),
                 STATUS_CHECK, "18446744073709551615 (opencl:0) against 18446744073709551614");
    assert_ok(compare(SCALAR_ULONG, 1, &actual, &reference,
                      (Tolerance){.atol = 1, .applies_to_integers = true}));
}

static Status finite_in(const BufferSpec *buffer, const void *values, Error *failure)
{
    return check_finite(&(BufferField){buffer, 0, buffer->name,
                                       data_on_host(values, buffer_bytes(buffer)),
                                       .values = column_of(buffer->type, 0, values)},
                        failure);
}

TEST(values_that_are_not_finite_are_counted_in_every_lane)
{
    float values[8] = {[6] = INFINITY, [7] = NAN};
    BufferSpec buffer = {.name = "v", .type = type_of(SCALAR_FLOAT, 4), .count = 2};
    assert_fails(finite_in(&buffer, values, &error), STATUS_CHECK, "2 of 8");
    assert_contains(error.message, "v[1].s2, inf");
    buffer.type.scalar = SCALAR_INT;
    assert_ok(finite_in(&buffer, values, &error));
    static float many[2500];
    buffer = (BufferSpec){.name = "v", .type = type_of(SCALAR_FLOAT, 1), .count = COUNT_OF(many)};
    for (size_t i = 0; i < COUNT_OF(many); i += 31) {
        many[i] = i % 2 ? NAN : -INFINITY;
        assert_fails(finite_in(&buffer, many, &error), STATUS_CHECK,
                     label_printf("v[%zu]", i).text);
        many[i] = 3e38F;
    }
    assert_ok(finite_in(&buffer, many, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_difference_is_reported_with_its_count_first_and_worst),
        cmocka_unit_test(the_tolerance_scales_with_the_reference),
        cmocka_unit_test(no_tolerance_makes_a_number_of_nan_or_infinity),
        cmocka_unit_test(integers_are_exact_beyond_a_doubles_digits),
        cmocka_unit_test(values_that_are_not_finite_are_counted_in_every_lane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
