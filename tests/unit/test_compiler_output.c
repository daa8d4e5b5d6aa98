#include "source/warnings.h"
#include "support/testing.h"

static bool every_warning(const Warning *warning, void *context)
{
    (void)warning, (void)context;
    return true;
}

static Strings notes_of(const char *log, Arena *arena)
{
    Strings texts = {0};
    Notes notes = {0};
    warnings_note(log, "cc", every_warning, NULL, &notes, arena);
    for (size_t i = 0; i < notes.count; i++)
        strings_add(&texts, arena, notes.items[i].text);
    return texts;
}

TEST(each_compilers_warning_is_read_once_and_quoted_source_is_not)
{
    Arena arena = {0};
    Strings notes = notes_of("/a (2)/k.cu(4): warning #549-D: unset\n"
                             "  puts(\"x.c:1: warning: quoted\");\n"
                             "/a/k.cl:5:9: warning: second\n"
                             "/a/k.cl:5:9: note: no warning: this\n"
                             "(): Warning: of no line\n"
                             "warning: k.cl:6:1 <Spelling=h.h:1:2>: third\n"
                             "/a/k.cl:5:9: warning: second",
                             &arena);
    assert_string_equal(strings_join(&notes, "|", &arena),
                        "Warning from cc, at k.cu:4: unset.|Warning from cc, at k.cl:5: second.|"
                        "Warning from cc, at k.cl:6: third.");
    arena_release(&arena);
}

TEST(many_warnings_are_counted)
{
    Arena arena = {0};
    Strings lines = {0};
    for (int line = 1; line <= 10; line++)
        strings_printf(&lines, &arena, "k.cl:%d:1: warning: w", line);
    Strings notes = notes_of(strings_join(&lines, "\n", &arena), &arena);
    assert_int_equal(notes.count, 5);
    assert_string_equal(notes.items[4],
                        "The compiler has 6 more warnings; flags = -Werror lists them.");
    arena_release(&arena);
}

TEST(nvidias_log_gets_the_users_name_and_lines)
{
    Arena arena = {0};
    assert_string_equal(log_renumbered("<kernel>:2:1: ours\n<kernel>:12:7: error: e\n<kernel>",
                                       "<kernel>", "k.cl", 2, &arena),
                        "<kernel>:2:1: ours\nk.cl:10:7: error: e\n<kernel>");
    arena_release(&arena);
}

TEST(a_failed_log_starts_at_its_first_error)
{
    assert_string_equal(log_from_first_error("k.cu(1): warning #1-D: an error type\n  int error;\n"
                                             "k.cu(2): error: e\n"),
                        "k.cu(2): error: e\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_compilers_warning_is_read_once_and_quoted_source_is_not),
        cmocka_unit_test(many_warnings_are_counted),
        cmocka_unit_test(nvidias_log_gets_the_users_name_and_lines),
        cmocka_unit_test(a_failed_log_starts_at_its_first_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
