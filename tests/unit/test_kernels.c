/* What diff makes of the kernels of CUDA recordings that are made up here. */
#include "diff/kernels.h"
#include "support/testing.h"

static Arena arena;

#define KEEP(type, ...) ((type *)arena_copy(&arena, &(type){__VA_ARGS__}, sizeof(type)))

/* One launch of each name. Each is a build of its own, and takes what `given` has. */
static Recording launches_of(Api api, const char *const names[], size_t count, RecordedLaunch given)
{
    Recording made = {.api = api,
                      .launches = arena_allocate(&arena, count, sizeof(Event *)),
                      .kernels = arena_allocate(&arena, count, sizeof(RecordedKernel *)),
                      .launch_count = count,
                      .kernel_count = count};
    for (size_t i = 0; i < count; i++) {
        RecordedCall *call = arena_copy(&arena, given.call, sizeof *call);
        call->kernel = made.kernels[i] =
            KEEP(RecordedKernel, i, names[i], .parameters = KEEP(RecordedParameter, 0),
                 .launch_count = 1);
        made.launches[i] =
            KEEP(Event, EVENT_LAUNCH,
                 .launch = {call, given.snapshots, given.snapshot_count, (uint32_t)i + 1});
    }
    return made;
}

static size_t kernels_beside(const char *first, const char *second)
{
    RecordedLaunch bare = {.call = &(RecordedCall){0}};
    Recording cuda =
        launches_of(API_CUDA, (const char *[]){"_Z4scanIfEvv", "_Z4scanIdEvv"}, 2, bare);
    Recording opencl = launches_of(API_OPENCL, (const char *[]){first, second}, 2, bare);
    return kernels_find(&cuda, &opencl, &arena).count;
}

TEST(a_template_is_one_kernel_where_the_port_builds_one_for_each_instance)
{
    assert_int_equal(kernels_beside("scan", "other"), 1);
    assert_int_equal(kernels_beside("prefix", "prefix"), 1);
    assert_int_equal(kernels_beside("prefix_float", "prefix_double"), 2);
}

TEST(a_later_piece_of_a_mapped_array_has_the_type_of_its_pointer)
{
    enum { PIECE = 4096, COUNT = 4 };
    static const unsigned PLACES[COUNT] = {1, 2, 3, 5}; /* the last is of another array */
    const Allocation *pieces[COUNT];
    Snapshot snapshots[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        pieces[i] = KEEP(Allocation, i, PIECE, .address = (uint64_t)PLACES[i] * PIECE,
                         .flags = ALLOCATION_PIECE);
        snapshots[i] = (Snapshot){.allocation = pieces[i]};
    }
    RecordedCall call = {.arguments =
                             &(RecordedArgument){PASSED_POINTER, PIECE, .allocation = pieces[0]},
                         .argument_count = 1,
                         .reached = pieces + 1,
                         .reached_count = COUNT - 1};
    Recording made = launches_of(API_CUDA, (const char *[]){"_Z4tailPf"}, 1,
                                 (RecordedLaunch){&call, snapshots, .snapshot_count = COUNT});
    const Operand *operands = kernels_find(&made, NULL, &arena).items->operands;
    for (size_t i = 0; i < COUNT; i++) {
        Region region = operand_region(&operands[i], made.launches[0]);
        assert_ptr_equal(region.allocation, pieces[i]);
        assert_int_equal(region.type.scalar, i < COUNT - 1 ? SCALAR_FLOAT : SCALAR_UNKNOWN);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_is_one_kernel_where_the_port_builds_one_for_each_instance),
        cmocka_unit_test(a_later_piece_of_a_mapped_array_has_the_type_of_its_pointer),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failed;
}
