/* Hashing a replay's memory where it lies, and screening it against another device's log. */
#include "diff/walk.h"

#include "backend/platform.h"
#include "data/pass.h"
#include "support/testing.h"

#include <stdlib.h>

enum { COUNT = (1 << 20) + 3, SIZE = COUNT * sizeof(float) };

static Error error;
static ReplaySide sides[2];
static Resident residents[2];
static BatchRoom room;
static Allocation allocations[2];
static float before[COUNT], values[2][COUNT];

static void put(size_t side, const float *from)
{
    assert_ok(
        replay_write(sides[side].replay, sides[side].queue, &allocations[side], from, &error));
}

static int begin(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT; i++) {
        before[i] = 1 + (float)random_unit(0, i);
        values[0][i] = values[1][i] = before[i] + 4e-6F;
    }
    for (size_t side = 0; side < 2; side++)
        assert_ok(replay_begin(sides[side].replay, sides[side].queue, REPLAY_POISON, &error));
    return 0;
}

static uint64_t hash_on_host(const float *of)
{
    uint64_t hash;
    Data data = data_on_host(of, SIZE);
    assert_ok(data_hash(&data, &hash, &error));
    return hash;
}

TEST(a_hash_is_of_the_bytes_at_the_time_it_was_asked_for)
{
    enum { HASHES = 600, WRITTEN_AT = 20 }; /* whose groups go round the ring */
    static uint64_t hashes[HASHES];
    const uint64_t expected[2] = {hash_on_host(before), hash_on_host(values[0])};
    for (size_t side = 0; side < 2; side++) {
        put(side, before);
        for (size_t i = 0; i < HASHES; i++) {
            if (i == WRITTEN_AT) { /* in a new pass, and so in new memory */
                assert_ok(replay_begin(sides[side].replay, sides[side].queue, 0, &error));
                put(side, values[0]);
            }
            assert_ok(resident_hash(&residents[side], &allocations[side], &hashes[i], &error));
        }
        assert_true(resident_is_ready(&residents[side]));
        assert_ok(resident_collect(&residents[side], &error));
        for (size_t i = 0; i < HASHES; i++)
            assert_int_equal(hashes[i], expected[i >= WRITTEN_AT]);
    }
}

/* The first logs `before` and its values, and the second screens its own against those. */
static Share screened(void)
{
    enum { STRIDE = SIZE + 4 };
    Share found;
    assert_ok(batch_room_reserve(&room, residents, 0, 2 * (size_t)STRIDE, &error));
    for (size_t side = 0; side < 2; side++) {
        Resident *own = &residents[side];
        ResidentPass pass = {side ? RESIDENT_SCREEN : RESIDENT_KEEP,
                             1,
                             0,
                             SIZE,
                             side * STRIDE,
                             STRIDE,
                             {1e-4, 0, SCALAR_FLOAT},
                             steepness_for(SCALAR_FLOAT, 1e-4)};
        ResidentJob job;
        assert_ok(batch_room_enter(&room, side, 2 * (size_t)STRIDE, &error));
        assert_ok(resident_rewind(own, &error));
        assert_ok(resident_job(own, pass, resident_borrow(own, &allocations[side]),
                               room.logs[side].buffer, &job, &error));
        for (size_t version = side; version < 2; version++) {
            put(side, version ? values[side] : before);
            assert_ok(resident_enqueue(own, &job, &found, &error));
        }
        assert_ok(resident_collect(own, &error));
        assert_ok(batch_room_leave(&room, side, &error));
        resident_job_release(own, &job);
    }
    batch_room_release(&room);
    assert_ok(replay_read(sides[1].replay, sides[1].queue, &allocations[1], values[1], &error));
    return found;
}

TEST(a_screen_counts_what_may_be_a_fault_and_takes_only_the_other_values)
{
    assert_int_equal(screened().unequal, 0);
    for (size_t i = 0; i < COUNT; i += 3)
        values[1][i] = nextafterf(values[0][i], 0);
    float wrong = values[1][COUNT - 2] *= 1.001F;
    Share rounded = screened();
    assert_int_equal(rounded.unequal, (COUNT + 2) / 3 + 1);
    assert_int_equal(rounded.total, 1 + ONE_STEEP);
    assert_near(rounded.largest, 0x1p-23, 1e-9);
    assert_true(values[1][COUNT - 2] == wrong);
    values[1][COUNT - 2] = values[0][COUNT - 2];
    assert_memory_equal(values[1], values[0], SIZE);
    for (size_t i = 0; i < COUNT; i++)
        values[1][i] = before[i] + 8e-6F;
    assert_int_equal(screened().total, COUNT * ONE_STEEP);
}

static Status open_side(size_t index, const Platform *platform, size_t device)
{
    static Recording recordings[2];
    static Allocation *lists[2];
    ReplaySide *side = &sides[index];
    Api api = platform->backend->api;
    allocations[index] =
        (Allocation){.size = SIZE, .address = api == API_CUDA ? 0x6f1200000000 : 0};
    lists[index] = &allocations[index];
    recordings[index] =
        (Recording){.api = api, .device = "", .allocations = &lists[index], .allocation_count = 1};
    *side = (ReplaySide){&recordings[index], .info = platform->devices.items[device],
                         .backend = platform->backend};
    residents[index] = (Resident){.side = side};
    print_message("%s:%zu, %s\n", API_NAMES[api], device, side->info.name.text);
    TRY(side->backend->open(device, &side->device, &error));
    TRY(side->backend->open_queue(side->device, &side->queue, &error));
    return replay_open(side->recording, side->backend, side->device, &side->replay, &error);
}

static int test_pair(const Platform *const platforms[2], const size_t devices[2])
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_hash_is_of_the_bytes_at_the_time_it_was_asked_for, begin),
        cmocka_unit_test_setup(a_screen_counts_what_may_be_a_fault_and_takes_only_the_other_values,
                               begin),
    };
    for (size_t i = 0; i < 2; i++)
        if (open_side(i, platforms[i], devices[i]) != STATUS_OK) {
            print_error("%s\n", error.message);
            return 1;
        }
    setenv("TWINBENCH_DATA", "device", true);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (ReplaySide *side = sides; side < sides + 2; side++) {
        resident_close(&residents[side - sides]);
        replay_close(side->replay);
        side->backend->close_queue(side->queue);
        side->backend->close(side->device);
    }
    return failures;
}

/* Each API's best device, against itself and against the other's. */
int main(void)
{
    static Platforms platforms;
    int failures = 0;
    for (size_t pair = 0; pair < (size_t)API_COUNT * API_COUNT; pair++) {
        const Platform *both[2] = {platform_get(&platforms, (Api)(pair / API_COUNT)),
                                   platform_get(&platforms, (Api)(pair % API_COUNT))};
        size_t best[2] = {0};
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < both[side]->devices.count; i++)
                if (both[side]->devices.items[i].kind < both[side]->devices.items[best[side]].kind)
                    best[side] = i;
        if (both[0]->devices.count && both[1]->devices.count)
            failures += test_pair(both, best);
    }
    return failures;
}
