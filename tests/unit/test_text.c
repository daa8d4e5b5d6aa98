#include "base/terminal.h"
#include "support/testing.h"

#include <string.h>

TEST(width_is_that_of_a_terminal)
{
    assert_int_equal(terminal_width("5 \u00b5s"), 4);
    assert_int_equal(terminal_width("\u65e5\u672c"), 4); /* each is wide */
    assert_int_equal(terminal_width("e\u0301"), 1);      /* the accent combines */
    assert_int_equal(terminal_width("\xff\xe2\x82"), 3); /* each shows as a question mark */
}

TEST(a_label_that_is_cut_short_says_so)
{
    Label label = label_printf("%300s", "");
    assert_string_equal(label.text + strspn(label.text, " "), "...");
}

TEST(a_formatted_string_of_any_length_is_kept_whole)
{
    for (int width = 1; width < 600; width++) {
        Text text = {0};
        text_printf(&text, "%*s", width, "!");
        assert_int_equal(text.length, width);
        assert_int_equal(strlen(text.bytes), width);
        assert_int_equal(text.bytes[width - 1], '!');
        text_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(width_is_that_of_a_terminal),
        cmocka_unit_test(a_label_that_is_cut_short_says_so),
        cmocka_unit_test(a_formatted_string_of_any_length_is_kept_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
