/* Tracing the text that a program compiled to the files that it came from. */
#include "source/user_files.h"
#include "support/case_folder.h"

static Arena arena;
static Error error;
static const char *here;

#define LINE_1 "__kernel void scale(__global float *a)"
#define LINE_2 "{ a[get_global_id(0)] *= 2; }"
#define KERNEL LINE_1 "\n" LINE_2 "\n"
#define HELPER "float twice(float x) { return x + x; }\n"

static void begin(void)
{
    static int count;
    const char *folder = arena_printf(&arena, "%s/%d", case_folder, count++);
    assert_ok(folder_create(folder, &error));
    here = path_real(folder, &arena);
}

static const char *put(const char *name, const char *text)
{
    const char *path = path_join(here, name, &arena);
    assert_ok(folder_create(path_folder(path, &arena), &error));
    assert_ok(file_write(path, text, strlen(text), &error));
    return path;
}

/* NAME:LINE@OFFSET for each line, or a dash. */
static const char *traced(const char *text, const char *given)
{
    LineOrigins origins = user_files_trace(text, &(Strings){&given, given != NULL}, here, &arena);
    Strings words = {0};
    for (const LineOrigin *at = origins.items; at < origins.items + origins.count; at++)
        if (at->path)
            strings_printf(&words, &arena, "%s:%zu@%zu", at->path + strlen(here) + 1, at->line,
                           at->offset);
        else
            strings_add(&words, &arena, "-");
    return strings_join(&words, " ", &arena);
}

TEST(files_are_found_behind_a_prefix_and_joined)
{
    begin();
    put("src/k.cl", KERNEL);
    put("src/deep/h.cl", "\n\n" HELPER "\n");
    assert_string_equal(traced("#define N 4\n" HELPER KERNEL, NULL),
                        "- src/deep/h.cl:3@2 src/k.cl:1@0 src/k.cl:2@39");
}

TEST(line_ends_and_a_byte_order_mark_do_not_matter)
{
    begin();
    put("k.cl", "\xef\xbb\xbf" LINE_1 "\r\n" LINE_2 "\r\n");
    assert_string_equal(traced(KERNEL, NULL), "k.cl:1@3 k.cl:2@43");
    assert_string_equal(traced(LINE_1 "\r\n" LINE_2, NULL), "k.cl:1@3 k.cl:2@43");
}

TEST(strings_that_need_no_escapes_are_found_in_host_code)
{
    begin();
    put("main.cpp", "int n;\nauto s = R\"cl(" KERNEL ")cl\";\n");
    put("main.py", "s = \"\"\"\n" HELPER "\"\"\"\n");
    assert_string_equal(traced(KERNEL HELPER, NULL), "main.cpp:2@21 main.cpp:3@60 main.py:2@8");
}

TEST(a_file_that_only_shares_lines_is_not_the_origin)
{
    begin();
    put("other.cl", KERNEL "/* more */\n");
    assert_string_equal(traced(KERNEL, NULL), "- -");
}

TEST(of_equal_files_the_given_or_the_nearest_wins_and_a_tie_gives_none)
{
    begin();
    put("a/k.cl", KERNEL);
    const char *second = put("b/k.cl", KERNEL);
    assert_string_equal(traced(KERNEL, NULL), "- -");
    assert_string_equal(traced(KERNEL, second), "b/k.cl:1@0 b/k.cl:2@39");
    put("k.cl", KERNEL);
    assert_string_equal(traced(KERNEL, NULL), "k.cl:1@0 k.cl:2@39");
}

TEST(a_short_string_and_a_line_that_spans_two_are_no_origin)
{
    begin();
    put("short.c", "char *s = \"" LINE_1 "\\n\";\n");
    assert_string_equal(traced(KERNEL, NULL), "- -");
    put("main.c", "char *s = \"" LINE_1 "\\n\"\n\"{ a[get_global_id(0)]\"\n\" *= 2; }\\n\"\n"
                  "\"float twice(float x) { return x + x; }\\n\";\n");
    assert_string_equal(traced(KERNEL HELPER, NULL), "main.c:1@11 - main.c:4@91");
}

TEST(a_given_file_may_have_placeholders_but_no_other_difference)
{
    const char *text = KERNEL "int n = 4;\n" HELPER;
    begin();
    const char *path = put("k.cl", KERNEL "int n = COUNT;\n" HELPER);
    assert_string_equal(traced(text, NULL), "- - - -");
    assert_string_equal(traced(text, path), "k.cl:1@0 k.cl:2@39 - k.cl:4@84");
    put("k.cl", KERNEL "int n = 5;\n" HELPER);
    assert_string_equal(traced(text, path), "- - - -");
    put("k.cl", "#define COUNT 4\n" KERNEL "int n = COUNT;\n" HELPER);
    assert_string_equal(traced(text, path), "- - - -");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_string_and_a_line_that_spans_two_are_no_origin),
        cmocka_unit_test(a_given_file_may_have_placeholders_but_no_other_difference),
        cmocka_unit_test(files_are_found_behind_a_prefix_and_joined),
        cmocka_unit_test(line_ends_and_a_byte_order_mark_do_not_matter),
        cmocka_unit_test(strings_that_need_no_escapes_are_found_in_host_code),
        cmocka_unit_test(a_file_that_only_shares_lines_is_not_the_origin),
        cmocka_unit_test(of_equal_files_the_given_or_the_nearest_wins_and_a_tie_gives_none),
    };
    int failed = cmocka_run_group_tests(tests, case_folder_make, case_folder_remove);
    arena_release(&arena);
    return failed;
}
