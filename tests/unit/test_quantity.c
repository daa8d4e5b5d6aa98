#include "support/testing.h"
#include "units/quantity.h"

static Error error;

TEST(a_time_is_good_to_half_of_its_last_digit)
{
    static const struct {
        const char *text;
        double ns, rounding_ns;
    } TIMES[] = {
        {"0.094912 ms", 94912, 0.5},      {"0.00010s", 100000, 5000},
        {"133 usec", 133000, 500},        {"24.16 \u00b5s", 24160, 5},
        {"24.16\u00a0\u03bcs", 24160, 5}, {"1e-4 seconds", 100000, 50000},
        {"1.50E+3 NS", 1500, 5},          {" .5 msecond ", 500000, 50000},
        {"2 min", 12e10, 3e10},           {"0,094912 ms", 94912, 0.5},
        {"0,125 us", 125, 0.5},           {"1,234,567 ns", 1234567, 0.5},
        {"1,234.5 ns", 1234.5, 0.05},     {"1.234,5 ns", 1234.5, 0.05},
        {"198 100 cycles", 99050, 0.25},
    };
    for (size_t i = 0; i < COUNT_OF(TIMES); i++) {
        PastedTime time;
        assert_ok(parse_time(TIMES[i].text, 2e9, &time, &error));
        assert_near(time.ns, TIMES[i].ns, 0);
        assert_near(time.rounding_ns, TIMES[i].rounding_ns, 0);
    }
}

TEST(a_doubtful_time_is_refused_with_its_cause)
{
    static const char *const TEXTS[][2] = {{"12", "no unit"},
                                           {"1,234 ms", "ambiguous"},
                                           {"-1 ms", "negative"},
                                           {"5 cycles", "--clock"},
                                           {"3 parsecs", "unknown unit"},
                                           {"1.2.3 ms", "separators"},
                                           {"12 34 ms", "separators"},
                                           {"nan s", "number"},
                                           {"1e999 s", "out of range"},
                                           {"1e-999 s", "out of range"},
                                           {"", "number"}};
    PastedTime time;
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        assert_fails(parse_time(TEXTS[i][0], 0, &time, &error), STATUS_USAGE, TEXTS[i][1]);
}

TEST(an_options_bare_time_is_in_seconds)
{
    double ns;
    assert_ok(parse_seconds("2.5", &ns, &error));
    assert_near(ns, 2.5e9, 0);
    assert_ok(parse_seconds("100us", &ns, &error));
    assert_near(ns, 1e5, 0);
    assert_fails(parse_seconds("0", &ns, &error), STATUS_USAGE, "above zero");
}

TEST(a_rate_needs_its_unit)
{
    double hz;
    assert_ok(parse_frequency("1980 MHz", &hz, &error));
    assert_near(hz, 1.98e9, 0);
    assert_fails(parse_frequency("1.98", &hz, &error), STATUS_USAGE, "no unit");
    assert_fails(parse_frequency("0GHz", &hz, &error), STATUS_USAGE, "above zero");
}

TEST(sizes_tell_binary_units_from_decimal)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } SIZES[] = {{"4096", 4096},
                 {"32MiB", 33554432},
                 {"1.5 GB", 1500000000},
                 {"0.5k", 512},
                 {"2^20", 1048576}};
    uint64_t bytes;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        assert_ok(parse_bytes(SIZES[i].text, &bytes, &error));
        assert_int_equal(bytes, SIZES[i].bytes);
    }
    assert_fails(parse_bytes("0.1 KiB", &bytes, &error), STATUS_USAGE, "whole");
    assert_fails(parse_bytes("16777216 TiB", &bytes, &error), STATUS_USAGE, "too large");
    assert_fails(parse_bytes("0MiB", &bytes, &error), STATUS_USAGE, "above zero");
}

TEST(counts_are_exact_to_sixty_four_bits)
{
    uint64_t count;
    assert_ok(parse_count("18446744073709551615", 0, UINT64_MAX, &count, &error));
    assert_int_equal(count, UINT64_MAX);
    assert_ok(parse_count("2.5e6", 0, UINT64_MAX, &count, &error));
    assert_int_equal(count, 2500000);
    assert_fails(parse_count("2^64", 0, UINT64_MAX, &count, &error), STATUS_USAGE, "too large");
    assert_fails(parse_count("11", 1, 10, &count, &error), STATUS_USAGE, "limit is 10");
    assert_fails(parse_count("0", 1, 10, &count, &error), STATUS_USAGE, "at least 1");
    assert_fails(parse_count("1.000", 1, 9999, &count, &error), STATUS_USAGE, "whole");
    assert_fails(parse_count("5x", 1, 10, &count, &error), STATUS_USAGE, "whole");
}

TEST(a_percentage_needs_its_sign)
{
    double fraction;
    assert_ok(parse_percent("5%", &fraction, &error));
    assert_near(fraction, 0.05, 0);
    assert_fails(parse_percent("0.5", &fraction, &error), STATUS_USAGE, "5%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_good_to_half_of_its_last_digit),
        cmocka_unit_test(a_doubtful_time_is_refused_with_its_cause),
        cmocka_unit_test(an_options_bare_time_is_in_seconds),
        cmocka_unit_test(a_rate_needs_its_unit),
        cmocka_unit_test(sizes_tell_binary_units_from_decimal),
        cmocka_unit_test(counts_are_exact_to_sixty_four_bits),
        cmocka_unit_test(a_percentage_needs_its_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
