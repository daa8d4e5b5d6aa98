/* Simulated devices with small groups, or with a display's watchdog. */
#include "run/case_run.h"
#include "support/scripted.h"
#include "support/testing.h"
#include "workload/builtin.h"

static Result result;
static DeviceSet *devices;

static void begin(Script script)
{
    script_begin(&script);
    devices = script_devices(&result);
}

static void end(void)
{
    device_set_close(devices);
    result_release(&result);
}

static Case load_empty(void)
{
    Error error;
    Case model = case_on("empty", &devices->targets, &result.arena);
    for (size_t i = 0; i < model.side_count; i++)
        assert_ok(builtin_load(&BUILTIN_EMPTY, NULL, 0, &result.arena, &model.sides[i], &error));
    return model;
}

static const CaseResult *run(const Case *model)
{
    return case_run(devices, model, &(CaseOptions){.rule.samples = 2}, NULL, &result);
}

TEST(both_sides_take_the_block_that_the_smaller_device_allows)
{
    begin(script_quiet(2500));
    devices->items[API_OPENCL].info.limits.group_size = 256;
    Case model = load_empty();
    const CaseResult *entry = run(&model);
    assert_string_equal(entry->sides[0].launch, "<<<dim3(32,16,16), 256>>>");
    assert_string_equal(entry->sides[1].launch, "global 8192,16,16 local 256,1,1");
    assert_int_equal(entry->comparison_count, 1);
    assert_int_equal(entry->comparisons->differences.count, 0);
    assert_int_equal(entry->notes.count, 1);
    assert_near(params_number(&model.sides[0].params, "block"), 512, 0); /* the plan's own stays */
    end();
}

TEST(no_hold_comes_near_a_watchdog)
{
    begin(script_quiet(2500));
    OpenDevice *device = devices->items[API_CUDA].open;
    Job *delay;
    Error error;
    assert_ok(device_delay(device, 1e12, &delay, &error));
    uint64_t start = device->host.now();
    assert_ok(device_run(device, delay, &error));
    assert_in_range(device->host.now() - start, 10e6, 100e6);
    end();
}

TEST(a_long_kernel_is_warned_of_a_watchdog_only_where_there_is_one)
{
    for (int is_long = 0; is_long <= 1; is_long++) {
        begin(script_quiet(is_long ? 1.5e9 : 1e6));
        devices->items[API_OPENCL].info.has_watchdog = true;
        Case model = load_empty();
        const CaseResult *entry = run(&model);
        assert_null(notes_find(&entry->sides[0].notes, "near-display-watchdog"));
        assert_int_equal(notes_find(&entry->sides[1].notes, "near-display-watchdog") != NULL,
                         is_long);
        end();
    }
}

TEST(a_failure_beside_a_display_names_the_watchdog)
{
    Script script = script_quiet(2500);
    begin(script);
    script.fail_at_call = script_calls() + 1;
    end();
    begin(script);
    devices->items[API_CUDA].info.has_watchdog = true;
    Case model = load_empty();
    const CaseResult *entry = run(&model);
    assert_int_equal(entry->sides[0].status, SIDE_FAILED);
    assert_non_null(notes_find(&entry->sides[0].notes, "display-watchdog"));
    end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sides_take_the_block_that_the_smaller_device_allows),
        cmocka_unit_test(no_hold_comes_near_a_watchdog),
        cmocka_unit_test(a_long_kernel_is_warned_of_a_watchdog_only_where_there_is_one),
        cmocka_unit_test(a_failure_beside_a_display_names_the_watchdog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
