/* The experiments on what NVIDIA's compilers choose, with figures that stand for compiled code. */
#include "explain/ptx.h"
#include "support/experiments.h"

#define SELECTS FIGURE_MIX "select"
#define BRANCHES FIGURE_MIX "branch"

typedef struct {
    const char *name;
    double cuda, opencl;
} Counted;

/* The figures end with one that has no name. */
static Change proposed(Twins twins, Api api, Proposal *proposal, const Counted *figures)
{
    SideCode *pair = arena_allocate(&arena, 2, sizeof *pair);
    read_twins(twins, pair);
    for (size_t i = 0; i < 2; i++) {
        figures_set(&pair[i].figures, &arena, FIGURE_MIX "other", estimate_exact(1));
        for (const Counted *at = figures; at->name; at++)
            figures_set(&pair[i].figures, &arena, at->name,
                        estimate_exact(i ? at->opencl : at->cuda));
    }
    return change_of(pair, api, &(Experiment){.propose = proposal});
}

static const char *text_after(Change change)
{
    assert_non_null(change.action);
    return text_of(change.files.items[0]);
}

TEST(native_functions_flush_only_where_the_other_side_does)
{
    const Counted roots[] = {{FIGURE_MIX "single_division", 1, 1}, {0}};
    Twins twins = {.opencl = OPENCL("y[0] = native_rsqrt(x[0]);")};
    assert_null(proposed(twins, API_OPENCL, propose_flushing_functions, roots).own_fact);
    twins.cuda_keys = "flags = --use_fast_math";
    twins.opencl = text_after(proposed(twins, API_OPENCL, propose_flushing_functions, roots));
    assert_contains(twins.opencl, "#define native_rsqrt nv_rsqrt");
    assert_null(proposed(twins, API_OPENCL, propose_flushing_functions, roots).own_fact);
}

TEST(only_a_fence_on_local_memory_goes_and_only_if_the_other_side_has_none)
{
    const Counted none[] = {{0}};
    Twins twins = {.opencl = "#define WAIT mem_fence(CLK_LOCAL_MEM_FENCE)\n" OPENCL(
                       "WAIT; mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")};
    const char *changed = text_after(proposed(twins, API_OPENCL, propose_fences, none));
    assert_contains(changed, "#define WAIT __asm__ volatile(\"\" ::: \"memory\")\n");
    assert_contains(changed, "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    twins.cuda = CUDA("__threadfence_block();");
    assert_null(proposed(twins, API_OPENCL, propose_fences, none).own_fact);
}

TEST(a_private_array_is_moved_to_where_the_other_side_has_it)
{
#define BODY "float a[5]; int b[1 << 2]; for (int i = 0; i < 5; i++) a[i] = x[i]; y[0] = a[n];"
    Counted figures[] = {
        {FIGURE_STACK, 0, 80}, {FIGURE_REGISTERS, 40, 32}, {FIGURE_MIX "private", 9, 9}, {0}};
    Twins twins = {CUDA("__shared__ float s[4]; " BODY), .opencl = OPENCL(BODY)};
    assert_contains(text_after(proposed(twins, API_CUDA, propose_private_arrays, figures)),
                    "float s[4]; float a[5 + 32]; int b[(1 << 2) + 32]; for");
    assert_contains(text_after(proposed(twins, API_OPENCL, propose_private_arrays, figures)),
                    "float a[5]; int b[1 << 2]; \n#pragma unroll\nfor");
    figures[1].opencl = 0; /* so its stack is not known either */
    assert_null(proposed(twins, API_CUDA, propose_private_arrays, figures).own_fact);
    figures[1].opencl = 32;
    figures[0].cuda = 60;
    assert_null(proposed(twins, API_CUDA, propose_private_arrays, figures).own_fact);
}

TEST(an_if_that_only_sets_variables_is_kept_a_branch)
{
    Counted figures[] = {{SELECTS, 8, 1}, {BRANCHES, 10, 31}, {0}};
    Twins twins = {.cuda = CUDA("int c = 0; if (x[0] < 1) c++; else c = 2; if (n) { c += 2; --n; } "
                                "if (c) y[0] = 1; if (n) return;")};
    assert_contains(
        text_after(proposed(twins, API_CUDA, propose_branches, figures)),
        "if (x[0] < 1) { __asm__ volatile(\"\"); c++; } else c = 2; "
        "if (n) { __asm__ volatile(\"\"); c += 2; --n; } if (c) y[0] = 1; if (n) return;");
    figures[0].opencl = 5;
    assert_null(proposed(twins, API_CUDA, propose_branches, figures).own_fact);
}

TEST(a_side_gets_the_others_registers_where_that_may_matter)
{
    static const struct {
        double cuda, opencl;
        const char *keys, *action;
    } CASES[] = {{64, 79, NULL, "compile with -maxrregcount=80"},
                 {47, 48, NULL, NULL},
                 {16, 28, NULL, NULL},
                 {64, 0, NULL, NULL},
                 {64, 79, "flags = -maxrregcount=64", NULL},
                 {64, 24, NULL, NULL},
                 {64, 24, "launch = <<<4096, 64>>>", "compile with -maxrregcount=32"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Change change =
            proposed((Twins){.cuda_keys = CASES[i].keys}, API_CUDA, propose_register_budget,
                     (Counted[]){{FIGURE_REGISTERS, CASES[i].cuda, CASES[i].opencl}, {0}});
        require(same_string(change.action, CASES[i].action) || (!change.action && !CASES[i].action),
                "row %zu: %s", i, change.action);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(native_functions_flush_only_where_the_other_side_does),
        cmocka_unit_test(only_a_fence_on_local_memory_goes_and_only_if_the_other_side_has_none),
        cmocka_unit_test(a_private_array_is_moved_to_where_the_other_side_has_it),
        cmocka_unit_test(an_if_that_only_sets_variables_is_kept_a_branch),
        cmocka_unit_test(a_side_gets_the_others_registers_where_that_may_matter),
    };
    return cmocka_run_group_tests(tests, case_folder_make, case_folder_remove);
}
