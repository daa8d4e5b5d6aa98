/* tune on simulated devices, whose time for each block is a formula. */
#include "base/files.h"
#include "support/scripted.h"
#include "support/testing.h"
#include "tune/search.h"
#include "tune/tune.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char CASE[] =
    "[values]\nblock = int 8\n"
    "[cuda]\nfile = case.ini\ncall = k()\nlaunch = <<<4, block>>>\n"
    "[opencl]\nfile = case.ini\ncall = k()\nglobal = 4 * block\nlocal = block\n";

static Arena arena; /* lasts as long as the program */

static const char *blocks_up_to(int last)
{
    Text set = {0};
    for (int block = 1; block <= last; block++)
        text_printf(&set, "%s%d", block == 1 ? "block=" : ",", block);
    return text_finish(&set, &arena);
}

static Result tune(Script script, const char *on, const char *set)
{
    char folder[] = "/tmp/twinbench-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    TuneRequest request = {path_join(folder, "case.ini", &arena), .sets = {&set, 1}};
    Schedule schedule = {
        .options.rule = stop_rule_default(), .timeout_ns = 600e9, .context = &request};
    Error error;
    Result opening, result;
    assert_ok(file_write(request.path, CASE, strlen(CASE), &error));
    assert_ok(targets_parse(on, &arena, &schedule.plan.targets, &error));
    assert_ok(request_read(&request, &schedule.plan, &arena, &error));
    script_begin(&script);
    schedule.devices = script_devices(&opening);
    result_begin(&result, NULL);
    assert_ok(tune_run(&schedule, &result, &error));
    device_set_close(schedule.devices);
    result_release(&opening);
    folder_remove(folder);
    arena_adopt(&arena, &result.arena);
    return result;
}

static const Candidate *with_block(const Tuning *tuning, double block)
{
    for (size_t i = 0; i < tuning->candidate_count; i++)
        if (params_number(&tuning->candidates[i].settings, "block") == block)
            return &tuning->candidates[i];
    fail_msg("no candidate has the block %g", block);
    return NULL;
}

static double best_block(const Tuning *tuning)
{
    assert_non_null(tuning_best(tuning));
    return params_number(&tuning_best(tuning)->settings, "block");
}

/* With the floor of 1.4 us: 100 us at 20 under CUDA, and 150 at 30 under OpenCL. */
static double valleys(const Launch *launch)
{
    bool cuda = launch->api == API_CUDA;
    return (cuda ? 98.6e3 : 148.6e3) +
           10e3 * fabs((double)launch->group.axis[0] - (cuda ? 20 : 30));
}

TEST(each_side_finds_its_own_best_and_the_bests_are_compared)
{
    Script script = script_quiet(0);
    script.launch_ns = valleys;
    Result result = tune(script, "cuda,opencl", blocks_up_to(32));
    const Tuning *cuda = &result.tunings.items[0], *opencl = &result.tunings.items[1];
    assert_near(best_block(cuda), 20, 0);
    assert_near(best_block(opencl), 30, 0);
    assert_near(cuda->gain.median, 220.0 / 100, 0.01);
    assert_near(opencl->gain.median, 370.0 / 150, 0.01);
    const CaseResult *bests = &result.cases[result.case_count - 1];
    assert_string_equal(bests->label, LABEL_BESTS);
    assert_int_equal(bests->comparisons->verdict, VERDICT_SLOWER);
    assert_near(bests->comparisons->ratio.median, 1.5, 0.01);
    assert_int_equal(with_block(cuda, 1)->status, CANDIDATE_DROPPED);
    assert_true(with_block(cuda, 1)->samples <= 4);
    assert_true(with_block(cuda, 20)->samples >= 10);
}

TEST(a_dropped_candidate_that_read_faster_than_the_winner_is_counted)
{
    Script script = script_quiet(0);
    script.launch_ns = valleys;
    Tuning *tuning = tune(script, "cuda", "block=8,18,20,24").tunings.items;
    assert_int_equal(dropped_yet_faster(tuning), 0);
    /* As if the device had slowed for the final: 18 took 120 us, and 24 took 140. */
    tuning->candidates[tuning_best(tuning) - tuning->candidates].ns.median = 130e3;
    assert_int_equal(dropped_yet_faster(tuning), 1);
}

static double two_alike(const Launch *launch)
{
    uint64_t block = launch->group.axis[0];
    return block <= 2 ? 100e3 : block == 3 ? 103e3 : 200e3;
}

TEST(a_tie_is_called_one_and_three_percent_is_not)
{
    Script script = script_quiet(0);
    script.launch_ns = two_alike;
    script.noise = 0.005;
    const Tuning *tuning = tune(script, "cuda", "block=1,2,3,4,2000").tunings.items;
    assert_true(best_block(tuning) <= 2);
    assert_int_equal(with_block(tuning, 3 - best_block(tuning))->status, CANDIDATE_TIED);
    assert_int_equal(with_block(tuning, 3)->status, CANDIDATE_SLOWER);
    assert_int_equal(with_block(tuning, 2000)->status, CANDIDATE_ILLEGAL);
}

static double barely_sloping(const Launch *launch)
{
    return 100e3 * (1 + 0.004 * fabs((double)launch->group.axis[0] - 40));
}

TEST(under_noise_the_winner_is_within_one_percent_and_its_time_is_not_its_luckiest)
{
    enum { SEEDS = 6 };
    double bias = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Script script = script_quiet(0);
        script.launch_ns = barely_sloping;
        script.noise = 0.03;
        script.seed = seed;
        const Tuning *tuning = tune(script, "cuda", blocks_up_to(80)).tunings.items;
        double off = fabs(best_block(tuning) - 40);
        assert_true(off <= 2);
        bias += (tuning_best(tuning)->ns.median / (101.4e3 + 400 * off) - 1) / SEEDS;
    }
    assert_near(bias, 0, 0.003);
}

TEST(a_starting_point_that_beats_every_candidate_is_a_loss_and_does_not_win)
{
    Script script = script_quiet(0);
    script.launch_ns = valleys;
    const Tuning *tuning = tune(script, "cuda", "block=1,2").tunings.items;
    assert_near(best_block(tuning), 2, 0);
    assert_int_equal(tuning->start_verdict, VERDICT_FASTER);
    assert_near(tuning->gain.median, 220.0 / 280, 0.01);
}

TEST(a_candidate_that_has_only_wall_is_not_dropped_for_what_wall_includes)
{
    Candidate candidates[] = {
        {.status = CANDIDATE_MEASURED, .clock = CLOCK_WALL, .ns.median = 20e3, .fastest_ns = 20e3},
        {.status = CANDIDATE_MEASURED,
         .clock = CLOCK_DEVICE,
         .ns.median = 10e3,
         .fastest_ns = 10e3},
        {.status = CANDIDATE_MEASURED,
         .clock = CLOCK_DEVICE,
         .ns.median = 15e3,
         .fastest_ns = 15e3},
        {.status = CANDIDATE_WRONG, .clock = CLOCK_DEVICE, .ns.median = 1e3, .fastest_ns = 1e3}};
    Candidates found =
        contenders_of(&(Tuning){.candidates = candidates, .candidate_count = COUNT_OF(candidates)},
                      false, &arena);
    assert_int_equal(found.count, 2);
    assert_ptr_equal(found.items[0], &candidates[1]);
    assert_ptr_equal(found.items[1], &candidates[0]);
}

TEST(a_constraint_means_what_it_would_in_c)
{
    static const struct {
        const char *text;
        bool holds;
    } CASES[] = {{"1 || 0 && 0", true},        {"(1 || 0) && 0", false},
                 {"0 && 1 / 0", false},        {"2 > 1 || 1 % 0", true},
                 {"(1 + 1) * (2) == 4", true}, {"((3 < 2) || (min(4, 5) != 4))", false}};
    Error error;
    bool holds;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_ok(constraint_holds((Scope){0}, CASES[i].text, &arena, &holds, &error));
        assert_int_equal(holds, CASES[i].holds);
    }
    assert_int_equal(constraint_holds((Scope){0}, "1 &&", &arena, &holds, &error), STATUS_USAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_side_finds_its_own_best_and_the_bests_are_compared),
        cmocka_unit_test(a_dropped_candidate_that_read_faster_than_the_winner_is_counted),
        cmocka_unit_test(a_tie_is_called_one_and_three_percent_is_not),
        cmocka_unit_test(
            under_noise_the_winner_is_within_one_percent_and_its_time_is_not_its_luckiest),
        cmocka_unit_test(a_starting_point_that_beats_every_candidate_is_a_loss_and_does_not_win),
        cmocka_unit_test(a_candidate_that_has_only_wall_is_not_dropped_for_what_wall_includes),
        cmocka_unit_test(a_constraint_means_what_it_would_in_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
