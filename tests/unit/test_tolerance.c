#include "model/tolerance.h"
#include "support/testing.h"

#include <string.h>

static const Tolerance ROUNDING = {.rtol_from = RTOL_ROUNDING};

typedef struct {
    char tag;
    float mass;
    int id;
} Particle;

static const Field FIELDS[] = {
    {"tag", {SCALAR_CHAR, .lanes = 1}, (const size_t[]){offsetof(Particle, tag)}},
    {"mass", {SCALAR_FLOAT, .lanes = 1}, (const size_t[]){offsetof(Particle, mass)}},
    {"id", {SCALAR_INT, .lanes = 1}, (const size_t[]){offsetof(Particle, id)}}};
static const Type PARTICLE = {
    .kind = TYPE_STRUCT, .size = sizeof(Particle), .fields = FIELDS, .field_count = 3};

static bool elements_agree(Type actual_type, const void *actual, Type reference_type,
                           const void *reference, size_t count, Tolerance tolerance)
{
    size_t differing = 0;
    for (size_t i = 0; i < type_field_count(actual_type); i++) {
        Column a = column_of(actual_type, i, actual), b = column_of(reference_type, i, reference);
        differing += columns_compare(a, b, count * a.lanes, tolerance, NULL, NULL).count;
    }
    return differing == 0;
}

TEST(a_struct_is_compared_by_field_and_its_padding_is_not)
{
    Particle a[2], b[2];
    memset(a, 0, sizeof a);
    memset(b, 0xff, sizeof b);
    for (size_t i = 0; i < 2; i++) {
        a[i].tag = b[i].tag = 1;
        a[i].id = b[i].id = 1000000000;
        a[i].mass = 1;
        b[i].mass = 1.00001F;
    }
    assert_true(elements_agree(PARTICLE, a, PARTICLE, b, 2, ROUNDING));
    assert_false(elements_agree(PARTICLE, a, PARTICLE, b, 2, (Tolerance){0}));
    b[1].id++;
    assert_false(elements_agree(PARTICLE, a, PARTICLE, b, 2, ROUNDING));
}

TEST(three_lanes_are_compared_across_two_layouts_and_precisions)
{
    const double packed[] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6};
    float padded[] = {0.1F, 0.2F, 0.3F, NAN, 0.4F, 0.5F, 0.6F, 7};
    Type wide = type_of(SCALAR_DOUBLE, 3), narrow = {SCALAR_FLOAT, 3, .size = 16};
    assert_true(elements_agree(narrow, padded, wide, packed, 2, (Tolerance){0}));
    padded[5] = 1;
    Differences found = columns_compare(column_of(narrow, 0, padded), column_of(wide, 0, packed), 6,
                                        ROUNDING, NULL, NULL);
    assert_int_equal(found.count, 1);
    assert_int_equal(found.first, 4);
    assert_near(found.largest_relative, 1, 1e-12);
}

TEST(an_unknown_type_never_passes_as_rounding)
{
    const float a = 1, b = 1.0000001F;
    Type unknown = {.size = sizeof a};
    Tolerance loose = {1, 1e3, .applies_to_integers = true};
    assert_false(elements_agree(unknown, &a, unknown, &b, 1, loose));
    assert_true(elements_agree(unknown, &a, unknown, &a, 1, loose));
}

static bool is_odd(size_t index, void *context)
{
    (void)context;
    return index % 2;
}

TEST(an_exempt_value_does_not_count)
{
    const int a[] = {0, 1, 2, 3}, b[] = {0, 0, 0, 0};
    Type type = type_of(SCALAR_INT, 1);
    Differences found =
        columns_compare(column_of(type, 0, a), column_of(type, 0, b), 4, ROUNDING, is_odd, NULL);
    assert_int_equal(found.count, 1);
    assert_int_equal(found.worst, 2);
}

TEST(a_flushed_subnormal_agrees_only_where_that_is_allowed)
{
    const float subnormal = 1e-40F, zero = 0;
    Type type = type_of(SCALAR_FLOAT, 1);
    assert_false(elements_agree(type, &zero, type, &subnormal, 1, ROUNDING));
    assert_true(elements_agree(type, &zero, type, &subnormal, 1, (Tolerance){.allow_flush = true}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_struct_is_compared_by_field_and_its_padding_is_not),
        cmocka_unit_test(three_lanes_are_compared_across_two_layouts_and_precisions),
        cmocka_unit_test(an_unknown_type_never_passes_as_rounding),
        cmocka_unit_test(an_exempt_value_does_not_count),
        cmocka_unit_test(a_flushed_subnormal_agrees_only_where_that_is_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
