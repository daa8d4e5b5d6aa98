#include "recording/private.h"
#include "support/testing.h"

static const uint64_t START = 1000;

static Event call(uint32_t thread, uint64_t start_ns, uint64_t end_ns)
{
    return (Event){.kind = EVENT_OTHER,
                   .thread = thread,
                   .host_start_ns = START + start_ns,
                   .host_end_ns = START + end_ns};
}

TEST(pauses_take_no_time_even_where_they_overlap)
{
    Event events[] = {call(1, 10, 20), call(2, 15, 45), call(1, 70, 80)};
    PauseRecord pauses[] = {
        {START + 40, START + 60}, {START + 20, START + 50}, {START + 25, START + 30}};
    Recording recording = {.events = events, .event_count = 3, .thread_count = 2};
    timeline_settle(&recording, START, START + 100, pauses, COUNT_OF(pauses));
    assert_int_equal(recording.paused_ns, 40);
    assert_int_equal(recording.whole_ns, 60);
    assert_int_equal(events[0].host_end_ns, 20);
    assert_int_equal(events[1].host_end_ns, 20);
    assert_int_equal(events[2].host_start_ns, 30);
}

TEST(a_kernel_that_runs_through_a_pause_keeps_its_length)
{
    Event events[] = {call(1, 10, 20), call(1, 70, 80)};
    events[0].device_start_ns = START + 15;
    events[0].device_end_ns = START + 45;
    Recording recording = {.events = events, .event_count = 2, .thread_count = 1};
    timeline_settle(&recording, START, 0, &(PauseRecord){START + 30, START + 40}, 1);
    assert_int_equal(events[0].device_start_ns, 15);
    assert_int_equal(events[0].device_end_ns, 45);
    assert_int_equal(events[1].device_end_ns, 0);
    assert_int_equal(recording.whole_ns, 70); /* its last call, since its end is unknown */
}

TEST(an_untimed_launch_takes_its_kernels_last_length_behind_its_queue_and_says_so)
{
    RecordedKernel kernels[] = {{.index = 0}, {.index = 1}};
    RecordedCall calls[] = {{.kernel = &kernels[0]}, {.kernel = &kernels[1]}};
    Event events[] = {call(1, 10, 12), call(1, 12, 14), call(1, 14, 16), call(1, 70, 72)};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        events[i].kind = EVENT_LAUNCH;
        events[i].launch.call = &calls[i == 2];
        events[i].estimated = i > 0;
    }
    events[0].device_start_ns = START + 20;
    events[0].device_end_ns = START + 25;
    Recording recording = {.events = events,
                           .event_count = 4,
                           .launch_count = 4,
                           .kernel_count = 2,
                           .thread_count = 1};
    timeline_settle(&recording, START, START + 100, NULL, 0);
    assert_true(events[1].device_start_ns == 25 && events[1].device_end_ns == 30);
    assert_true(events[1].estimated && events[3].estimated);
    assert_true(!events[2].estimated && !events[2].device_end_ns);
    assert_true(events[3].device_start_ns == 72 && events[3].device_end_ns == 77);
    arena_release(&recording.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pauses_take_no_time_even_where_they_overlap),
        cmocka_unit_test(a_kernel_that_runs_through_a_pause_keeps_its_length),
        cmocka_unit_test(
            an_untimed_launch_takes_its_kernels_last_length_behind_its_queue_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
