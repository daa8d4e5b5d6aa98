#include "model/type.h"
#include "support/testing.h"

/* The compiler gives the expected values. */
#define assert_as_cast(from, From, to, To, ...)                                                    \
    do {                                                                                           \
        const From values[] = {__VA_ARGS__};                                                       \
        To converted[COUNT_OF(values)];                                                            \
        scalars_convert(from, values, to, converted, COUNT_OF(values));                            \
        for (size_t i = 0; i < COUNT_OF(values); i++)                                              \
            assert_memory_equal(&converted[i], &(To){(To)values[i]}, sizeof(To));                  \
    } while (0)

TEST(reals_are_rounded_and_integers_wrap)
{
    assert_as_cast(SCALAR_DOUBLE, double, SCALAR_FLOAT, float, 0.1, -0.0, 1e-42, -INFINITY);
    assert_as_cast(SCALAR_FLOAT, float, SCALAR_DOUBLE, double, 0.1F, -1e-42F);
    assert_as_cast(SCALAR_CHAR, int8_t, SCALAR_ULONG, uint64_t, -128, -1, 127);
    assert_as_cast(SCALAR_UINT, uint32_t, SCALAR_LONG, int64_t, UINT32_MAX, 5);
    assert_as_cast(SCALAR_LONG, int64_t, SCALAR_USHORT, uint16_t, -2, 65539);
    assert_as_cast(SCALAR_DOUBLE, double, SCALAR_SHORT, int16_t, -7, 32767);
    /* By way of a double, this would be rounded twice, and down. */
    assert_as_cast(SCALAR_LONG, int64_t, SCALAR_FLOAT, float, (1L << 60) + (1L << 36) + 1, -3);
    uint16_t halves[2];
    scalars_convert(SCALAR_FLOAT, (float[]){-2, 65504}, SCALAR_HALF, halves, 2);
    assert_memory_equal(halves, ((uint16_t[]){0xc000, 0x7bff}), sizeof halves);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reals_are_rounded_and_integers_wrap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
