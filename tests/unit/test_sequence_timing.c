/* Sequences and many sides on simulated devices, whose true times are known. */
#include "base/random.h"
#include "result/matching.h"
#include "result/steps.h"
#include "run/case_run.h"
#include "support/scripted.h"
#include "support/testing.h"
#include "timing/paired.h"
#include "workload/builtin.h"

#include <math.h>

enum { FLOOR_NS = 1400 }; /* of a quiet script */

static Arena arena; /* lasts as long as the program */

/* Each side runs `first` once, and then `again` as often as it is told. */
static Case sequences(const size_t turns[2])
{
    TargetNames targets;
    Error error;
    assert_ok(targets_parse("cuda,opencl", &arena, &targets, &error));
    Case model = case_on("sequence", &targets, &arena);
    for (size_t i = 0; i < 2; i++) {
        Side *side = &model.sides[i];
        assert_ok(builtin_load(&BUILTIN_EMPTY, NULL, 0, &arena, side, &error));
        Step first = *side->steps, again = first;
        strings_add(&side->step_names, &arena, first.name = "first");
        strings_add(&side->step_names, &arena, again.name = "again");
        again.id = 1;
        Step steps[] = {first,
                        {STEP_LOOP, .body = arena_copy(&arena, &again, sizeof again), .length = 1,
                         .turns = turns[i]}};
        side->steps = arena_copy(&arena, steps, sizeof steps);
        side->step_count = COUNT_OF(steps);
    }
    return model;
}

static CaseResult run(Script script, Case model, size_t samples)
{
    Result result;
    script_begin(&script);
    DeviceSet *devices = script_devices(&result);
    CaseResult entry =
        *case_run(devices, &model, &(CaseOptions){.rule.samples = samples}, NULL, &result);
    device_set_close(devices);
    arena_adopt(&arena, &result.arena);
    assert_int_equal(script_live_objects(), 0);
    return entry;
}

TEST(ten_thousand_launches_are_timed_without_the_hosts_launch_rate)
{
    Script script = script_quiet(500);
    script.devices[0].launch_ns = 6000;
    script.devices[1].launch_ns = 1000;
    CaseResult entry = run(script, sequences((size_t[]){9999, 9999}), 4);
    for (size_t i = 0; i < 2; i++) {
        const SideResult *side = &entry.sides[i];
        assert_near(side->clocks[CLOCK_DEVICE].ns.median, 10000 * (500 + FLOOR_NS), 20000);
        assert_int_equal(side->steps[1].launches, 9999);
        assert_near(side->steps[0].ns.median, 500 + FLOOR_NS, 40);
        assert_near(side->steps[1].ns.median, 9999 * (500 + FLOOR_NS), 9999 * 20);
    }
    assert_true(entry.sides[0].clocks[CLOCK_WALL].ns.median > 10000 * 6000);
    assert_int_equal(side_host_rate(&entry.sides[0]), HOST_BOUND);
    assert_int_equal(side_host_rate(&entry.sides[1]), HOST_KEEPS_UP);
    assert_int_equal(entry.comparisons->verdict, VERDICT_SAME);
}

TEST(a_piece_whose_reading_is_lost_is_read_again)
{
    Script script = script_quiet(500);
    script.devices[0].backwards_every = 101;
    CaseResult entry = run(script, sequences((size_t[]){6399, 6399}), 2);
    assert_near(entry.sides->clocks[CLOCK_DEVICE].ns.median, 6400 * (500 + FLOOR_NS), 20000);
}

TEST(equal_floors_take_out_a_draw_and_not_the_cost_of_more_launches)
{
    Script script = script_quiet(100);
    script.devices[1].floor_ns += 100;
    CaseResult entry = run(script, sequences((size_t[]){99, 114}), 16);
    assert_true(entry.comparisons->equal_floors);
    assert_near(entry.comparisons->ratio.median, 1.15, 0.01);
    assert_int_equal(entry.comparisons->verdict, VERDICT_SLOWER);
    const Target card = {.device = "one card"};
    assert_near(separate_ratio(&card, &entry.sides[0], &card, &entry.sides[1]).ratio.median, 1.15,
                0.01);
}

TEST(a_graph_from_another_run_has_the_margin_of_one_launch)
{
    CaseResult entry = run(script_quiet(500), sequences((size_t[]){99, 99}), 16);
    const Target card = {.device = "one card", .identity = "its uuid"};
    SideResult *first = &entry.sides[0], *second = &entry.sides[1];
    assert_near(separate_ratio(&card, first, &card, second).margin, 80.0 / (500 + FLOOR_NS), 0.002);
    figures_add(&first->figures, &arena, FIGURE_GRAPH_BUILD, 1e6);
    figures_add(&second->figures, &arena, FIGURE_GRAPH_BUILD, 1e6);
    assert_near(separate_ratio(&card, first, &card, second).margin, 0.01, 1e-9);
}

TEST(steps_are_ranked_by_their_share_of_the_gap)
{
    Script script = script_quiet(10e3);
    script.devices[1].kernel_ns = 15e3;
    CaseResult entry = run(script, sequences((size_t[]){9, 9}), 16);
    StepGaps gaps = step_gaps(&entry, entry.comparisons, &arena);
    assert_int_equal(gaps.count, 2);
    assert_string_equal(gaps.items[0].name, "again");
    assert_near(gaps.items[0].ns.median, 45e3, 500);
    assert_near(gaps.items[0].share, 0.9, 0.01);
    entry = run(script_quiet(10e3), sequences((size_t[]){9, 9}), 16);
    assert_true(isnan(step_gaps(&entry, entry.comparisons, &arena).items->share));
}

TEST(a_failure_at_any_call_of_a_sequence_leaks_nothing)
{
    Case model = sequences((size_t[]){2, 2});
    Script script = script_quiet(10e3);
    run(script, model, 2);
    size_t calls = script_calls();
    for (script.fail_at_call = 1; script.fail_at_call <= calls; script.fail_at_call += 7) {
        CaseResult entry = run(script, model, 2);
        assert_int_equal(
            (entry.sides[0].status == SIDE_FAILED) + (entry.sides[1].status == SIDE_FAILED), 1);
    }
}

/* The share of runs in which any of twenty equal variants has an interval that leaves out 1. */
static double any_miss(size_t samples, size_t ratios)
{
    enum { RUNS = 400, VARIANTS = 20, MOST = 64 };
    size_t missed = 0;
    for (size_t seed = 0; seed < RUNS; seed++) {
        double ns[VARIANTS + 1][MOST];
        bool any = false;
        for (size_t i = 0; i <= VARIANTS; i++) {
            for (size_t j = 0; j < samples; j++)
                ns[i][j] = 1000 + 100 * (random_unit(seed, 2 * (i * MOST + j)) +
                                         random_unit(seed, 2 * (i * MOST + j) + 1));
            Estimate ratio = paired_ratio(ns[0], ns[i], samples, (double[]){0, 0}, ratios, false);
            any |= ratio.low > 1 || ratio.high < 1;
        }
        missed += any;
    }
    return (double)missed / RUNS;
}

TEST(twenty_ratios_hold_together_95_times_in_100)
{
    static const size_t SAMPLES[] = {8, 16, 64};
    for (size_t i = 0; i < COUNT_OF(SAMPLES); i++) {
        require(any_miss(SAMPLES[i], 20) <= 0.05, "%zu samples missed in %g", SAMPLES[i],
                any_miss(SAMPLES[i], 20));
        assert_true(any_miss(SAMPLES[i], 1) > 0.05);
    }
}

TEST(students_interval_has_the_published_quantiles)
{
    static const double VALUES[] = {-1, 1, -1, 1, 0};
    assert_near(estimate_median(VALUES, 2).high, 12.706, 1e-3);
    assert_near(estimate_median(VALUES, 4).high, 3.182 / sqrt(3), 1e-3);
    assert_near(estimate_median(VALUES, 5).high, 2.776 / sqrt(5), 1e-3);
    assert_near(estimate_median_among(VALUES, 5, 5).high, 4.604 / sqrt(5), 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_thousand_launches_are_timed_without_the_hosts_launch_rate),
        cmocka_unit_test(a_piece_whose_reading_is_lost_is_read_again),
        cmocka_unit_test(equal_floors_take_out_a_draw_and_not_the_cost_of_more_launches),
        cmocka_unit_test(a_graph_from_another_run_has_the_margin_of_one_launch),
        cmocka_unit_test(steps_are_ranked_by_their_share_of_the_gap),
        cmocka_unit_test(a_failure_at_any_call_of_a_sequence_leaks_nothing),
        cmocka_unit_test(twenty_ratios_hold_together_95_times_in_100),
        cmocka_unit_test(students_interval_has_the_published_quantiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
