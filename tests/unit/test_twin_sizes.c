/* Two targets of one API are twins, as two APIs are. */
#include "support/testing.h"
#include "verify/inspect.h"

static BufferSpec buffer = {"x", ROLE_INOUT, .type = {SCALAR_UNKNOWN, 1}, .count = 960};
static Argument argument = {ARGUMENT_BUFFER};
static Step step = {.call = {.arguments = &argument, .argument_count = 1}}, *steps = &step;

static Side side_on(const char *name, size_t device)
{
    return (Side){name, {API_OPENCL, true, device}, .buffers = &buffer, .buffer_count = 1};
}

TEST(two_devices_must_give_a_struct_one_size)
{
    Arena arena = {0};
    Notes notes = {0};
    Error error;
    Side a = side_on("opencl", 0), b = side_on("opencl2", 1);
    Inspection narrow = {&step.call, .parameters = &(Parameter){.size = 12}};
    Inspection wide = {&step.call, .parameters = &(Parameter){.size = 16}};
    assert_ok(check_twin_sizes(&a, &wide, &b, &wide, &arena, &notes, &error));
    assert_fails(check_twin_sizes(&a, &narrow, &b, &wide, &arena, &notes, &error), STATUS_CHECK,
                 "12 bytes in opencl and 16 in opencl2");
    arena_release(&arena);
}

TEST(sides_of_one_api_are_twins_only_with_the_same_variant_and_values)
{
    Arena arena = {0};
    Side a = side_on("opencl", 0), b = side_on("opencl2", 1), tiled = b;
    Kernels kernels = {.steps = {&steps, 1}};
    tiled.variant = "tiled";
    assert_int_equal(twin_kernel_count(&a, &kernels, &b, &kernels), 1);
    assert_int_equal(twin_kernel_count(&a, &kernels, &tiled, &kernels), 0);
    params_set_number(&b.params, &arena, "tile", 32);
    assert_int_equal(twin_kernel_count(&a, &kernels, &b, &kernels), 0);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_devices_must_give_a_struct_one_size),
        cmocka_unit_test(sides_of_one_api_are_twins_only_with_the_same_variant_and_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
