/* Every result here is synthetic. */
#include "result/result_file.h"
#include "support/testing.h"

static Error error;

static double SAMPLES[] = {1350.125, 0.0625, 9876543210.5};
static Param CASE_PARAMS[] = {{"third", NULL, 1.0 / 3}, {"big", NULL, 0x1p60}, {"grid", "4x4", 0}};
static Param OWN_PARAMS[] = {{"third", NULL, 7}, {"extra", "yes", 0}};
static Figure FIGURES[] = {{"flops", {11520000, 11520000, 11520000}}, {"e", {2e-7, 1e-7, 3e-7}}};
static const char *WORDS[] = {"one", "two"};
static Note NOTES[] = {{"first", NOTE_REMARK, "Warning one"}, {"second", NOTE_WARNING, "two"}};

/* A result with every field set, to a value that no other field has. */
typedef struct {
    Run run;
    Target targets[2];
    SideResult sides[2];
    Comparison comparison;
    Estimate cause_ns[2];
    Cause causes[3];
    CaseResult entry;
    Result result;
} Whole;

static void fill(Whole *whole)
{
    const Series series = {true, {1350.125, 1349.5, 1351}, SAMPLES, 3};
    *whole = (Whole){
        .run = {"v", "c", "b", "d", "cmd", "h", "cpu", "sys", "unsaved", {FIGURES, 1}},
        .targets = {{"cuda:0", "cuda", "A", "gpu", "id", "drv", "kit", 52428800, 0},
                    {.name = "opencl:1", .api = "opencl", .device = "B"}},
        .sides = {{.target = 1,
                   .params = {CASE_PARAMS, 3},
                   .clocks[CLOCK_WALL] = series,
                   .causes = {whole->causes, 3}},
                  {0,
                   SIDE_OK,
                   STATUS_CHECK,
                   "m\n\"\\\t",
                   {OWN_PARAMS, 2},
                   "la",
                   "it",
                   "gr",
                   "wi",
                   "co",
                   "li",
                   "ma",
                   "ro",
                   "fl",
                   "pr",
                   "ve",
                   {NOTES, 2},
                   25e6,
                   16,
                   .clocks[CLOCK_WALL] = series,
                   .figures = {FIGURES, 2},
                   .matched = MATCHED_TWIN,
                   .failure = FAILURE_TIMEOUT}},
        .comparison =
            {1, 0, CLOCK_WALL, {1.25, 1.125, 1.5}, 0.0625, VERDICT_SLOWER, 8, true, {WORDS, 1}},
        .cause_ns = {{-5, -8, -2}, {2, -2, 6}},
        .causes = {{"roots", STANDING_NAMED, PART_MATH, &whole->cause_ns[0]},
                   {"subnormals", STANDING_NAMED, PART_MATH, &whole->cause_ns[1]},
                   {PART_CODE, STANDING_NOT_TRIED, PART_CODE, .detail = "why"}},
        .entry = {"w",
                  "l",
                  {CASE_PARAMS, 3},
                  "cold",
                  STOP_BUDGET,
                  {NOTES, 2},
                  whole->sides,
                  2,
                  &whole->comparison,
                  .comparison_count = 1},
        .result = {{0}, &whole->run, 1, whole->targets, 2, &whole->entry, 1, true}};
}

static Result round_trip(const Result *result)
{
    Text json = {0};
    Result copy = {0};
    result_encode(result, &json);
    assert_ok(result_decode(json.bytes, json.length, "pipe", &copy, &error));
    text_release(&json);
    return copy;
}

static void assert_strings(const char *const *actual, const char *expected, size_t count)
{
    Text joined = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&joined, "%s ", actual[i] ? actual[i] : "NULL");
    assert_string_equal(text_string(&joined), expected);
    text_release(&joined);
}

#define ASSERT_STRINGS(expected, ...)                                                              \
    assert_strings((const char *[]){__VA_ARGS__}, expected,                                        \
                   COUNT_OF(((const char *[]){__VA_ARGS__})))

static void assert_estimate(Estimate actual, double median, double low, double high)
{
    assert_near(actual.median, median, 0);
    assert_near(actual.low, low, 0);
    assert_near(actual.high, high, 0);
}

TEST(the_run_and_its_targets_come_back)
{
    Whole whole;
    fill(&whole);
    Result copy = round_trip(&whole.result);
    const Run *run = copy.runs;
    const Target *target = copy.targets;
    ASSERT_STRINGS("v c b d cmd h cpu sys NULL ", run->version, run->commit, run->build, run->date,
                   run->command, run->host, run->cpu, run->system, run->file);
    assert_near(figures_find(&run->time_spent, "flops")->median, 11520000, 0);
    ASSERT_STRINGS("cuda:0 cuda A gpu id drv kit NULL ", target->name, target->api, target->device,
                   target->kind, target->identity, target->driver, target->toolkit, target[1].kind);
    assert_near(target->l2_bytes, 52428800, 0);
    assert_true(copy.interrupted);
    result_release(&copy);
}

TEST(a_side_comes_back)
{
    Whole whole;
    fill(&whole);
    Result copy = round_trip(&whole.result);
    const SideResult *side = &copy.cases->sides[1];
    ASSERT_STRINGS("m\n\"\\\t la it gr wi li ma co ro fl pr ve two ", side->message, side->launch,
                   side->items, side->group, side->witness, side->library, side->math, side->code,
                   side->rounding, side->flags, side->precision, side->verification,
                   side->notes.items[1].text);
    assert_int_equal(copy.cases->sides[0].target, 1);
    assert_int_equal(side->exit_code, STATUS_CHECK);
    assert_int_equal(side->launches, 16);
    assert_true(side->matched == MATCHED_TWIN && side->failure == FAILURE_TIMEOUT);
    assert_int_equal(notes_find(&side->notes, "first")->severity, NOTE_REMARK);
    assert_int_equal(notes_find(&side->notes, "second")->severity, NOTE_WARNING);
    assert_near(side->measuring_ns, 25e6, 0);
    assert_true(params_equal(&side->params, &whole.sides[1].params));
    assert_true(params_equal(&copy.cases->sides[0].params, &whole.entry.params));
    assert_false(side->clocks[CLOCK_DEVICE].present);
    assert_estimate(side->clocks[CLOCK_WALL].ns, 1350.125, 1349.5, 1351);
    assert_int_equal(side->clocks[CLOCK_WALL].count, 3);
    assert_memory_equal(side->clocks[CLOCK_WALL].samples_ns, SAMPLES, sizeof SAMPLES);
    assert_estimate(*figures_find(&side->figures, "e"), 2e-7, 1e-7, 3e-7);
    result_release(&copy);
}

TEST(a_case_its_comparison_and_its_gap_come_back)
{
    Whole whole;
    fill(&whole);
    Result copy = round_trip(&whole.result);
    const CaseResult *entry = copy.cases;
    const Comparison *comparison = entry->comparisons;
    const Cause *causes = entry->sides->causes.items;
    ASSERT_STRINGS("w l cold two one roots math why ", entry->workload, entry->label, entry->cache,
                   entry->notes.items[1].text, comparison->differences.items[0], causes[0].name,
                   causes[0].part, causes[2].detail);
    assert_int_equal(entry->stop, STOP_BUDGET);
    assert_true(comparison->first == 1 && comparison->second == 0 && comparison->separate_runs);
    assert_true(comparison->clock == CLOCK_WALL && comparison->verdict == VERDICT_SLOWER);
    assert_int_equal(comparison->blocks, 8);
    assert_near(comparison->margin, 0.0625, 0);
    assert_estimate(comparison->ratio, 1.25, 1.125, 1.5);
    assert_estimate(*causes[0].ns, -5, -8, -2);
    assert_true(causes[2].standing == STANDING_NOT_TRIED && !causes[2].ns);
    result_release(&copy);
}

TEST(the_gap_is_written_as_the_sum_of_the_causes)
{
    Whole whole;
    fill(&whole);
    Text json = {0};
    result_encode(&whole.result, &json);
    assert_contains(json.bytes, "{\"cause\": \"math\", \"detail\": \"roots; subnormals\", "
                                "\"median_ns\": -3, \"ci_ns\": [-8, 2]}, "
                                "{\"cause\": \"code generation\", \"detail\": \"why\"}");
    text_release(&json);
}

TEST(a_file_of_0_1_0_gains_codes_and_causes_and_keeps_its_gap)
{
    char json[] = "{'format':1,'run':{'command':'run k.ini --set token=s3'},"
                  "'targets':[{'name':'t','api':'cuda','device':'d'}],'cases':[{'workload':'k.ini',"
                  "'notes':['A remark.','Warning: the two sides` outputs differ.'],'sides':["
                  "{'target':'t','status':'ok','verification':'no values were compared, for lack',"
                  "'clocks':{'wall':{'median_ns':1,'ci_ns':[1,1]}}},"
                  "{'target':'t','status':'ok','verification':'the two sides` outputs agree',"
                  "'clocks':{'wall':{'median_ns':3,'ci_ns':[3,3]}}}],"
                  "'comparison':{'clock':'wall','ratio':3,'ci':[3,3],'verdict':'slower'},"
                  "'gap':[{'cause':'math','median_ns':2,'ci_ns':[1,3]}]}]}";
    for (char *at = json; (at = strpbrk(at, "'`")); at++)
        *at = *at == '`' ? '\'' : '"';
    Result old = {0};
    assert_ok(result_decode(json, strlen(json), "f", &old, &error));
    Result copy = round_trip(&old);
    const CaseResult *entry = copy.cases;
    assert_string_equal(copy.runs->command, "run k.ini --set token=REDACTED");
    assert_int_equal(notes_find(&entry->notes, "unknown")->severity, NOTE_REMARK);
    assert_int_equal(notes_find(&entry->notes, NOTE_OUTPUTS_DIFFER)->severity, NOTE_WARNING);
    assert_int_equal(entry->sides[0].matched, MATCHED_NOTHING);
    assert_int_equal(entry->sides[1].matched, MATCHED_TWIN);
    assert_int_equal(entry->sides[1].causes.count, 1);
    assert_int_equal(entry->sides[1].causes.items->standing, STANDING_MEASURED);
    assert_string_equal(entry->sides[1].causes.items->part, PART_MATH);
    assert_estimate(*entry->sides[1].causes.items->ns, 2, 1, 3);
    result_release(&copy);
    result_release(&old);
}

TEST(numbers_are_short_and_samples_share_a_line)
{
    Whole whole;
    fill(&whole);
    whole.sides[0].clocks[CLOCK_WALL].samples_ns = (double[]){0.1 + 0.2, 94912.0009, 3e9};
    whole.entry.params = whole.sides[0].params = (Params){CASE_PARAMS + 1, 2}; /* no third */
    Text json = {0};
    result_encode(&whole.result, &json);
    assert_contains(json.bytes, "\"samples_ns\": [0.3, 94912.001, 3000000000]");
    assert_contains(json.bytes, "\"big\": 1152921504606846976,");
    assert_contains(json.bytes, "\"measuring_ns\": 25000000,");
    text_release(&json);
}

TEST(a_result_may_be_empty)
{
    Result copy = round_trip(&(Result){0});
    assert_true(copy.run_count == 1 && copy.target_count == 0 && copy.case_count == 0);
    result_release(&copy);
}

TEST(bytes_that_are_not_utf8_are_spelled_out)
{
    Whole whole;
    fill(&whole);
    whole.targets[0].device = "\xb5s \xc2\xb5s \xed\xa0\x80 \x1b \xe2\x82";
    Result copy = round_trip(&whole.result);
    assert_string_equal(copy.targets[0].device, "\\xb5s \xc2\xb5s \\xed\\xa0\\x80 \x1b \\xe2\\x82");
    result_release(&copy);
}

TEST(a_number_that_is_not_finite_costs_only_itself)
{
    Whole whole;
    fill(&whole);
    whole.sides[0].clocks[CLOCK_WALL].ns.high = INFINITY;
    whole.sides[1].clocks[CLOCK_WALL].samples_ns = (double[]){1, NAN, 3};
    whole.sides[1].figures = (Figures){&(Figure){"e", {NAN, NAN, NAN}}, 1};
    whole.sides[1].params = (Params){&(Param){"limit", NULL, INFINITY}, 1};
    whole.cause_ns[0].median = NAN;
    Result copy = round_trip(&whole.result);
    const SideResult *sides = copy.cases->sides;
    assert_false(sides[0].clocks[CLOCK_WALL].present);
    assert_contains(sides[0].notes.items[0].text, "not a number");
    assert_int_equal(sides[1].clocks[CLOCK_WALL].count, 2);
    assert_string_equal(params_text(&sides[1].params, "limit"), "inf");
    assert_int_equal(copy.cases->comparison_count, 0);
    assert_null(sides[0].causes.items[0].ns);
    result_release(&copy);
}

TEST(wrong_output_keeps_neither_clocks_nor_ratio)
{
    Whole whole;
    fill(&whole);
    whole.sides[0].status = whole.sides[1].status = SIDE_WRONG;
    Text json = {0};
    result_encode(&whole.result, &json);
    assert_null(strstr(json.bytes, "clocks"));
    assert_null(strstr(json.bytes, "\"ratio\""));
    text_release(&json);
}

TEST(a_minimal_file_takes_the_defaults)
{
    char json[] =
        "{'format':1,'targets':[{'name':'t','api':'cuda','device':'d'}],'cases':["
        "{'workload':'w','params':{'n':2,'m':3},'sides':["
        "{'target':'t','status':'ok','clocks':{'device':{'median_ns':4000,'ci_ns':[0,5e3]}}},"
        "{'target':'t','status':'ok','params':{'n':5},"
        "'clocks':{'device':{'median_ns':0,'ci_ns':[0,0]}}},"
        "{'target':'t','status':'unsupported'}],"
        "'comparison':{'clock':'device','ratio':1,'ci':[1,1],'verdict':'same'}}]}";
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    Result result = {0};
    assert_ok(result_decode(json, strlen(json), "f", &result, &error));
    const SideResult *sides = result.cases->sides;
    assert_int_equal(result.run_count, 1);
    assert_near(params_number(&sides[0].params, "n"), 2, 0);
    assert_near(params_number(&sides[1].params, "n"), 5, 0);
    assert_near(params_number(&sides[1].params, "m"), 3, 0);
    assert_int_equal(sides[2].exit_code, 3);
    assert_near(result.cases->comparisons->margin, 0.05, 1e-12); /* 0.2 us of 4 us */
    result_release(&result);
}

TEST(a_file_cut_anywhere_is_called_truncated)
{
    Whole whole;
    fill(&whole);
    whole.run.cpu = "\xc2\xb5 \xf0\x9f\x99\x82 \x1b";
    Text json = {0};
    result_encode(&whole.result, &json);
    for (size_t length = 1; length + 1 < json.length; length++) {
        Result result = {0};
        assert_fails(result_decode(json.bytes, length, "f", &result, &error), STATUS_USAGE,
                     "f is truncated");
        result_release(&result);
    }
    text_release(&json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_run_and_its_targets_come_back),
        cmocka_unit_test(a_side_comes_back),
        cmocka_unit_test(a_case_its_comparison_and_its_gap_come_back),
        cmocka_unit_test(the_gap_is_written_as_the_sum_of_the_causes),
        cmocka_unit_test(a_file_of_0_1_0_gains_codes_and_causes_and_keeps_its_gap),
        cmocka_unit_test(numbers_are_short_and_samples_share_a_line),
        cmocka_unit_test(a_result_may_be_empty),
        cmocka_unit_test(bytes_that_are_not_utf8_are_spelled_out),
        cmocka_unit_test(a_number_that_is_not_finite_costs_only_itself),
        cmocka_unit_test(wrong_output_keeps_neither_clocks_nor_ratio),
        cmocka_unit_test(a_minimal_file_takes_the_defaults),
        cmocka_unit_test(a_file_cut_anywhere_is_called_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
