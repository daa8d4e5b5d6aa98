#include "support/testing.h"
#include "units/units.h"

TEST(float_milliseconds_become_nanoseconds)
{
    double ns;
    assert_true(reading_to_ns(reading_from_ms(0.094912F), &ns));
    assert_near(ns, 94912, 0.01);
}

TEST(stamps_near_two_to_the_sixty_lose_nothing)
{
    double ns;
    assert_true(reading_to_ns(reading_from_stamps((1ULL << 60) + 1, (1ULL << 60) + 34), &ns));
    assert_near(ns, 33, 0);
}

TEST(a_reading_that_runs_backwards_is_refused)
{
    double ns;
    assert_false(reading_to_ns(reading_from_stamps(10, 9), &ns));
    assert_false(reading_to_ns(reading_from_ms(-0.001F), &ns));
    assert_false(reading_to_ns(reading_from_ms(NAN), &ns));
}

TEST(no_digit_is_shown_beyond_the_doubt)
{
    assert_string_equal(format_supported(101.41372, 0.04).text, "101.41");
    assert_string_equal(format_supported(101.41372, 0.012).text, "101.414");
    assert_string_equal(format_supported(12345.6, 700).text, "12300");
    assert_string_equal(format_supported(-0.001, 0.5).text, "0.0");
    assert_string_equal(format_supported(253761.2, 0).text, "250000");
    assert_string_equal(format_doubt(0.0412).text, "0.05");
    assert_string_equal(format_doubt(0.012).text, "0.012");
}

TEST(prose_takes_the_unit_that_suits)
{
    assert_string_equal(format_time(1350).text, "1.35 us");
    assert_string_equal(format_time(999700).text, "1.00 ms");
    assert_string_equal(format_time(9996).text, "10.0 us");
    assert_string_equal(format_bytes(32 << 20).text, "32 MiB");
    assert_string_equal(format_bytes(2048000).text, "1.95 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float_milliseconds_become_nanoseconds),
        cmocka_unit_test(stamps_near_two_to_the_sixty_lose_nothing),
        cmocka_unit_test(a_reading_that_runs_backwards_is_refused),
        cmocka_unit_test(no_digit_is_shown_beyond_the_doubt),
        cmocka_unit_test(prose_takes_the_unit_that_suits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
