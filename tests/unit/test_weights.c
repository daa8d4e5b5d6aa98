/* What the cases of a kernel's launches stand for of its gap in the programs. */
#include "port/kernel_gap.h"
#include "support/testing.h"

typedef struct {
    double time_share, ratio, named; /* the last is of the case's own gap. No ratio is no case */
} Set;

static KernelExplanation explanations[2];

static Estimate about(double ratio)
{
    return (Estimate){ratio, ratio - 0.01, ratio + 0.01};
}

static double named_of(double ratio, const Set *sets, size_t count)
{
    static Estimate ns[2];
    static Cause causes[2];
    ProgramKernel row = {.ratio = about(ratio), .explanation = explanations};
    KernelGap gaps[2];
    for (size_t i = 0; i < count; i++) {
        ns[i] = estimate_exact(sets[i].named * 1000 * (sets[i].ratio - 1));
        causes[i] = (Cause){"a cause", STANDING_NAMED, .ns = &ns[i]};
        explanations[i] = (KernelExplanation){.launch = sets[i].ratio > 0,
                                              .ratio = about(sets[i].ratio),
                                              .ns = {1000, 1000 * sets[i].ratio},
                                              .causes = {&causes[i], sets[i].ratio > 0}};
        gaps[i] = (KernelGap){&row, &explanations[i], .time_share = sets[i].time_share};
    }
    kernel_gaps_weigh((KernelGaps){gaps, count});
    return explanations->named;
}

TEST(a_launch_with_the_kernels_ratio_or_a_larger_one_stands_for_the_whole_gap)
{
    assert_float_equal(named_of(1.1, &(Set){1, 1.085, 0.9}, 1), 0.9, 1e-6);
    assert_true(explanations->weight == 1);
    assert_float_equal(named_of(0.9, &(Set){1, 0.8, 0.9}, 1), 0.9, 1e-6);
}

TEST(a_launch_with_less_of_a_gap_stands_for_only_that_much)
{
    assert_float_equal(named_of(2, &(Set){1, 1.75, 1}, 1), 0.75, 1e-6);
    assert_float_equal(named_of(0.6, &(Set){1, 0.9, 1}, 1), 0.25, 1e-6);
    assert_float_equal(named_of(2, &(Set){1, 0.5, 1}, 1), 0, 1e-6);
}

TEST(sets_count_by_their_time_and_their_gap)
{
    assert_float_equal(named_of(3, (Set[]){{0.5, 2, 1}, {0.5, 4, 0}}, 2), 0.25, 1e-6);
    assert_float_equal(explanations[1].weight, 0.75, 1e-6);
    assert_float_equal(named_of(2.5, (Set[]){{0.75, 2, 1}, {0.25, 4, 0.5}}, 2), 0.75, 1e-6);
}

TEST(a_set_that_was_not_timed_leaves_its_part_unnamed)
{
    assert_float_equal(named_of(2, (Set[]){{0.6, 2, 1}, {0.4, 0, 0}}, 2), 0.6, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_with_the_kernels_ratio_or_a_larger_one_stands_for_the_whole_gap),
        cmocka_unit_test(a_launch_with_less_of_a_gap_stands_for_only_that_much),
        cmocka_unit_test(sets_count_by_their_time_and_their_gap),
        cmocka_unit_test(a_set_that_was_not_timed_leaves_its_part_unnamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
