/* The arithmetic of --explain, and the fitting of OpenCL's PTX to CUDA. The times are made up. */
#include "backend/parameters.h"
#include "explain/explain.h"
#include "explain/ptx.h"
#include "result/comparison.h"
#include "support/testing.h"

static Result result; /* lasts as long as the program */

static CaseResult *pair(double first_ns, double second_ns, double second_floor_ns,
                        const char *rounding)
{
    if (!result.run_count)
        result_begin(&result, NULL);
    CaseResult *entry = arena_allocate(&result.arena, 1, sizeof *entry);
    for (size_t i = 0; i < 2; i++) {
        SideResult *side = ARENA_PUSH(&result.arena, entry->sides, entry->side_count);
        side->target = result_target(&result, &(Target){.name = "cuda:0"});
        side->rounding = i ? rounding : "ieee";
        side->clocks[CLOCK_DEVICE] = (Series){true, .ns = estimate_exact(i ? second_ns : first_ns)};
        figures_set(&side->figures, &result.arena, FIGURE_FLOOR,
                    estimate_exact(i ? second_floor_ns : 1000));
    }
    comparison_add(&result, entry,
                   (Comparison){0, 1, CLOCK_DEVICE, estimate_exact(second_ns / first_ns),
                                .margin = margin_for(first_ns, ON_GPUS)});
    return entry;
}

TEST(the_parts_add_up_to_the_gap)
{
    CaseResult *entry = pair(200e3, 100e3, 1200, "approximate");
    Experiments experiments = {pair(200e3, 203e3, 900, "ieee"), pair(200e3, 202e3, 1000, "ieee"),
                               NULL};
    gap_divide(entry, &experiments, &result.arena);
    static const double EXPECTED_NS[] = {200, -103300, 2000, 1100};
    assert_int_equal(entry->gap_count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_near(entry->gap[i].ns.median, EXPECTED_NS[i], 1e-6);
}

TEST(drift_between_runs_is_not_put_down_to_math_that_is_alike)
{
    CaseResult *entry = pair(3000, 3100, 1000, "ieee");
    gap_divide(entry, &(Experiments){pair(3000, 2700, 1000, "ieee"), NULL, "it crashed"},
               &result.arena);
    assert_near(entry->gap[1].ns.high, 0, 0);
    assert_false(entry->gap[2].measured);
    assert_string_equal(entry->gap[2].detail, "it crashed");
    assert_near(entry->gap[3].ns.median, 100, 1e-6);
}

TEST(only_single_precision_division_makes_rounding_matter)
{
    assert_null(rounding_that_matters("approximate", "div.rn.f64 %fd1; div.s32 %r1; add.f32 %f1;"));
    assert_string_equal(rounding_that_matters("approximate", "sqrt.approx.f32 %f1;"),
                        "approximate");
    assert_string_equal(rounding_that_matters("native", NULL), "native");
}

static const char PTX[] = ".address_size 64\n"
                          ".entry sum_wide(\n)\n{\n\tadd.f64 %fd1, %fd1, %fd1;\n}\n"
                          ".entry sum(\n\t.param .u64 .ptr .shared .align 4 sum_param_0,\n"
                          "\t.param .u64 .ptr .shared .align 4 sum_param_1\n)\n{\n"
                          "\t.reg .f64 %fd<3>;\n"
                          "\tld.param.u64 \t%rd7, [sum_param_1];\n"
                          "\tmov.b32 %r3, %envreg3;\n\tmov.b32 %r4, %envreg7;\n"
                          "\tcvt.f64.f32 %fd1, %f1;\n\tmul.f64 %fd2, %fd1, %fd1;\n}\n";

TEST(doubles_are_counted_in_one_kernels_instructions)
{
    assert_int_equal(ptx_count_doubles(PTX, "sum"), 2);
    assert_int_equal(ptx_count_doubles(PTX, "sum_wide"), 1);
}

TEST(what_opencls_runtime_supplies_is_written_into_the_ptx)
{
    Argument locals[] = {{ARGUMENT_LOCAL, .size = 100}, {ARGUMENT_LOCAL, .size = 256}};
    KernelCall cuda, opencl = {"sum", .launch = {API_OPENCL, {{1024, 1, 1}}, .group_auto = true},
                               .arguments = locals, .argument_count = 2};
    Shape block = {{64, 1, 1}};
    Error error;
    const char *ptx = PTX, *unknown = "mov.b32 %r1, %envreg12;";
    assert_ok(ptx_call_for_cuda(&ptx, &opencl, block, &result.arena, &cuda, &error));
    assert_string_equal(launch_format(&cuda.launch).text, "<<<16, 64, 384>>>");
    assert_contains(ptx, "mov.u64 %rd7, twinbench_local;\n\tadd.u64 %rd7, %rd7, 128;");
    assert_contains(ptx, "%r3, 0;\n\tmov.b32 %r4, %nctaid.y;");
    assert_null(strstr(ptx, ".ptr .shared"));
    assert_fails(ptx_call_for_cuda(&unknown, &opencl, block, &result.arena, &cuda, &error),
                 STATUS_UNAVAILABLE, "%envreg12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_add_up_to_the_gap),
        cmocka_unit_test(drift_between_runs_is_not_put_down_to_math_that_is_alike),
        cmocka_unit_test(only_single_precision_division_makes_rounding_matter),
        cmocka_unit_test(doubles_are_counted_in_one_kernels_instructions),
        cmocka_unit_test(what_opencls_runtime_supplies_is_written_into_the_ptx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
