#include "case/expression.h"
#include "support/testing.h"

enum { COUNT = 1000 }; /* several blocks, and a part of one */

static Error error;
static double values[COUNT];

static Status run(const char *text, Scalar scalar, size_t lanes, size_t first)
{
    Arena arena = {0};
    Formula formula = {.lanes = lanes, .origin = "it"};
    assert_ok(expression_compile((Scope){0}, text, &arena, &formula, &error));
    Status status = formula_run(&formula, scalar, first, COUNT, values, &error);
    arena_release(&arena);
    return status;
}

/* The compiler gives the expected values. */
#define assert_as_in_c(expression, scalar, type, lanes, first)                                     \
    do {                                                                                           \
        assert_ok(run(#expression, scalar, lanes, first));                                         \
        for (long at = 0; at < COUNT; at++) {                                                      \
            long i = ((first) + at) / (lanes), lane = ((first) + at) % (lanes);                    \
            type expected = (type)(expression);                                                    \
            assert_memory_equal((type *)values + at, &expected, sizeof expected);                  \
        }                                                                                          \
    } while (0)

#pragma GCC diagnostic ignored "-Wconversion" /* the expressions are written as in a case file */

TEST(each_value_is_what_c_gives)
{
    assert_as_in_c(i % 7 - lane, SCALAR_CHAR, int8_t, 3, 5);
    assert_as_in_c(i % 4096 * 4096 + i / 4096 + lane, SCALAR_ULONG, uint64_t, 1, 1L << 50);
    assert_as_in_c((i - 300) / 7 * (lane != 2) - (i << 3 >> 1), SCALAR_INT, int32_t, 7, 100);
    assert_as_in_c(sqrt(i + 0.5) / 3 - lane, SCALAR_FLOAT, float, 4, 2);
    assert_as_in_c(floor(i / 2.5 - 90) + (0.5 < lane), SCALAR_SHORT, int16_t, 2, 1);
    assert_as_in_c(sin(i) / (1.5 + lane), SCALAR_DOUBLE, double, 300, 299);
}

TEST(the_longest_formulas_are_worked_out)
{
    Text text = {0};
    text_printf(&text, "(i %% 2)^64");
    for (int i = 0; i < 440; i++)
        text_printf(&text, " + i");
    assert_ok(run(text.bytes, SCALAR_DOUBLE, 1, 0));
    for (size_t i = 0; i < COUNT; i++)
        assert_near(values[i], i % 2 + 440 * i, 0);
    text_release(&text);
}

TEST(the_earliest_value_that_fails_is_named_whichever_operation_comes_first)
{
    assert_fails(run("1 / (i - 310) + sqrt(300 - i)", SCALAR_FLOAT, 1, 0), STATUS_USAGE,
                 "it has no real value at i = 301");
    assert_fails(run("1 / (i - 301) + sqrt(300 - i)", SCALAR_FLOAT, 1, 0), STATUS_USAGE,
                 "it divides by zero at i = 301");
    assert_fails(run("i + 0 / (i - 130)", SCALAR_CHAR, 3, 2), STATUS_USAGE,
                 "it does not fit in the buffer's type at i = 128");
    assert_fails(run("i * 100", SCALAR_HALF, 1, 0), STATUS_USAGE, "type at i = 656");
    assert_fails(run("(i > 600) / 2.0", SCALAR_INT, 1, 0), STATUS_USAGE,
                 "it is not a whole number at i = 601");
    assert_fails(run("i << 55", SCALAR_ULONG, 1, 0), STATUS_USAGE, "overflows 64 bits at i = 512");
}

TEST(of_two_zeros_min_and_max_give_the_second)
{
    static const char *const TEXTS[] = {"min(-0.0, 0)", "min(0, -0.0)", "max(-0.0, 0)",
                                        "max(0, -0.0)"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        assert_ok(run(TEXTS[i], SCALAR_DOUBLE, 1, 0));
        assert_int_equal(signbit(values[0]) != 0, i % 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_value_is_what_c_gives),
        cmocka_unit_test(the_longest_formulas_are_worked_out),
        cmocka_unit_test(the_earliest_value_that_fails_is_named_whichever_operation_comes_first),
        cmocka_unit_test(of_two_zeros_min_and_max_give_the_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
