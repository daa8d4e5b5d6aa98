#include "base/random.h"
#include "result/result.h"
#include "support/testing.h"
#include "timing/paired.h"
#include "timing/stopping.h"
#include "timing/verdict.h"

TEST(the_interval_of_a_median_takes_the_binomial_ranks)
{
    /* With 16 values, P(3 or fewer below the median) is 1.06%, and P(4 or fewer) 3.84%. */
    double values[16];
    for (size_t i = 0; i < 16; i++)
        values[i] = (double)(i * 7 % 16 + 1);
    Estimate estimate = estimate_median(values, 16);
    assert_near(estimate.median, 8.5, 0);
    assert_near(estimate.low, 4, 0);
    assert_near(estimate.high, 13, 0);
}

TEST(a_few_values_take_students_interval)
{
    Estimate estimate = estimate_median((double[]){9, 10, 11}, 3);
    assert_near(estimate.high, 10 + 4.30265273 / sqrt(3), 1e-6);
}

TEST(slow_drift_keeps_a_long_series_interval_wide)
{
    double steady[1200], drifting[1200];
    for (size_t i = 0; i < 1200; i++) {
        steady[i] = random_unit(1, i);
        drifting[i] = (double)i / 1200;
    }
    assert_true(estimate_doubt(estimate_median(steady, 1200)) < 0.08);
    assert_true(estimate_doubt(estimate_median(drifting, 1200)) > 0.25);
}

TEST(independent_doubts_add_in_quadrature)
{
    Estimate difference = estimate_difference((Estimate){100, 97, 103}, (Estimate){40, 36, 44});
    assert_near(difference.low, 55, 1e-9);
    assert_near(difference.high, 65, 1e-9);
}

TEST(a_negative_slope_does_not_spoil_the_ratio)
{
    double first[20], second[20];
    for (size_t i = 0; i < 20; i++) {
        first[i] = i == 3 ? -5000 : 1000;
        second[i] = 2000;
    }
    Estimate ratio = paired_ratio(first, second, 20, (double[]){0, 0}, 1, true);
    assert_near(ratio.low, 2, 1e-9);
    assert_near(ratio.high, 2, 1e-9);
}

TEST(a_ratio_of_two_wild_samples_can_be_saved_and_is_inconclusive)
{
    Estimate ratio =
        paired_ratio((double[]){1600, 1800}, (double[]){17500, 1000}, 2, (double[]){0, 0}, 5, true);
    assert_true(estimate_is_sane(ratio));
    assert_int_equal(verdict_for(ratio, 0.08), VERDICT_INCONCLUSIVE);
}

TEST(the_margin_is_the_larger_of_one_percent_and_200_ns_or_eight_percent_on_a_cpu)
{
    assert_near(margin_for(100e3, ON_GPUS), 0.01, 0);
    assert_near(margin_for(4e3, ON_GPUS), 0.05, 1e-12);
    assert_near(margin_for(4e3, ON_ONE_CARD), 0.02, 1e-12);
    assert_near(margin_for(1e3, ON_CPU), 0.08, 0);
}

TEST(a_verdict_needs_the_whole_interval)
{
    assert_int_equal(verdict_for((Estimate){1, 0.991, 1.009}, 0.01), VERDICT_SAME);
    assert_int_equal(verdict_for((Estimate){1, 0.989, 1.009}, 0.01), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_for((Estimate){1.5, 1.009, 2}, 0.01), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_for((Estimate){1.02, 1.011, 1.03}, 0.01), VERDICT_SLOWER);
    assert_int_equal(verdict_for((Estimate){0.98, 0.97, 0.989}, 0.01), VERDICT_FASTER);
}

TEST(a_change_moved_a_time_if_its_ratio_is_past_the_margin_and_is_not_1)
{
    assert_int_equal(verdict_of_change((Estimate){0.98, 0.965, 0.995}, 0.01), VERDICT_FASTER);
    assert_int_equal(verdict_of_change((Estimate){1.02, 1.005, 1.035}, 0.01), VERDICT_SLOWER);
    assert_int_equal(verdict_of_change((Estimate){1.02, 0.999, 1.04}, 0.01), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_of_change((Estimate){1.009, 1.005, 1.013}, 0.01),
                     VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_of_change((Estimate){1.005, 1.004, 1.006}, 0.01), VERDICT_SAME);
}

/* Tables of Wilcoxon's test leave 6 of the 55 sums of 10 ranks in a tail of 1.4%, and 7 in 1.9%. */
TEST(blocks_get_the_median_of_their_pairs_means_and_wilcoxons_interval)
{
    double values[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512};
    Estimate found = estimate_blocks(values, 10, 1);
    assert_true(found.median == 64 && found.low == 4.5 && found.high == 260);
    found = estimate_blocks(values, 6, 1);
    assert_true(found.low == 1 && found.high == 32);
    values[9] = 1e12;
    assert_true(estimate_blocks(values, 10, 1).median == 64);
}

static Stop decide(StopRule rule, Progress progress)
{
    return stop_decide(&rule, &progress);
}

TEST(one_side_stops_at_half_a_percent_or_50_ns)
{
    StopRule rule = stop_rule_default();
    assert_int_equal(decide(rule, (Progress){1, 16, .times_ns = {{1e5, 99501, 100499}}}),
                     STOP_PRECISE);
    assert_int_equal(decide(rule, (Progress){1, 16, .times_ns = {{1e5, 99499, 100502}}}),
                     STOP_NOT_YET);
    assert_int_equal(decide(rule, (Progress){1, 16, .times_ns = {{1000, 951, 1049}}}),
                     STOP_PRECISE);
    assert_int_equal(decide(rule, (Progress){1, 16, .times_ns = {{1000, 949, 1052}}}),
                     STOP_NOT_YET);
    Progress uneven = {1, 16, .times_ns = {{1000, 940, 1030}}};
    assert_int_equal(decide(rule, uneven), STOP_PRECISE);
    assert_int_equal(decide((StopRule){.absolute_ns = 50, .of_both_sides = true}, uneven),
                     STOP_NOT_YET);
    assert_int_equal(decide(rule, (Progress){1, 15, .times_ns = {{1000, 1000, 1000}}}),
                     STOP_NOT_YET);
}

TEST(one_side_spends_30_ms_on_leaving_room_for_a_verdict_with_another_run)
{
    StopRule rule = stop_rule_default();
    Progress progress = {1, 16, 29e6, .ratio = {1, 0.9939, 1.0061}, .margin = 0.02};
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    progress.spent_ns = 30e6;
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
    progress = (Progress){1, 16, .ratio = {1, 0.9941, 1.0059}, .margin = 0.02};
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
}

TEST(on_a_cpu_a_pair_stops_at_four_tenths_of_the_margin_after_eight_blocks)
{
    StopRule rule = stop_rule_default();
    Progress progress = {
        2, 16, .ratio = {1, 0.9961, 1.0039}, .blocks = 8, .margin = 0.01, .placement = ON_CPU};
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
    progress.samples = 14;
    progress.spent_ns = 1e9;
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    progress.samples = 16;
    progress.times_ns[1] = (Estimate){1e5, 9e4, 11e4};
    rule.of_both_sides = true;
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    rule.of_both_sides = false;
    progress.ratio.high = 1.0041;
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    progress.spent_ns = rule.budget_ns;
    assert_int_equal(decide(rule, progress), STOP_BUDGET);
}

TEST(on_a_gpu_a_pair_stops_when_both_times_are_known_and_the_verdict_is_decided)
{
    StopRule rule = stop_rule_default();
    Progress progress = {
        2, 16, .ratio = {1, 0.992, 1.008}, .blocks = 8, .margin = 0.01, .placement = ON_ONE_CARD};
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
    assert_int_equal(decide((StopRule){.ratio_doubt = 0.009}, progress), STOP_PRECISE);
    assert_int_equal(decide((StopRule){.ratio_doubt = 0.007}, progress), STOP_NOT_YET);
    progress.ratio = (Estimate){1.009, 1.007, 1.011};
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    progress.spent_ns = 90e6;
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
    assert_int_equal(decide((StopRule){.patience_ns = 91e6}, progress), STOP_NOT_YET);
    progress.ratio = (Estimate){1.009, 1.002, 1.016}; /* wide, which only a short kernel may stay */
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
    progress.times_ns[0] = estimate_exact(200e3);
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    progress.ratio = (Estimate){1.2, 1.19, 1.21};
    progress.times_ns[1] = (Estimate){1000, 940, 1060};
    assert_int_equal(decide(rule, progress), STOP_NOT_YET);
    progress.spent_ns = 400e6;
    assert_int_equal(decide(rule, progress), STOP_PRECISE);
}

TEST(a_fixed_count_ignores_precision_but_not_a_budget)
{
    StopRule rule = {.relative = 1, .samples = 30};
    assert_int_equal(decide(rule, (Progress){1, 29, .spent_ns = 1e12}), STOP_NOT_YET);
    assert_int_equal(decide(rule, (Progress){1, 30, .spent_ns = 0}), STOP_SAMPLES);
    rule.budget_ns = 1e9;
    assert_int_equal(decide(rule, (Progress){1, 29, .spent_ns = 1e12}), STOP_BUDGET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_of_a_median_takes_the_binomial_ranks),
        cmocka_unit_test(a_few_values_take_students_interval),
        cmocka_unit_test(slow_drift_keeps_a_long_series_interval_wide),
        cmocka_unit_test(independent_doubts_add_in_quadrature),
        cmocka_unit_test(a_negative_slope_does_not_spoil_the_ratio),
        cmocka_unit_test(a_ratio_of_two_wild_samples_can_be_saved_and_is_inconclusive),
        cmocka_unit_test(
            the_margin_is_the_larger_of_one_percent_and_200_ns_or_eight_percent_on_a_cpu),
        cmocka_unit_test(a_verdict_needs_the_whole_interval),
        cmocka_unit_test(blocks_get_the_median_of_their_pairs_means_and_wilcoxons_interval),
        cmocka_unit_test(a_change_moved_a_time_if_its_ratio_is_past_the_margin_and_is_not_1),
        cmocka_unit_test(one_side_stops_at_half_a_percent_or_50_ns),
        cmocka_unit_test(one_side_spends_30_ms_on_leaving_room_for_a_verdict_with_another_run),
        cmocka_unit_test(on_a_cpu_a_pair_stops_at_four_tenths_of_the_margin_after_eight_blocks),
        cmocka_unit_test(
            on_a_gpu_a_pair_stops_when_both_times_are_known_and_the_verdict_is_decided),
        cmocka_unit_test(a_fixed_count_ignores_precision_but_not_a_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
