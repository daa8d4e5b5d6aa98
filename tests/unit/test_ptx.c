/* Reading PTX, and fitting OpenCL's to CUDA. */
#include "explain/ptx.h"
#include "source/parameters.h"
#include "support/testing.h"

static Arena arena; /* lasts as long as the program */

static const char PTX[] =
    ".address_size 64\n"
    ".visible .entry sum_wide(\n)\n{\n\tadd.f64 %fd1, %fd1, %fd1;\n}\n"
    ".entry sum(\n\t.param .u64 .ptr .shared .align 4 sum_param_0,\n"
    "\t.param .u64 .ptr .shared .align 4 sum_param_1\n)\n{\n"
    "\t.reg .f64 %fd<3>;\n"
    "\tld.param.u64 \t%rd7, [sum_param_1];\n"
    "\tmov.b32 %r3, %envreg3;\n\tmov.b32 %r4, %envreg7;\n"
    "\tcvt.f64.f32 %fd1, %f1;\n\tmul.f64 %fd2, %fd1, %fd1;\n"
    "$L__BB0_1:\n\tld.global.nc.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];\n"
    "\tdiv.full.f32 %f1, %f1, %f2;\n\trem.s64 %rd1, %rd1, %rd2;\n"
    "\tst.shared.f32 [%rd7], %f1;\n\t@%p1 bra $L__BB0_1;\n\tret;\n}\n"
    ".entry table(\n\t.param .u64 .ptr .const .align 4 table_param_0\n)\n{\n\tret;\n}\n"
    ".entry odd(\n)\n{\n\tmov.b32 %r1, %envreg12;\n}\n";

TEST(only_single_precision_division_makes_rounding_matter)
{
    static const char TWO[] = ".entry a()\n{\ndiv.rn.f64 %fd1; div.s32 %r1; add.f32 %f1;\n}\n"
                              ".entry b()\n{\nsqrt.approx.f32 %f1;\n}\n";
    assert_null(rounding_that_matters("approximate", TWO, "a"));
    assert_string_equal(rounding_that_matters("approximate", TWO, "b"), "approximate");
    assert_string_equal(rounding_that_matters("native", NULL, "a"), "native");
}

TEST(the_sine_or_the_printing_of_a_float_is_no_arithmetic_in_double)
{
    static const char TWO[] =
        ".entry sine()\n{\n\tcvt.rn.f64.s64 %fd1, %rd1;\n\tmul.f64 %fd2, %fd1, "
        "0d3BF921FB54442D19;\n"
        "\tcvt.rn.f32.f64 %f1, %fd2;\n\tcvt.f64.f32 %fd3, %f1;\n\tst.local.f64 [%rd2], %fd3;\n}\n"
        ".entry half()\n{\n\tmul.f64 %fd2, %fd1, 0d3FE0000000000000;\n}\n";
    assert_int_equal(ptx_count_doubles(TWO, "sine"), 0);
    assert_int_equal(ptx_count_doubles(TWO, "half"), 1);
}

TEST(doubles_are_counted_in_one_kernels_instructions)
{
    assert_int_equal(ptx_count_doubles(PTX, "sum"), 1);
    assert_int_equal(ptx_count_doubles(PTX, "sum_wide"), 1);
}

TEST(each_instruction_of_one_kernel_is_counted_once_by_its_kind)
{
    const Mix expected = {{[MIX_DOUBLE] = 1,
                           [MIX_CONVERSION] = 1,
                           [MIX_VECTOR_LOAD] = 1,
                           [MIX_SINGLE_DIVISION] = 1,
                           [MIX_OTHER_DIVISION] = 1,
                           [MIX_LOCAL] = 1,
                           [MIX_BRANCH] = 1,
                           [MIX_OTHER] = 4}};
    Mix mix = {0};
    mix_add(&mix, PTX, "sum");
    assert_memory_equal(&mix, &expected, sizeof mix);
}

TEST(what_opencls_runtime_supplies_is_written_into_the_ptx)
{
    Argument locals[] = {{ARGUMENT_LOCAL, .size = 100}, {ARGUMENT_LOCAL, .size = 256}};
    KernelCall call = {"sum", .launch = {API_OPENCL, {{1024, 1, 1}}, .group_auto = true},
                       .arguments = locals, .argument_count = 2};
    Error error;
    const char *ptx = PTX;
    assert_ok(ptx_for_cuda(&ptx, &call, &arena, &error));
    assert_ok(ptx_call_for_cuda(&call, (Shape){{64, 1, 1}}, &arena, &error));
    assert_string_equal(launch_format(&call.launch).text, "<<<16, 64, 384>>>");
    assert_contains(ptx, "mov.u64 %rd7, twinbench_local;\n\tadd.u64 %rd7, %rd7, 128;");
    assert_contains(ptx, "%r3, 0;\n\tmov.b32 %r4, %nctaid.y;");
    assert_null(strstr(ptx, ".ptr .shared"));
}

/* A __local parameter of any kernel makes CUDA refuse the module. */
TEST(the_programs_other_kernels_are_left_out)
{
    Error error;
    const char *ptx = PTX;
    assert_ok(ptx_for_cuda(&ptx, &(KernelCall){.kernel = "sum_wide"}, &arena, &error));
    assert_string_equal(
        ptx, ".address_size 64\n.visible .entry sum_wide(\n)\n{\n\tadd.f64 %fd1, %fd1, %fd1;\n}\n");
}

TEST(what_cuda_cannot_supply_is_named)
{
    Error error;
    const char *ptx = PTX;
    assert_fails(ptx_for_cuda(&ptx, &(KernelCall){.kernel = "odd"}, &arena, &error),
                 STATUS_UNAVAILABLE, "%envreg12");
    assert_fails(ptx_for_cuda(&ptx, &(KernelCall){.kernel = "table"}, &arena, &error),
                 STATUS_UNAVAILABLE, "__constant");
}

TEST(a_sampler_or_an_image_is_no_variable_of_its_program)
{
    Arena own = {0};
    Strings names = ptx_variable_names("\n.global .samplerref nearest = { filter_mode = nearest };"
                                       "\n.global .texref in;\n.global .align 4 .u32 calls;\n",
                                       &own);
    assert_string_equal(strings_join(&names, " ", &own), "calls");
    arena_release(&own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sampler_or_an_image_is_no_variable_of_its_program),
        cmocka_unit_test(the_sine_or_the_printing_of_a_float_is_no_arithmetic_in_double),
        cmocka_unit_test(only_single_precision_division_makes_rounding_matter),
        cmocka_unit_test(doubles_are_counted_in_one_kernels_instructions),
        cmocka_unit_test(each_instruction_of_one_kernel_is_counted_once_by_its_kind),
        cmocka_unit_test(what_opencls_runtime_supplies_is_written_into_the_ptx),
        cmocka_unit_test(the_programs_other_kernels_are_left_out),
        cmocka_unit_test(what_cuda_cannot_supply_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
