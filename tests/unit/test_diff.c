/* A CUDA recording against an OpenCL one, both made up here. CUDA tells no argument's name. */
#include "diff/divergence.h"
#include "diff/pairing.h"
#include "diff/summary.h"

#include "capture/format.h"
#include "source/binary.h"
#include "source/mangled.h"
#include "support/testing.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(float) };

typedef struct {
    Recording recording;
    float in[COUNT], before[COUNT], after[COUNT];
    bool out_is_unseen; /* its address lies in no allocation, and so was recorded as a number */
} Made;

static Arena arena;
static Error error;

#define KEEP(type, ...) ((type *)arena_copy(&arena, &(type){__VA_ARGS__}, sizeof(type)))

static const Content *content_of(const float *values)
{
    return KEEP(Content, content_hash(0, values, BYTES), BYTES, .stored = values);
}

static void fill(Made *made, float garbage)
{
    *made = (Made){0};
    for (size_t i = 0; i < COUNT; i++) {
        made->in[i] = (float)i + 1;
        made->before[i] = garbage;
        made->after[i] = 3 * made->in[i];
    }
}

/* One launch of a kernel that takes `in`, `out` and a count; under OpenCL, in the other order. */
static const Recording *launch(Made *made, Api api, const char *name)
{
    static RecordedParameter parameters[] = {{"n", "int", SPACE_PRIVATE, false},
                                             {"out", "float*", SPACE_GLOBAL, false},
                                             {"in", "float*", SPACE_GLOBAL, true}};
    static RecordedParameter untold[3];
    static const int64_t count = COUNT;
    Allocation *in = KEEP(Allocation, .size = BYTES),
               *out = KEEP(Allocation, .index = 1, .size = BYTES);
    RecordedKernel *kernel =
        KEEP(RecordedKernel, .name = name, .parameters = api == API_CUDA ? untold : parameters,
             .parameter_count = 3);
    RecordedArgument *arguments = arena_allocate(&arena, 3, sizeof *arguments);
    arguments[api == API_CUDA ? 0 : 2] =
        (RecordedArgument){PASSED_POINTER, BYTES, .allocation = in};
    arguments[1] = (RecordedArgument){PASSED_POINTER, BYTES, .allocation = out};
    if (made->out_is_unseen)
        arguments[1] = (RecordedArgument){PASSED_VALUE, sizeof count, .bytes = &count};
    arguments[api == API_CUDA ? 2 : 0] =
        (RecordedArgument){PASSED_VALUE, sizeof(int), .bytes = &count};
    Launch geometry = {api, {{api == API_CUDA ? 2 : COUNT, 1, 1}}, .group = {{COUNT / 2, 1, 1}}};
    Snapshot snapshots[] = {{in, content_of(made->in), content_of(made->in)},
                            {out, content_of(made->before), content_of(made->after)}};
    const Event *event =
        KEEP(Event, EVENT_LAUNCH,
             .launch = {
                 KEEP(RecordedCall, kernel, geometry, .arguments = arguments, .argument_count = 3),
                 arena_copy(&arena, snapshots, sizeof snapshots), made->out_is_unseen ? 1 : 2, 1});
    made->recording = (Recording){
        .api = api,
        .device = "",
        .ended = ENDED_BY_EXIT,
        .events = (Event *)event,
        .launches = arena_copy(&arena, &event, sizeof(Event *)),
        .kernels = arena_copy(&arena, &kernel, sizeof(RecordedKernel *)),
        .allocations = arena_copy(&arena, (Allocation *[]){in, out}, 2 * sizeof(Allocation *)),
        .allocation_count = 2,
        .event_count = 1,
        .launch_count = 1,
        .kernel_count = 1,
        .data_cap = 1};
    return &made->recording;
}

static ProgramResult compare(Made *cuda, Made *opencl, const char *opencl_name)
{
    Diff diff = {{launch(cuda, API_CUDA, "_ZN4grid6tripleIfEEvPKT_PS1_i"),
                  launch(opencl, API_OPENCL, opencl_name)},
                 .error = &error};
    ProgramResult program = {0};
    assert_ok(diff_pair(&diff, &error));
    DiffSearch search = search_begin(&diff);
    Divergence found = divergence_find(&search);
    assert_ok(diff.status);
    outcome_describe(&search, &found, &program, &arena);
    arena_release(&diff.arena);
    return program;
}

TEST(a_renamed_port_with_other_garbage_agrees)
{
    Made cuda, opencl;
    fill(&cuda, 0);
    fill(&opencl, 1e30F);
    cuda.after[COUNT - 1] = cuda.before[COUNT - 1]; /* padding, which neither kernel writes */
    opencl.after[COUNT - 1] = opencl.before[COUNT - 1];
    assert_int_equal(compare(&cuda, &opencl, "times_three").outcome, RESULTS_AGREE);
}

TEST(a_port_that_is_wrong_throughout_is_blamed_by_its_own_names)
{
    Made cuda, opencl;
    fill(&cuda, 0);
    fill(&opencl, 0);
    for (size_t i = 0; i < COUNT; i++)
        opencl.after[i] *= 2;
    ProgramResult program = compare(&cuda, &opencl, "triple_ocl");
    assert_int_equal(program.divergence.cause, CULPRIT_KERNEL);
    assert_string_equal(program.divergence.kernels[0], "grid::triple");
    assert_contains(program.evidence.items[0], "out[0], 3 (cuda) against 6 (opencl)");
    assert_contains(program.evidence.items[0], "constant factor");
}

TEST(an_input_that_nothing_wrote_is_blamed)
{
    Made cuda, opencl;
    fill(&cuda, 0);
    fill(&opencl, 0);
    opencl.in[9] = opencl.after[9] = 0;
    ProgramDivergence found = compare(&cuda, &opencl, "triple").divergence;
    assert_int_equal(found.cause, CULPRIT_UNINITIALISED);
    assert_string_equal(found.buffer, "in");
    assert_near(found.element, 9, 0);
}

TEST(an_output_behind_a_pointer_that_was_not_followed_is_no_agreement)
{
    Made cuda, other;
    fill(&cuda, 0);
    fill(&other, 0);
    cuda.out_is_unseen = true;
    ProgramResult program = compare(&cuda, &other, "triple");
    assert_int_equal(program.outcome, RESULTS_UNKNOWN);
    assert_non_null(notes_find(&program.reasons, "pointer-not-followed"));
}

TEST(large_arrays_are_compared_to_their_ends)
{
    enum { LANES = 3, VALUES = LANES * 300001, FIRST = 400000, NEVER_WRITTEN = 700000 };
    float *before[2], *after[2];
    for (size_t side = 0; side < 2; side++) {
        before[side] = arena_allocate(&arena, VALUES, sizeof(float));
        after[side] = arena_allocate(&arena, VALUES, sizeof(float));
        for (size_t i = 0; i < VALUES; i++)
            after[side][i] = 2;
    }
    after[1][FIRST] = after[1][VALUES - 1] = 3;
    before[0][NEVER_WRITTEN] = 2;
    before[1][NEVER_WRITTEN] = after[1][NEVER_WRITTEN] = 100;
    Type type = type_of(SCALAR_FLOAT, LANES);
    Arrays arrays = {{(char *)after[0], (char *)after[1]},
                     {(char *)before[0], (char *)before[1]},
                     {type, type},
                     .count = VALUES / LANES};
    Gap gap = arrays_gap(&arrays, 1e-4);
    assert_int_equal(gap.beyond, 2);
    assert_int_equal(gap.first, FIRST);
    assert_near(gap.largest, 1.0 / 3, 1e-9);
}

TEST(a_mangled_name_tells_its_parameters)
{
    Demangled kernel = demangle("_Z3mixPK6float4P4Bodyjd", &arena);
    const Parameter *parameters = kernel.parameters.items;
    assert_string_equal(kernel.name, "mix");
    require(kernel.parameters.count == 4, "it has four");
    assert_true(parameters[0].kind == TAKES_POINTER && parameters[0].size == 16);
    assert_true(parameters[1].kind == TAKES_POINTER && parameters[1].type.scalar == SCALAR_UNKNOWN);
    assert_true(parameters[2].type.scalar == SCALAR_UINT &&
                parameters[3].type.scalar == SCALAR_DOUBLE);
    assert_false(demangle("plain", &arena).has_parameters);
}

TEST(a_compiled_kernel_is_found_as_the_source_spells_it)
{
    static const char CODE[] = "\0.text._Z3addPf\0.text._Z3addPd\0.text._Z3sumILi8EEvPi";
    Binary binary = {CODE, sizeof CODE - 1};
    const char *symbol;
    assert_ok(binary_find_kernel(binary, "sum< 8 >", &arena, &symbol, &error));
    assert_string_equal(symbol, "_Z3sumILi8EEvPi");
    assert_fails(binary_find_kernel(binary, "add", &arena, &symbol, &error), STATUS_USAGE,
                 "_Z3addPd");
    assert_fails(binary_find_kernel(binary, "ad", &arena, &symbol, &error), STATUS_USAGE,
                 "unknown kernel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_renamed_port_with_other_garbage_agrees),
        cmocka_unit_test(a_port_that_is_wrong_throughout_is_blamed_by_its_own_names),
        cmocka_unit_test(an_input_that_nothing_wrote_is_blamed),
        cmocka_unit_test(an_output_behind_a_pointer_that_was_not_followed_is_no_agreement),
        cmocka_unit_test(large_arrays_are_compared_to_their_ends),
        cmocka_unit_test(a_mangled_name_tells_its_parameters),
        cmocka_unit_test(a_compiled_kernel_is_found_as_the_source_spells_it),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failed;
}
