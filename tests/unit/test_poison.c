/* Guards of every type, on a simulated device, against what kernels do to them. */
#include "support/scripted.h"
#include "support/testing.h"
#include "verify/poison.h"

static PreparedSide prepared;
static Error error;

/* The scalar next to one end of a buffer. */
static size_t offset_of(Region region)
{
    const BufferSpec *buffer = &prepared.side->buffers[region.buffer];
    return region.part == PART_AFTER ? GUARD_BYTES + buffer_bytes(buffer)
                                     : GUARD_BYTES - scalar_size(buffer->type.scalar);
}

static long double neighbour(Region region, Scalar scalar)
{
    uint64_t bits;
    assert_ok(device_read(prepared.device, prepared.buffers[region.buffer], offset_of(region),
                          &bits, scalar_size(scalar), &error));
    return scalar_read(scalar, &bits, 0);
}

static void assert_guards_vary(Scalar scalar)
{
    enum { GUARDS = 4 };
    long double seen[ROUND_COUNT][GUARDS];
    for (Round round = 0; round < ROUND_COUNT; round++) {
        assert_ok(poison_all(&prepared, round, &error));
        assert_ok(poison_check_guards(&prepared, round, &error));
        for (size_t i = 0; i < GUARDS; i++)
            seen[round][i] = neighbour(region_at(prepared.side, i), scalar);
    }
    for (size_t i = 0; i < GUARDS; i++) {
        for (size_t j = 0; j < i; j++) /* a copy from one to another shows */
            assert_true(seen[ROUND_FIRST][i] != seen[ROUND_FIRST][j]);
        assert_true((seen[ROUND_TIMED][i] == 0) != (seen[ROUND_LAST][i] == 0));
        assert_true(seen[ROUND_FIRST][i] != seen[ROUND_SECOND][i]);
        if (scalar == SCALAR_UNKNOWN)
            continue;
        long double room =
            scalar_is_real(scalar) ? scalar_most(scalar) - (scalar == SCALAR_HALF ? 3e4 : 1e30) : 3;
        assert_true(seen[ROUND_FIRST][i] <= scalar_least(scalar) + room); /* it wins a minimum */
        assert_true(seen[ROUND_SECOND][i] >= scalar_most(scalar) - room);
    }
}

TEST(guards_differ_by_buffer_end_and_round_for_every_type)
{
    Result result;
    Script script = script_quiet(1000);
    script_begin(&script);
    DeviceSet *devices = script_devices(&result);
    OpenDevice *device;
    assert_ok(device_set_open(devices, devices->targets.items[0], &result, &device, &error));
    for (Scalar scalar = SCALAR_UNKNOWN; scalar <= SCALAR_DOUBLE; scalar++) {
        BufferSpec buffers[] = {{"x", ROLE_IN, .type = {scalar, 1}, .count = 7},
                                {"y", ROLE_OUT, .type = {scalar, 1}, .count = 7}};
        Side side = {.buffers = buffers, .buffer_count = 2, .checks.guards = true};
        assert_ok(prepared_build(&prepared, device, &side, MATH_DEFAULT, &error));
        assert_ok(prepared_open(&prepared, false, &error));
        assert_guards_vary(scalar);
        assert_ok(device_write(device, prepared.buffers[1], offset_of((Region){PART_BEFORE, 1}),
                               &(uint64_t){0}, scalar_size(scalar), &error));
        assert_fails(poison_check_guards(&prepared, ROUND_LAST, &error), STATUS_CHECK,
                     "before the start of y, at index -1");
        prepared_close(&prepared);
    }
    device_set_close(devices);
    result_release(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guards_differ_by_buffer_end_and_round_for_every_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
