/* Seeded simulations: the ratio's interval keeps its promise with the stopping rule on. */
#include "support/scripted.h"
#include "support/testing.h"
#include "timing/verdict.h"

enum { RUNS = 400 };

typedef struct {
    size_t covered, on_precision, verdicts[VERDICT_COUNT];
} Coverage;

static Coverage tally(Script script, double ratio)
{
    Coverage tally = {0};
    StopRule rule = stop_rule_default();
    rule.budget_ns = 0.5e9;
    script.devices[1].kernel_ns = ratio * (script.devices[0].kernel_ns + 1400) - 1400;
    for (script.seed = 1; script.seed <= RUNS; script.seed++) {
        Arena arena = {0};
        Simulated found = script_measure(&script, 2, &rule, &arena);
        tally.covered += found.ratio.low <= ratio && ratio <= found.ratio.high;
        tally.on_precision += found.stop == STOP_PRECISE;
        tally.verdicts[verdict_for(found.ratio, 0.01)]++;
        arena_release(&arena);
    }
    return tally;
}

static Script noisy(void)
{
    Script script = script_quiet(100e3);
    script.noise = 0.008; /* enough that the rule, and not the least count, ends most runs */
    return script;
}

static void assert_covers(Script script)
{
    Coverage found = tally(script, 1.03);
    require(found.covered * 100 >= (size_t)93 * RUNS, "covered in %zu of %d runs", found.covered,
            RUNS);
    require(found.on_precision * 2 > RUNS, "the rule ended only %zu runs", found.on_precision);
}

TEST(it_covers_under_plain_noise)
{
    assert_covers(noisy());
}

TEST(it_covers_under_drift)
{
    Script script = noisy();
    script.drift = 1;
    assert_covers(script);
}

TEST(it_covers_under_heavy_tails)
{
    Script script = noisy();
    script.outliers = 0.02;
    assert_covers(script);
}

TEST(it_covers_under_correlated_noise)
{
    static const double MEMORY_NS[] = {0.5e6, 4e6, 50e6}; /* within a turn, a block and a run */
    for (size_t i = 0; i < COUNT_OF(MEMORY_NS); i++) {
        Script script = noisy();
        script.noise = 0.003;
        script.wander = 0.008;
        script.wander_ns = MEMORY_NS[i];
        assert_covers(script);
    }
}

TEST(under_all_three_a_control_is_the_same_and_two_percent_is_found)
{
    Script script = noisy();
    script.noise = script.wander = 0.004;
    script.wander_ns = 4e6;
    script.outliers = 0.01;
    script.drift = 0.5;
    assert_covers(script);
    Coverage control = tally(script, 1), planted = tally(script, 1.02);
    assert_true(control.verdicts[VERDICT_FASTER] + control.verdicts[VERDICT_SLOWER] <= RUNS / 100);
    assert_true(control.verdicts[VERDICT_SAME] >= RUNS * 95 / 100);
    assert_true(planted.verdicts[VERDICT_SLOWER] >= RUNS * 95 / 100);
}

static bool holds(Estimate estimate, double truth)
{
    return estimate.low <= truth && truth <= estimate.high;
}

/* As on an H200: each queue draws a launch's cost, and half of all contexts add 110 ns to it. */
TEST(times_and_the_ratio_hold_though_each_queue_and_context_draws_its_launch_cost)
{
    enum { PROCESSES = 100 };
    size_t device = 0, net = 0, ratio = 0, same = 0;
    StopRule rule = stop_rule_default();
    Script script = script_quiet(10e3);
    script.noise = 0.005;
    script.queue_draw_ns = 100;
    script.context_draw_ns = 110;
    for (script.seed = 1; script.seed <= PROCESSES; script.seed++) {
        Arena arena = {0};
        Simulated found = script_measure(&script, 2, &rule, &arena);
        device += holds(found.sides->clocks[CLOCK_DEVICE].ns, 11455);
        net += holds(found.sides->clocks[CLOCK_NET].ns, 10e3);
        Estimate net_ns = found.sides->clocks[CLOCK_NET].ns;
        assert_true((net_ns.high - net_ns.low) / 2 <= 51);
        ratio += holds(found.ratio, 1);
        same += verdict_for(found.ratio, found.margin) == VERDICT_SAME;
        arena_release(&arena);
    }
    require(device >= 90 && net >= 90 && ratio >= 90 && same >= 95,
            "device %zu, net %zu, ratio %zu, same %zu", device, net, ratio, same);
}

/* As `make run-cuda run-opencl` compares a brief kernel. */
TEST(sides_that_ran_alone_hold_their_time_and_are_the_same)
{
    enum { PROCESSES = 200 };
    size_t held = 0, same = 0;
    StopRule rule = stop_rule_default();
    Script script = script_quiet(2500);
    script.noise = 0.03;
    script.outliers = 0.02;
    script.queue_draw_ns = 100;
    Estimate last = {0};
    for (script.seed = 1; script.seed <= PROCESSES + 1; script.seed++) {
        Arena arena = {0};
        Estimate net = script_measure(&script, 1, &rule, &arena).sides->clocks[CLOCK_NET].ns;
        Estimate ns = estimate_sum(net, estimate_exact(1400));
        held += holds(net, 2500);
        same += script.seed > 1 &&
                verdict_for(estimate_ratio(ns, last), margin_for(last.median, ON_ONE_CARD)) ==
                    VERDICT_SAME;
        last = ns;
        arena_release(&arena);
    }
    require(held >= PROCESSES * 90 / 100 && same >= PROCESSES * 95 / 100, "held %zu, same %zu",
            held, same);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_covers_under_plain_noise),
        cmocka_unit_test(
            times_and_the_ratio_hold_though_each_queue_and_context_draws_its_launch_cost),
        cmocka_unit_test(sides_that_ran_alone_hold_their_time_and_are_the_same),
        cmocka_unit_test(it_covers_under_drift),
        cmocka_unit_test(it_covers_under_heavy_tails),
        cmocka_unit_test(it_covers_under_correlated_noise),
        cmocka_unit_test(under_all_three_a_control_is_the_same_and_two_percent_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
