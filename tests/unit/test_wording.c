#include "base/random.h"
#include "report/document.h"
#include "report/wording.h"
#include "support/testing.h"

TEST(a_cell_has_the_longer_arm_and_no_digit_beyond_it)
{
    assert_string_equal(estimate_cell((Estimate){101413.7, 101400, 101455}, UNIT_US).text,
                        "101.41 \u00b1 0.05");
    assert_string_equal(estimate_cell((Estimate){3850, 3810, 3860}, UNIT_S).text,
                        "0.00000385 \u00b1 0.00000004");
    assert_string_equal(estimate_cell(estimate_exact(253761200), UNIT_MS).text, "250");
}

TEST(a_lopsided_interval_does_not_round_its_median_away)
{
    assert_string_equal(format_estimate((Estimate){12.3, 9.04, 401}).text, "12 (9.0 to 410)");
}

TEST(a_printed_ratio_encloses_the_true_interval)
{
    assert_string_equal(format_ratio((Estimate){1.0212, 1.0179, 1.0241}).text,
                        "1.021 (1.017 to 1.025)");
    for (uint64_t i = 0; i < 2000; i++) {
        double median = pow(10, 6 * random_unit(1, i) - 3), arm = pow(10, -4 * random_unit(2, i));
        Estimate ratio = {median, median / (1 + arm), median * (1 + 3 * arm * random_unit(3, i))};
        Label label = format_ratio(ratio);
        double low = strtod(strchr(label.text, '(') + 1, NULL);
        double high = strtod(strstr(label.text, "to ") + 3, NULL);
        require(low > 0 && low <= ratio.low * (1 + 1e-6) && high >= ratio.high * (1 - 1e-6),
                "%s for %.9g to %.9g", label.text, ratio.low, ratio.high);
    }
}

TEST(parameters_are_never_rounded)
{
    Arena arena = {0};
    assert_string_equal(param_value("spin", &(Param){"duration", NULL, 100250}, &arena),
                        "100.25 us");
    assert_string_equal(param_value("copy", &(Param){"bytes", NULL, 33554432}, &arena), "32 MiB");
    assert_string_equal(param_value("copy", &(Param){"bytes", NULL, 33554433}, &arena),
                        "33554433 B");
    assert_string_equal(param_value("mine", &(Param){"bytes", NULL, 2048}, &arena), "2048");
    arena_release(&arena);
}

TEST(numbers_line_up_on_their_points)
{
    Arena arena = {0};
    Document *document = document_new("", FORMAT_TERMINAL, &arena);
    TextTable *table = document_table(document);
    const char *const CELLS[][2] = {
        {"us", "side"}, {"a", "1200"}, {"bcd", "3.25 \u00b1 1"}, {"e", "-"}};
    for (size_t i = 0; i < COUNT_OF(CELLS); i++)
        table_row(table, CELLS[i][0], CELLS[i][1], NULL);
    Text out = {0};
    render_terminal(document, false, &out);
    assert_string_equal(text_finish(&out, &arena), "us           side\n"
                                                   "a     1200\n"
                                                   "bcd      3.25 \u00b1 1\n"
                                                   "e               -\n");
    arena_release(&arena);
}

TEST(a_long_name_loses_its_middle_and_no_half_character)
{
    Arena arena = {0};
    assert_string_equal(shortened("abcdefghijkl", 9, &arena), "abc...jkl");
    assert_string_equal(
        shortened("\u00b5\u00b5\u00b5\u00b5\u00b5\u00b5\u00b5\u00b5\u00b5\u00b5", 9, &arena),
        "\u00b5...\u00b5");
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_has_the_longer_arm_and_no_digit_beyond_it),
        cmocka_unit_test(a_lopsided_interval_does_not_round_its_median_away),
        cmocka_unit_test(a_printed_ratio_encloses_the_true_interval),
        cmocka_unit_test(parameters_are_never_rounded),
        cmocka_unit_test(numbers_line_up_on_their_points),
        cmocka_unit_test(a_long_name_loses_its_middle_and_no_half_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
