/* The search of --explain, on simulated devices where a kernel's time is made up from its text. */
#include "explain/search.h"
#include "report/report.h"
#include "report/wording.h"
#include "source/files.h"
#include "support/case_folder.h"
#include "support/scripted.h"

enum { BASE_NS = 100000, DOUBLE_NS = 60000, ROLLED_NS = 30000, SLACK_NS = 600 };

static const char INI[] = "[buffers]\ny = inout int[4] ramp\n[cuda]\nfile = k.cu\ncall = k()\n"
                          "launch = <<<4, 64>>>\n[opencl]\nfile = k.cl\ncall = k()\n";
static const char CUDA[] = "__global__ void k() { for (;;) v = v * 0.5f; }";
static const char DOUBLE[] = "kernel void k() {\nfor (;;)\nv = v * 0.5; }";
static const char BOTH[] = "kernel void k() {\n#pragma unroll 1\nfor (;;) v = v * 0.5; }";

static Arena arena; /* lasts as long as the program */
static double (*cost_ns)(bool has_double, bool rolled);
static bool cuda_costs_nothing;

static double cost_of_source(const Source *source)
{
    Text text = {0};
    Error error;
    assert_ok(source_read(source, source->path, SIZE_MAX, &text, &error));
    const char *code = text_finish(&text, &arena);
    if (cuda_costs_nothing && strstr(code, "__global__"))
        return 0;
    return cost_ns(strstr(code, "0.5;") != NULL, strstr(code, "unroll 1") != NULL);
}

typedef struct {
    Case model;
    Result result, done;
    CaseResult *entry;
    Causes causes;
    Fixes fixes;
} Explained;

static Explained explain_with(const char *ini, const char *cuda, const char *opencl,
                              double opencl_extra_ns)
{
    Explained found = {.model = case_folder_load(ini, cuda, opencl, &arena)};
    Script script = script_quiet(BASE_NS);
    CaseOptions options = {.rule = stop_rule_default()};
    script.source_ns = cost_of_source;
    script.noise = 0.002;
    script.devices[API_OPENCL].kernel_ns += opencl_extra_ns;
    for (size_t i = 0; i < found.model.side_count; i++) /* a simulated kernel writes nothing */
        found.model.sides[i].checks.guards = found.model.sides[i].checks.repeats = false;
    script_begin(&script);
    DeviceSet *devices = script_devices(&found.result);
    devices->targets.by_default = true; /* so that an API with no section is left out */
    found.entry = case_run(devices, &found.model, &options, NULL, &found.result);
    require(found.entry && found.entry->comparison_count, "the case gave no ratio");
    result_begin(&found.done, NULL);
    find_causes(&(Trials){devices, options, .done = &found.done}, &found.model, &found.result,
                &found.fixes);
    device_set_close(devices);
    assert_int_equal(script_live_objects(), 0);
    found.causes = found.entry->sides[1].causes;
    arena_adopt(&arena, &found.result.arena);
    arena_adopt(&arena, &found.done.arena);
    return found;
}

static const Cause *cause_in(const Explained *found, const char *name, Standing standing)
{
    for (size_t i = 0; i < found->causes.count; i++) {
        const Cause *cause = &found->causes.items[i];
        if (!same_string(cause->name, name))
            continue;
        require(cause->standing == standing, "%s stands as %d: %s", name, cause->standing,
                cause->detail);
        return cause;
    }
    require(false, "%s is not among the causes", name);
}

/* The shares must add up to the gap. */
static size_t count_named(const Explained *found)
{
    size_t named = 0;
    double causes_ns = 0, gap_ns = gap_of(found->entry, found->entry->comparisons).median;
    for (size_t i = 0; i < found->causes.count; i++) {
        named += found->causes.items[i].standing == STANDING_NAMED;
        causes_ns += found->causes.items[i].ns ? found->causes.items[i].ns->median : 0;
    }
    assert_near(causes_ns, gap_ns, 1e-3);

    return named;
}

/* The report, with each run of spaces and line ends as one space. */
static const char *words_for(const Explained *found)
{
    Text report = {0}, words = {0};
    char *rest;
    report_result(&found->result, &(ReportStyle){.unit = UNIT_US}, &report);
    for (char *word = strtok_r(text_finish(&report, &arena), " \n", &rest); word;
         word = strtok_r(NULL, " \n", &rest))
        text_printf(&words, "%s ", word);
    return text_finish(&words, &arena);
}

static double added(bool has_double, bool rolled)
{
    return has_double * DOUBLE_NS + rolled * ROLLED_NS;
}

static double only_doubles(bool has_double, bool rolled)
{
    (void)rolled;
    return added(has_double, false);
}

static double only_together(bool has_double, bool rolled)
{
    return has_double && rolled ? DOUBLE_NS : 0;
}

static double the_slower(bool has_double, bool rolled)
{
    return rolled ? DOUBLE_NS : has_double * ROLLED_NS;
}

TEST(one_cause_is_named_with_its_share_its_line_and_the_ratio_after_it)
{
    cost_ns = added;
    Explained found = explain_with(INI, CUDA, DOUBLE, 0);
    const Cause *cause = cause_in(&found, "double arithmetic", STANDING_NAMED);
    assert_int_equal(count_named(&found), 1);
    assert_true(cause->ns->low < DOUBLE_NS && DOUBLE_NS < cause->ns->high);
    assert_near(cause->ns->median, DOUBLE_NS, SLACK_NS);
    assert_near(cause->ratio_after->median, 1, 0.005);
    assert_string_equal(cause->lines.items[0], "k.cl:3");
    assert_contains(words_for(&found), "double arithmetic accounts for 100% (");
}

TEST(a_cause_on_the_first_side_has_a_share_of_the_same_sign_as_the_gap)
{
    cost_ns = added;
    Explained found = explain_with(INI, "__global__ void k() { v = v * 0.5; }",
                                   "kernel void k() { v = v * 0.5f; }", ROLLED_NS);
    const Cause *cause = cause_in(&found, "double arithmetic", STANDING_NAMED);
    assert_int_equal(count_named(&found), 1);
    assert_near(cause->ns->median, -DOUBLE_NS, SLACK_NS);
    assert_near(cause->ratio_after->median, 1.296, 0.005); /* 131.4 us over 101.4 */
    assert_near(cause_in(&found, PART_UNEXPLAINED, STANDING_MEASURED)->ns->median, ROLLED_NS,
                SLACK_NS);
}

static double only_floats(bool has_double, bool rolled)
{
    return only_doubles(!has_double, rolled);
}

TEST(a_change_that_slows_the_faster_side_far_past_the_other_is_not_named)
{
    const char *cuda = "__global__ void k() { v = v * 0.5; }";
    const char *opencl = "kernel void k() { v = v * 0.5f; }";
    cost_ns = only_floats;
    Explained fits = explain_with(INI, cuda, opencl, 0);
    assert_near(cause_in(&fits, "double arithmetic", STANDING_NAMED)->ns->median, DOUBLE_NS,
                SLACK_NS);
    Explained twice = explain_with(INI, cuda, opencl, -DOUBLE_NS / 2.0);
    assert_near(cause_in(&twice, "double arithmetic", STANDING_SUSPECT)->alone_ns->median,
                DOUBLE_NS, SLACK_NS);
    assert_int_equal(count_named(&twice), 0);
}

/* Each time the pragma costs OpenCL three times the gap. */
TEST(a_gain_far_past_the_gap_is_named_only_if_the_opposite_change_slows_the_other_side)
{
    const char *rolled = "kernel void k() {\n#pragma unroll 1\nfor (;;) v = v * 0.5f; }";
    cost_ns = added;
    Explained both_ways = explain_with(INI, CUDA, rolled, -2 * ROLLED_NS / 3.0);
    assert_near(cause_in(&both_ways, "unrolling", STANDING_NAMED)->ns->median, ROLLED_NS, SLACK_NS);
    cuda_costs_nothing = true;
    Explained one_way = explain_with(INI, CUDA, rolled, -2 * ROLLED_NS / 3.0);
    cuda_costs_nothing = false;
    assert_contains(cause_in(&one_way, "unrolling", STANDING_SUSPECT)->detail, "opposite change");
    assert_int_equal(count_named(&one_way), 0);
    assert_int_equal(one_way.fixes.count, 0);
}

static double either(bool has_double, bool rolled)
{
    return has_double || rolled ? DOUBLE_NS : 0;
}

TEST(two_changes_that_help_only_together_are_one_cause_and_one_fix)
{
    cost_ns = either;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    const Cause *cause =
        cause_in(&found, "double arithmetic together with unrolling", STANDING_NAMED);
    assert_int_equal(count_named(&found), 1);
    assert_near(cause->ns->median, DOUBLE_NS, SLACK_NS);
    assert_int_equal(cause->lines.count, 2);
    assert_contains(cause->trade, "float");
    assert_int_equal(found.fixes.count, 1);
    assert_near(cost_of_source(found.fixes.items->before.steps->source), DOUBLE_NS, 0);
    assert_near(cost_of_source(found.fixes.items->after.steps->source), 0, 0);
    assert_null(strstr(words_for(&found), "ruled out"));
}

TEST(two_changes_that_do_nothing_together_stay_ruled_out)
{
    cost_ns = either;
    Explained found = explain_with(
        INI, CUDA, "kernel void k() { /* 0.5; */\n#pragma unroll 1\nfor (;;) v = v * 0.5; }", 0);
    assert_int_equal(count_named(&found), 0);
    cause_in(&found, "double arithmetic", STANDING_RULED_OUT);
    cause_in(&found, "unrolling", STANDING_RULED_OUT);
}

TEST(two_causes_get_a_share_each)
{
    cost_ns = added;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    assert_int_equal(count_named(&found), 2);
    assert_near(cause_in(&found, "double arithmetic", STANDING_NAMED)->ns->median, DOUBLE_NS,
                SLACK_NS);
    assert_near(cause_in(&found, "unrolling", STANDING_NAMED)->ns->median, ROLLED_NS, SLACK_NS);
    assert_near(cause_in(&found, "unrolling", STANDING_NAMED)->ratio_after->median, 1, 0.005);
}

TEST(a_difference_that_costs_nothing_is_ruled_out_and_the_rest_is_unexplained)
{
    cost_ns = only_doubles;
    Explained found = explain_with(INI, CUDA, BOTH, 20000);
    assert_int_equal(count_named(&found), 1);
    assert_null(cause_in(&found, "unrolling", STANDING_RULED_OUT)->ns);
    assert_near(cause_in(&found, PART_UNEXPLAINED, STANDING_MEASURED)->ns->median, 20000, SLACK_NS);
    assert_contains(cause_in(&found, PART_CODE, STANDING_NOT_TRIED)->detail, "NVIDIA");
}

TEST(two_changes_that_close_the_same_gap_overlap)
{
    cost_ns = only_together;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    assert_int_equal(count_named(&found), 1);
    assert_near(cause_in(&found, "unrolling", STANDING_OVERLAPPING)->alone_ns->median, DOUBLE_NS,
                SLACK_NS);
}

TEST(a_cause_that_another_hides_is_found_after_it)
{
    cost_ns = the_slower;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    assert_int_equal(count_named(&found), 2);
    assert_string_equal(found.causes.items[0].name, "unrolling");
    assert_near(cause_in(&found, "double arithmetic", STANDING_NAMED)->ns->median, ROLLED_NS,
                SLACK_NS);
}

/* Unrolling costs time while the doubles are there, and closes the gap once they are gone. */
static double turning(bool has_double, bool rolled)
{
    return has_double ? DOUBLE_NS + !rolled * ROLLED_NS : rolled * ROLLED_NS;
}

TEST(a_change_that_costs_time_alone_is_a_fix_if_it_gains_after_another)
{
    cost_ns = turning;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    const Cause *cause = cause_in(&found, "unrolling", STANDING_NAMED);
    assert_int_equal(count_named(&found), 2);
    assert_near(cause->ns->median, ROLLED_NS, SLACK_NS);
    assert_true(cause->is_fix && cause->alone_ns->high < 0);
}

TEST(twins_that_take_the_same_time_get_no_cause)
{
    cost_ns = only_together;
    Explained found = explain_with(INI, CUDA, DOUBLE, 0);
    assert_int_equal(count_named(&found), 0);
    assert_contains(words_for(&found), "There is no gap to explain");
}

TEST(nothing_is_named_without_an_output_to_verify_or_the_other_sides_source)
{
    cost_ns = added;
    Explained found = explain_with(strstr(INI, "[cuda]"), CUDA, DOUBLE, 0);
    assert_contains(cause_in(&found, "double arithmetic", STANDING_SUSPECT)->detail, "no output");
    found = explain_with(INI, "DEFINE_KERNEL(k)", DOUBLE, 0);
    assert_contains(cause_in(&found, "double arithmetic", STANDING_SUSPECT)->evidence, "no source");
    assert_int_equal(count_named(&found), 0);
}

TEST(variants_that_no_experiment_covers_are_suspected_where_they_first_differ)
{
    static const char VARIANTS[] =
        "[buffers]\ny = inout int[4] ramp\n[opencl]\nfile = k.cl\ncall = k()\nglobal = 64\n"
        "[opencl:other]\nfile = other.cl\n";
    cost_ns = added;
    case_folder_write("other.cl", "/* unroll 1 */\nkernel void k() { a();\nc(); }", &arena);
    Explained found = explain_with(VARIANTS, "", "kernel void k() { a();\nb(); }", 0);
    assert_contains(cause_in(&found, "different source", STANDING_SUSPECT)->evidence,
                    "k.cl:2 and other.cl:3");
}

TEST(a_sequences_share_is_that_of_all_its_launches)
{
    static const char SEQUENCE[] =
        "[buffers]\ny = inout int[4] ramp\n[sequence]\nsteps = for(t, 3, a)\n"
        "[cuda.a]\nfile = k.cu\ncall = k()\nlaunch = <<<4, 64>>>\n"
        "[opencl.a]\nfile = k.cl\ncall = k()\n";
    cost_ns = added;
    Explained found = explain_with(SEQUENCE, CUDA, DOUBLE, 0);
    assert_int_equal(count_named(&found), 1);
    assert_near(cause_in(&found, "double arithmetic", STANDING_NAMED)->ns->median, 3 * DOUBLE_NS,
                3 * SLACK_NS);
}

static double doubles_help(bool has_double, bool rolled)
{
    return added(false, rolled) + !has_double * ROLLED_NS / 2.0;
}

TEST(a_fix_is_built_on_no_change_that_made_its_side_slower)
{
    cost_ns = doubles_help;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    assert_int_equal(count_named(&found), 2);
    assert_false(cause_in(&found, "double arithmetic", STANDING_NAMED)->is_fix);
    assert_int_equal(found.fixes.count, 1);
    const Fix *fix = found.fixes.items;
    assert_ptr_equal(cause_of_fix(&found.causes, fix),
                     cause_in(&found, "unrolling", STANDING_NAMED));
    assert_int_equal(fix->side, 1);
    assert_near(cost_of_source(fix->after.steps->source), 0, 0);
}

TEST(an_inconclusive_gap_has_no_shares_and_no_fixes)
{
    cost_ns = added;
    Explained found = explain_with(INI, CUDA, DOUBLE, 0);
    found.entry->comparisons->verdict = VERDICT_INCONCLUSIVE;
    found.fixes = (Fixes){0};
    find_causes(&(Trials){.done = &found.done}, &found.model, &found.result, &found.fixes);
    found.causes = found.entry->sides[1].causes;
    assert_non_null(cause_in(&found, "double arithmetic", STANDING_NAMED)->own_ratio);
    Causes totals = gap_totals(&found.causes, &arena);
    for (size_t i = 0; i < found.causes.count; i++)
        assert_true(!found.causes.items[i].ns && !found.causes.items[i].alone_ns);
    for (size_t i = 0; i < totals.count; i++)
        assert_null(totals.items[i].ns);
    assert_int_equal(found.fixes.count, 0);
    assert_null(strstr(words_for(&found), "of the gap"));
    arena_adopt(&arena, &found.result.arena);
    arena_adopt(&arena, &found.done.arena);
}

TEST(the_trials_alone_give_the_same_answer_again)
{
    cost_ns = the_slower;
    Explained found = explain_with(INI, CUDA, BOTH, 0);
    const char *first = words_for(&found);
    size_t trials = found.done.case_count;

    found.entry->sides[1].causes = (Causes){0};
    find_causes(&(Trials){.done = &found.done}, &found.model, &found.result, &(Fixes){0});
    assert_string_equal(words_for(&found), first);
    assert_int_equal(found.done.case_count, trials);
    arena_adopt(&arena, &found.result.arena);
    arena_adopt(&arena, &found.done.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_cause_is_named_with_its_share_its_line_and_the_ratio_after_it),
        cmocka_unit_test(a_cause_on_the_first_side_has_a_share_of_the_same_sign_as_the_gap),
        cmocka_unit_test(a_change_that_slows_the_faster_side_far_past_the_other_is_not_named),
        cmocka_unit_test(
            a_gain_far_past_the_gap_is_named_only_if_the_opposite_change_slows_the_other_side),
        cmocka_unit_test(two_changes_that_help_only_together_are_one_cause_and_one_fix),
        cmocka_unit_test(two_changes_that_do_nothing_together_stay_ruled_out),
        cmocka_unit_test(two_causes_get_a_share_each),
        cmocka_unit_test(a_difference_that_costs_nothing_is_ruled_out_and_the_rest_is_unexplained),
        cmocka_unit_test(two_changes_that_close_the_same_gap_overlap),
        cmocka_unit_test(a_cause_that_another_hides_is_found_after_it),
        cmocka_unit_test(a_change_that_costs_time_alone_is_a_fix_if_it_gains_after_another),
        cmocka_unit_test(twins_that_take_the_same_time_get_no_cause),
        cmocka_unit_test(nothing_is_named_without_an_output_to_verify_or_the_other_sides_source),
        cmocka_unit_test(variants_that_no_experiment_covers_are_suspected_where_they_first_differ),
        cmocka_unit_test(a_sequences_share_is_that_of_all_its_launches),
        cmocka_unit_test(a_fix_is_built_on_no_change_that_made_its_side_slower),
        cmocka_unit_test(an_inconclusive_gap_has_no_shares_and_no_fixes),
        cmocka_unit_test(the_trials_alone_give_the_same_answer_again),
    };
    return cmocka_run_group_tests(tests, case_folder_make, case_folder_remove);
}
