#include "model/fill.h"
#include "support/testing.h"

#include <float.h>

enum { COUNT = 20000 };
static Error error;

TEST(a_fill_made_in_pieces_is_the_fill_made_whole)
{
    static uint64_t whole[COUNT], piece[COUNT];
    for (unsigned kind = FILL_ZERO; kind <= FILL_RANDOM; kind++)
        for (Scalar scalar = SCALAR_UNKNOWN; scalar < SCALAR_COUNT; scalar++) {
            Fill fill = {.kind = kind, .low = 3, .high = 100, .seed = 7};
            size_t size = scalar_size(scalar), first = 4099;
            assert_ok(fill_make(&fill, scalar, 0, COUNT, whole, &error));
            assert_ok(fill_make(&fill, scalar, first, COUNT - first, piece, &error));
            assert_memory_equal((char *)whole + first * size, piece, (COUNT - first) * size);
        }
}

TEST(a_constant_reaches_the_last_value_and_no_further)
{
    static int64_t values[COUNT];
    Fill fill = {.kind = FILL_CONSTANT, .low = INT64_MIN + 1};
    assert_ok(fill_make(&fill, SCALAR_LONG, 0, COUNT - 1, values, &error));
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(values[i], i < COUNT - 1 ? INT64_MIN + 1 : 0);
}

TEST(a_ramp_is_the_index_and_wraps_in_a_small_type)
{
    float reals[2];
    uint8_t bytes[2];
    assert_ok(fill_make(&(Fill){.kind = FILL_RAMP}, SCALAR_FLOAT, 255, 2, reals, &error));
    assert_ok(fill_make(&(Fill){.kind = FILL_RAMP}, SCALAR_UCHAR, 255, 2, bytes, &error));
    assert_memory_equal(reals, ((float[]){255, 256}), sizeof reals);
    assert_memory_equal(bytes, ((uint8_t[]){255, 0}), sizeof bytes);
}

TEST(rounding_never_takes_a_random_float_to_its_upper_bound)
{
    static float values[COUNT];
    Fill fill = {.kind = FILL_RANDOM, .low = 1, .high = 1 + 2 * FLT_EPSILON};
    assert_ok(fill_make(&fill, SCALAR_FLOAT, 0, COUNT, values, &error));
    for (size_t i = 0; i < COUNT; i++)
        assert_true(values[i] == 1 || values[i] == 1 + FLT_EPSILON);
}

TEST(random_doubles_span_even_the_widest_range)
{
    static double values[COUNT];
    Fill fill = {.kind = FILL_RANDOM, .low = -DBL_MAX, .high = DBL_MAX};
    assert_ok(fill_make(&fill, SCALAR_DOUBLE, 0, COUNT, values, &error));
    size_t top_quarter = 0;
    for (size_t i = 0; i < COUNT; i++)
        top_quarter += values[i] > DBL_MAX / 2 && values[i] < DBL_MAX;
    assert_near(top_quarter, COUNT / 4.0, 300); /* five standard deviations */
}

TEST(random_integers_cover_their_bounds_evenly)
{
    static int16_t values[COUNT];
    size_t seen[4] = {0};
    Fill fill = {.kind = FILL_RANDOM, .low = -2, .high = 2, .seed = 1};
    assert_ok(fill_make(&fill, SCALAR_SHORT, 0, COUNT, values, &error));
    for (size_t i = 0; i < COUNT; i++) {
        require(values[i] >= -2 && values[i] < 2, "%d is out of bounds", values[i]);
        seen[values[i] + 2]++;
    }
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        assert_near(seen[i], COUNT / 4.0, 300);
}

TEST(the_full_range_of_integers_is_the_published_splitmix64_sequence)
{
    uint64_t values[2];
    Fill fill = {.kind = FILL_RANDOM, .low = 0, .high = 0x1p64L, .seed = 1234567};
    assert_ok(fill_make(&fill, SCALAR_ULONG, 0, 2, values, &error));
    assert_int_equal(values[0], 6457827717110365317U);
    assert_int_equal(values[1], 3203168211198807973U);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fill_made_in_pieces_is_the_fill_made_whole),
        cmocka_unit_test(a_constant_reaches_the_last_value_and_no_further),
        cmocka_unit_test(a_ramp_is_the_index_and_wraps_in_a_small_type),
        cmocka_unit_test(rounding_never_takes_a_random_float_to_its_upper_bound),
        cmocka_unit_test(random_doubles_span_even_the_widest_range),
        cmocka_unit_test(random_integers_cover_their_bounds_evenly),
        cmocka_unit_test(the_full_range_of_integers_is_the_published_splitmix64_sequence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
