/* Hashing, comparing and copying two replays' memory where it lies, on every pair of devices. */
#include "diff/resident.h"

#include "backend/platform.h"
#include "data/pass.h"
#include "support/testing.h"

#include <stdlib.h>

enum { COUNT = (1 << 20) + 3, SIZE = COUNT * sizeof(float), PART = 4096 };

static Error error;
static ReplaySide sides[2];
static Resident *resident;
static Allocation allocations[2];
static Bytes wholes[2];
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
    resident = resident_open(sides);
    return 0;
}

static int end(void **state)
{
    (void)state;
    resident_close(resident);
    return 0;
}

static uint64_t hash_on_host(const float *of, Bytes bytes)
{
    uint64_t hash;
    Data data = data_on_host((const char *)of + bytes.offset, bytes.size);
    assert_ok(data_hash(&data, &hash, &error));
    return hash;
}

TEST(a_hash_is_of_the_bytes_at_the_time_it_was_asked_for)
{
    enum { HASHES = HASH_LOG_LENGTH + 100, WRITTEN_AT = 500 };
    static uint64_t hashes[HASHES];
    for (size_t side = 0; side < 2; side++) {
        const Allocation *own = &allocations[side];
        const Bytes parts[] = {wholes[side], {own, PART, PART + 1}, {own, 4, 7}, {own, 0, 12}};
        Bytes asked[HASHES];
        put(side, before);
        for (size_t i = 0; i < HASHES; i++) {
            if (i == WRITTEN_AT) { /* in a new pass, and so in new memory */
                assert_ok(replay_begin(sides[side].replay, sides[side].queue, 0, &error));
                put(side, values[0]);
            }
            asked[i] = parts[i % 250 < COUNT_OF(parts) ? i % 250 : 1];
            assert_ok(resident_hash(resident, side, asked[i], &hashes[i], &error));
        }
        assert_ok(resident_collect(resident, &error));
        for (size_t i = 0; i < HASHES; i++)
            assert_int_equal(hashes[i],
                             hash_on_host(i < WRITTEN_AT ? before : values[0], asked[i]));
    }
}

static Screening screened(Scalar scalar)
{
    Screening screening;
    put(0, before);
    assert_ok(resident_keep(resident, 0, 1, wholes[0], &error));
    for (size_t side = 0; side < 2; side++)
        put(side, values[side]);
    assert_ok(resident_screen(resident, wholes, 1, type_of(scalar, 1), 0, &screening, &error));
    return screening;
}

TEST(only_what_may_be_a_fault_is_suspect)
{
    assert_true(screened(SCALAR_FLOAT).is_equal);
    for (size_t i = 0; i < COUNT; i += 3)
        values[1][i] = nextafterf(values[0][i], 0);
    Screening rounded = screened(SCALAR_FLOAT);
    assert_true(!rounded.is_equal && !rounded.is_suspect);
    assert_near(rounded.largest, 0x1p-23, 1e-9);
    assert_true(screened(SCALAR_INT).is_suspect && screened(SCALAR_UNKNOWN).is_suspect);
    values[1][COUNT - 1] *= 1.001F;
    assert_true(screened(SCALAR_FLOAT).is_suspect);
    for (size_t i = 0; i < COUNT; i++)
        values[1][i] = before[i] + 8e-6F;
    assert_true(screened(SCALAR_FLOAT).is_suspect);
    assert_ok(resident_kept(resident, 0, 1, values[1], &error));
    assert_memory_equal(values[1], before, SIZE);
}

TEST(the_second_gets_the_first_s_bytes_and_no_others)
{
    static const uint64_t PLACES[][3] = {
        {0, 0, SIZE}, {PART, 0, SIZE - PART}, {0, 4, 9}, {0, PART, 6}};
    static char expected[SIZE];
    put(0, before);
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        const uint64_t *place = PLACES[i];
        Bytes bytes[2] = {{allocations, place[0], place[2]}, {allocations + 1, place[1], place[2]}};
        put(1, values[0]);
        memcpy(expected, values[0], SIZE);
        memcpy(expected + place[1], (char *)before + place[0], place[2]);
        assert_ok(resident_equalise(resident, bytes, &error));
        assert_ok(replay_read(sides[1].replay, sides[1].queue, allocations + 1, values[1], &error));
        assert_true(memcmp((char *)values[1], expected, SIZE) == 0);
    }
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
    wholes[index] = (Bytes){lists[index], .size = SIZE};
    recordings[index] =
        (Recording){.api = api, .device = "", .allocations = &lists[index], .allocation_count = 1};
    *side = (ReplaySide){&recordings[index], .info = platform->devices.items[device],
                         .backend = platform->backend};
    print_message("%s:%zu, %s\n", API_NAMES[api], device, side->info.name.text);
    TRY(side->backend->open(device, &side->device, &error));
    TRY(side->backend->open_queue(side->device, &side->queue, &error));
    return replay_open(side->recording, side->backend, side->device, &side->replay, &error);
}

static int test_pair(const Platform *const platforms[2], const size_t devices[2])
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_hash_is_of_the_bytes_at_the_time_it_was_asked_for, begin,
                                        end),
        cmocka_unit_test_setup_teardown(only_what_may_be_a_fault_is_suspect, begin, end),
        cmocka_unit_test_setup_teardown(the_second_gets_the_first_s_bytes_and_no_others, begin,
                                        end),
    };
    int failures = 0;
    for (size_t i = 0; i < 2; i++)
        if (open_side(i, platforms[i], devices[i]) != STATUS_OK) {
            print_error("%s\n", error.message);
            return 1;
        }
    for (size_t i = 0; i < 2; i++) {
        setenv("TWINBENCH_DATA", i ? "device" : "host", true);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    for (ReplaySide *side = sides; side < sides + 2; side++) {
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
